"""Vectors on disk, found by a hash of their text. The texts themselves are not stored."""

import logging
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.atomic import is_protected
from bolt_core.caching import size_limit, working_folder
from bolt_core.digest import text_digest
from bolt_core.reuse import note_found, note_made

logger = logging.getLogger("bolt")

_KEYS_A_QUERY = 900
_SHARE_OF_CACHE = 0.25


class EmbeddingCache:
    """One encoder's vectors. A database that cannot be used costs time, and never fails a run."""

    def __init__(self, key: str) -> None:
        self._key = key
        self._is_usable = True

    def get(self, texts: Sequence[str]) -> dict[str, Floats]:
        by_digest = {text_digest(text): text for text in texts}
        digests = sorted(by_digest)
        found: dict[str, Floats] = {}

        def read(database: sqlite3.Connection) -> None:
            for start in range(0, len(digests), _KEYS_A_QUERY):
                wanted = digests[start : start + _KEYS_A_QUERY]
                marks = ",".join("?" * len(wanted))
                query = f"SELECT text, vector FROM vectors WHERE text IN ({marks})"
                for digest, vector in database.execute(query, wanted):
                    found[by_digest[digest]] = np.frombuffer(vector, dtype=np.float32)

        self._transact(read)
        note_found("embeddings", ((self._key, text) for text in found))
        return found

    def put(self, texts: Sequence[str], vectors: Floats) -> None:
        """Add vectors, and drop the oldest beyond this encoder's share of the cache."""
        most_rows = int(size_limit() * _SHARE_OF_CACHE) // vectors[0].nbytes

        def write(database: sqlite3.Connection) -> None:
            rows = zip(map(text_digest, texts), map(np.ndarray.tobytes, vectors), strict=True)
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            database.execute(
                "DELETE FROM vectors WHERE rowid <= (SELECT max(rowid) FROM vectors) - ?",
                (most_rows,),
            )

        note_made((self._key, text) for text in texts)
        self._transact(write, writes=True)

    def _transact(self, action: Callable[[sqlite3.Connection], None], writes: bool = False) -> None:
        if not self._is_usable:
            return
        try:
            path = working_folder("embeddings", self._key) / "vectors.sqlite"
            if (writes or not path.exists()) and (is_protected(path) or is_protected(path.parent)):
                return
            with closing(sqlite3.connect(path, timeout=60)) as database, database:
                database.execute("PRAGMA page_size = 16384")
                database.execute("PRAGMA mmap_size = 1073741824")
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (text BLOB UNIQUE, vector BLOB)"
                )
                action(database)
        except (sqlite3.DatabaseError, OSError) as error:
            self._is_usable = False
            logger.warning(
                "Going on without the embedding cache (%s). Try `bolt cache clear embeddings`.",
                error,
            )
