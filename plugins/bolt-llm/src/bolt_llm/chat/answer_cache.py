"""Answers on disk, found by a hash of their prompt. The prompts themselves are not stored."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from bolt_core.caching import working_folder
from bolt_core.digest import content_key
from bolt_core.errors import BoltError
from bolt_llm.chat.messages import Answer, Prompt

_KIND, _FORMAT = "llm", 2


class AnswerCache:
    """One model's answers. Each is written as it comes, so that a failed run loses none."""

    def __init__(self, *identity: object) -> None:
        self._key = content_key(_FORMAT, *identity)

    def get(self, prompts: list[Prompt]) -> dict[Prompt, Answer]:
        query = "SELECT text, prompt_tokens, answer_tokens, cut_off FROM answers WHERE prompt = ?"
        with self._database() as database:
            found = {p: database.execute(query, [content_key(p)]).fetchone() for p in prompts}
        return {p: Answer(*row).repeated() for p, row in found.items() if row}

    def put(self, prompt: Prompt, answer: Answer) -> None:
        text = answer.text.encode(errors="replace").decode()
        row = (text, answer.prompt_tokens, answer.answer_tokens, answer.is_cut_off)
        with self._database() as database:
            database.execute(
                "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, ?)", (content_key(prompt), *row)
            )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        path = working_folder(_KIND, self._key) / "answers.sqlite"
        try:
            with closing(sqlite3.connect(path, timeout=60)) as database, database:
                # A local model answers faster than a disk can flush.
                database.execute("PRAGMA synchronous = OFF")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS answers "
                    "(prompt TEXT PRIMARY KEY, text TEXT, prompt_tokens, answer_tokens, cut_off)"
                )
                yield database
        except sqlite3.DatabaseError as error:
            # Going on without it would cost the user money that they may not expect to pay.
            raise BoltError(
                f"The cache of answers cannot be used ({error}). Try `bolt cache clear {_KIND}`."
            ) from None
