"""The intent examples in Rasa's training data.

For **Rasa**, give `nlu.yml`, the older JSON file, a project, or its `data` folder. Each example is
read without its entity markup, and with its `intent` and any `metadata`. A retrieval intent such as
`faq/hours` is a class of its own. Synonyms, regular expressions, lookup tables, stories and rules
are skipped.
"""

import logging
import re
from collections.abc import Iterator
from typing import Any

from bolt_core.errors import BoltError
from bolt_datasets.cells import as_text
from bolt_datasets.columns import listed
from bolt_datasets.reading.grid import Grid
from bolt_datasets.reading.records import object_grid

#: What marks a file with examples: the start of a line of YAML, or of a JSON document.
NLU_KEY = re.compile(r'nlu\s*:|[\s{]*"rasa_nlu_data"')

_OTHER_SECTIONS = {"stories", "rules", "session_config", "slots"}
# [words](entity), [words]{"entity": ...} and [words][{"entity": ...}, ...]
_ENTITY = re.compile(r"\[([^\[\]]+)\](?:\([^)\[]+\)|\{[^}\[]+\}|\[\s*\{[^\[\]]+\])")

logger = logging.getLogger("bolt")


def is_rasa(document: dict[str, Any]) -> bool:
    """Whether this is Rasa's training data, or one of the files that lie beside that."""
    if "nlu" in document:
        blocks = document["nlu"]
        return not blocks or (isinstance(blocks, list) and any(isinstance(b, dict) for b in blocks))
    is_beside = "version" in document and not _OTHER_SECTIONS.isdisjoint(document)
    return is_beside or isinstance(document.get("rasa_nlu_data"), dict)


def rasa_grid(name: str, document: dict[str, Any]) -> Grid:
    """A retrieval intent keeps its whole name, such as faq/opening_hours."""
    if isinstance(legacy := document.get("rasa_nlu_data"), dict):
        return object_grid(name, legacy.get("common_examples") or [])
    if "nlu" not in document:
        raise BoltError(f"{name} has no 'nlu' section. Give Rasa's nlu.yml, or its data folder.")
    # The other blocks hold synonyms, regular expressions and lookup tables.
    intents = [b for b in document["nlu"] or [] if isinstance(b, dict) and "intent" in b]
    return object_grid(name, [row for block in intents for row in _rows(name, block)])


def _rows(name: str, block: dict[str, Any]) -> Iterator[dict[str, Any]]:
    intent, examples = block["intent"], block.get("examples") or []
    place = f"'{as_text(intent)}' in {name}"
    if not examples:
        logger.warning("%s has no examples.", place)
    if isinstance(examples, str):
        examples = list(_lines(place, examples))
    for example in examples if isinstance(examples, list) else [examples]:
        fields = example if isinstance(example, dict) else {"text": example or ""}
        if not isinstance(fields.get("text"), str):
            raise BoltError(
                f"The examples of {place} are not texts. "
                "Write `examples: |`, and below it each text after a dash."
            )
        row = {"text": _ENTITY.sub(r"\1", fields["text"].strip()), "intent": intent}
        metadata = fields.get("metadata", block.get("metadata"))
        yield row if metadata is None else row | {"metadata": metadata}


def _lines(place: str, examples: str) -> Iterator[str]:
    strays = []
    for line in filter(None, map(str.strip, examples.split("\n"))):
        if line.startswith("-"):
            yield line[1:]
        elif not line.startswith("#"):
            strays.append(line)
    if strays:
        logger.warning(
            "%s: lines without a dash in front are skipped, as in Rasa: %s.", place, listed(strays)
        )
