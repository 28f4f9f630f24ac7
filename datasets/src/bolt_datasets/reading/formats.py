"""Chooses the reader for a file, and imports no other.

- CSV and TSV files end in `.csv`, `.tsv` or `.tab`. Commas, semicolons, tabs or `|` may separate
  their cells.
- JSON files end in `.json`, `.jsonl` or `.ndjson`, and YAML files in `.yml` or `.yaml`.
- Parquet files end in `.parquet` or `.pq`, and need the extra `parquet`, which `workflow` includes.
  Times that are finer than a microsecond are kept as text.
- Workbooks end in `.xlsx`, `.xlsm`, `.xlsb`, `.xls` or `.ods`.
- Standard input (`-`), `.txt` and other suffixes are recognised by their content. They are a table
  if they start with a header, and otherwise have a text on each line.

A file without rows is an error. Row numbers in messages are those that a spreadsheet shows, or line
numbers for JSON Lines, fastText and plain text.
"""

import re
from itertools import islice

from bolt_core.errors import BoltError
from bolt_core.registry import require_extra
from bolt_datasets.columns import Wanted
from bolt_datasets.reading.delimited import best_reading
from bolt_datasets.reading.documents import document_grid
from bolt_datasets.reading.fasttext import fasttext_grid, is_fasttext
from bolt_datasets.reading.grid import Grid
from bolt_datasets.reading.json_files import json_document, json_lines_grid
from bolt_datasets.reading.records import records_grid
from bolt_datasets.reading.source import Source

_DELIMITED = {".csv", ".tsv", ".tab"}
_JSON = {".json", ".jsonl", ".ndjson"}
_PARQUET = {".parquet", ".pq"}
_WORKBOOK = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
YAML = {".yml", ".yaml"}
SUFFIXES = {*_DELIMITED, *_JSON, *YAML, *_PARQUET, *_WORKBOOK, ".txt"}

_OPENING_BYTES = 4096
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_MARKS = {
    b"\x28\xb5\x2f\xfd": "is compressed with Zstandard. Unpack it first",
    b"%PDF-": "is a PDF. Export its texts as CSV",
}
_JSON_OPENING = re.compile(r'\{\s*"|\[\s*(\{|"|\]\s*$)')
# Comments and Rasa's version, then a name with a list below it.
_YAML_OPENING = re.compile(r"(?:(?:#|---|version:).*\s++)*+\S.*:\s*\n(?:\s*+#.*)*+\s*+- ")


def file_grid(source: Source, wanted: Wanted) -> Grid:
    opening = source.first_bytes(_OPENING_BYTES)
    if opening.startswith(b"PAR1") or source.suffix in _PARQUET:
        require_extra("parquet", "Parquet", "pyarrow")
        from bolt_datasets.reading.parquet import parquet_grid

        return parquet_grid(source)
    # Many systems export delimited text under the name .xls, so that suffix proves nothing.
    if opening.startswith(_WORKBOOK_MARKS) or source.suffix in _WORKBOOK - {".xls"}:
        from bolt_datasets.reading.workbook import workbook_grid

        return workbook_grid(source, wanted.text)
    for mark, problem in _OTHER_MARKS.items():
        if opening.startswith(mark):
            raise BoltError(f"{source.name} {problem}.")
    return _text_grid(source, opening.decode(source.encoding, "ignore").lstrip(), wanted)


def _text_grid(source: Source, opening: str, wanted: Wanted) -> Grid:
    if opening.startswith("```"):
        raise BoltError(f"{source.name} starts with a Markdown code fence. Remove the ``` lines.")
    if opening.startswith("## intent:"):
        raise BoltError(
            f"{source.name} is in the Markdown of Rasa 1. "
            "Rasa 2's `rasa data convert nlu -f yaml` makes a file that can be read."
        )
    if source.suffix in YAML or (not source.suffix and _YAML_OPENING.match(opening)):
        from bolt_datasets.reading.yaml_files import yaml_document

        return document_grid(source.name, yaml_document(source), wanted)
    if source.suffix in _JSON or (source.suffix not in _DELIMITED and _JSON_OPENING.match(opening)):
        if opening.startswith("[") or _is_one_object(source, opening):
            return document_grid(source.name, json_document(source), wanted)
        return json_lines_grid(source)
    if is_fasttext(source):
        return fasttext_grid(source)
    delimited = best_reading(source, wanted.text)
    if source.suffix in _DELIMITED or delimited.is_table():
        return delimited.grid()
    return records_grid(
        source.name,
        lambda: (
            (n, line.rstrip("\r\n")) for n, line in enumerate(source.lines(), 1) if line.strip()
        ),
    )


def _is_one_object(source: Source, opening: str) -> bool:
    """Whether this is a JSON document. JSON Lines often goes by .json too, or by no suffix."""
    if source.suffix in _JSON - {".json"} or not opening.startswith("{"):
        return False
    first, *rest = islice(filter(None, map(str.strip, source.lines(limited=False))), 2)
    return not rest or not first.endswith("}")
