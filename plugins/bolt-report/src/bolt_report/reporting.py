"""`report`: reads results, chooses among them and lays them out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

from bolt_core.atomic import atomic_path
from bolt_core.benchmark.saved_predictions import read_predictions
from bolt_core.benchmark.store import Record, Store, check_export, exported, read_results
from bolt_core.errors import BoltError, unknown_name
from bolt_core.named_predictions import write_predictions
from bolt_core.outputs import check_file
from bolt_report import comparisons, latex, standings, text_formats
from bolt_report.board import Board, boards
from bolt_report.entries import Entry
from bolt_report.table import Table

FORMATS = {
    ".csv": "csv",
    ".md": "markdown",
    ".tex": "latex",
    ".bib": "bibtex",
    ".html": "html",
    ".jsonl": "jsonl",
}
TABLES: dict[str, Callable[[Board, Entry], Iterable[Table]]] = {
    "leaderboard": lambda board, _: standings.leaderboard(board),
    "datasets": lambda board, _: standings.by_dataset(board),
    "ratios": lambda board, _: standings.by_ratio(board),
    "datasets-kcr": lambda board, _: standings.by_dataset_and_kcr(board),
    "classes": lambda board, _: standings.class_counts(board),
    "paired": comparisons.paired,
    "best-published": comparisons.best_published,
    "same-method": lambda board, _: comparisons.same_method(board),
    "gaps": lambda board, _: standings.gaps(board),
}
_USUAL_TABLES = [name for name in TABLES if name != "datasets-kcr"]


@dataclass(frozen=True)
class Report:
    """The leaderboards that `report` made, ready to be written in several formats.

    Attributes:
        records: The results that it covers.
        boards: Those results, grouped by task, split and sampling.
        table_names, baseline, columns, names: The options that it was made with.
        files_read, folders: Its sources, which `save` refuses to replace.

    Example:
        >>> from bolt_report import report
        >>> print(report("runs", tables=["leaderboard"]).render("markdown"))
        ### OSTC: Leaderboard, by f1
        ...
    """

    records: Sequence[Record]
    boards: Sequence[Board]
    table_names: Sequence[str]
    baseline: str | None
    files_read: Sequence[Path] = ()
    folders: Sequence[Path] = ()
    columns: Sequence[str] = ()
    names: Mapping[str, str] = field(default_factory=dict)

    def tables(self, board: Board) -> Iterator[Table]:
        order = [*board.ranked, *board.unranked]
        chosen = [e for e in order if e.label == self.baseline]
        chosen += [e for e in order if not e.paper and e.method == self.baseline]
        baseline = chosen[0] if chosen else comparisons.best_measured(board)
        for name in self.table_names:
            yield from (table.narrowed(self.columns) for table in TABLES[name](board, baseline))

    def titled_tables(self) -> Iterator[Table]:
        for board in self.boards:
            for table in self.tables(board):
                yield replace(table, title=f"{board.title}: {table.title}")

    def rows(self) -> Iterator[dict[str, Any]]:
        """Yield the rows of the CSV format, one for each method, dataset, KCR, LAR and metric.

        Each has the `mean`, its `margin`, and the numbers of `runs` and of runs that are `lacking`.
        """
        for board in self.boards:
            yield from text_formats.score_rows(board)

    def save_predictions(self, file: str | PathLike[str]) -> None:
        """Write a CSV `file` with a row for each scored text of each finished cell."""
        done = [record for record in self.records if record["status"] == "done"]
        by_folder: dict[Path, list[Record]] = {}
        for record in done:
            holders = (f for f in self.folders if Store(f).get(record.get("cell", "")) == record)
            if (folder := next(holders, None)) is None:
                raise BoltError("Only a folder that `bolt bench` wrote holds predictions.")
            by_folder.setdefault(folder, []).append(record)
        rows = (row for part in by_folder.items() for row in read_predictions(*part))
        write_predictions(rows, file)

    def render(self, format: str) -> str:
        """Return the report as text in a `format`.

        "markdown" and "latex" hold the tables, and "bibtex" the references that the LaTeX cites.
        "html" is one page with sortable tables and charts, which needs no network. "csv" holds
        `rows`, and "jsonl" the results themselves.
        """
        match format:
            case "markdown":
                return "\n\n".join(map(text_formats.markdown, self.titled_tables())) + "\n"
            case "latex":
                return latex.latex(self.titled_tables(), self.names) + "\n"
            case "bibtex":
                return latex.bibtex(e.method for board in self.boards for e in board.entries) + "\n"
            case "csv":
                return text_formats.as_csv(self.rows())
            case "jsonl":
                return exported(self.records)
            case "html":
                from bolt_report.html.page import page

                return page([(board, list(self.tables(board))) for board in self.boards])
        raise unknown_name("format", format, FORMATS.values())

    def save(self, file: str | PathLike[str], format: str | None = None) -> None:
        """Write the report to `file`, whose suffix chooses the format unless `format` is given.

        Except for `.md`, `.tex` and `.html`, it replaces only an earlier file of results.
        """
        path = Path(file)
        if path.is_dir() or (format is None and path.suffix.lower() not in FORMATS):
            raise BoltError(f"Name a file that ends in one of {', '.join(FORMATS)}, not {path}.")
        text = self.render(format or FORMATS[path.suffix.lower()])
        # No dataset has the suffix of a document. Any other file must be an earlier report.
        if path.suffix.lower() in (".md", ".tex", ".html"):
            path = check_file(path, self.files_read)
        else:
            path = check_export(path, self.files_read, heading=text.partition("\n")[0])
        with atomic_path(path) as draft:
            draft.write_bytes(text.encode("utf-8", "replace"))


def report(
    *sources: str | PathLike[str] | Iterable[Record],
    metrics: Sequence[str] = (),
    tables: Sequence[str] = (),
    columns: Sequence[str] = (),
    names: Mapping[str, str] | None = None,
    baseline: str | None = None,
    published: bool = True,
    **only: Any,
) -> Report:
    """Compare benchmark results in leaderboards, as `bolt report` does.

    Args:
        *sources: Folders that `bench` wrote, JSON Lines files of results, or lists that `bench`
            returned.
        metrics: The metrics to show. The methods are ranked by the first.
        tables: The names of the tables to show.
        columns: The headings of the only columns to show.
        names: How LaTeX spells some methods, datasets or metrics, by their names here.
        baseline: The method to compare with the others. The default is your best ranked one,
            leaving aside the papers' methods if there are others.
        published: Whether to show the figures that the papers published.
        **only: The value, or a list of values, that a field of a result must have, as in
            `lar=[0.1, 0.5]`. A text may have wildcards, as in `method="llm-*"`.

    Returns:
        The `Report`.

    Example:
        >>> from bolt_report import report
        >>> report("runs", metrics=["f1", "auroc"], fold=0).save("report.md")
    """
    records = [
        record
        for source in sources
        for record in (read_results(source) if isinstance(source, str | PathLike) else source)
    ]
    if not records:
        raise BoltError("There are no results to report.")
    for name, given in only.items():
        records = _kept(records, name, given if isinstance(given, list | tuple) else [given])
    found = boards(records, metrics, published)
    _check_names("table", tables, TABLES)
    _check_names("metric", metrics, {name for board in found for name in board.metrics})
    labels = {entry.label for board in found for entry in board.entries}
    _check_names(
        "baseline", [baseline] if baseline else [], labels | {r["method"] for r in records}
    )
    paths = [Path(source) for source in sources if isinstance(source, str | PathLike)]
    files = [file for path in paths for file in _exports_in(path)]
    folders = list(filter(Path.is_dir, paths))
    made = Report(records, found, tables or _USUAL_TABLES, baseline, files, folders)
    if columns:
        _check_names("column", columns, {h for table in made.titled_tables() for h in table.header})
    return replace(made, columns=columns, names=names or {})


def _exports_in(source: Path) -> list[Path]:
    """The JSON Lines files that are read for a source."""
    if source.is_file():
        return [source]
    files = list(source.glob("*.jsonl"))
    return [] if files and Store(source).records() else files


def _kept(records: list[Record], name: str, wanted: Sequence[object]) -> list[Record]:
    """Text may hold wildcards, as in `llm-*`."""

    def matches(value: object, pattern: object) -> bool:
        if isinstance(value, int | float):
            with suppress(ValueError):
                return float(str(pattern)) == value
        return value == pattern or fnmatchcase(str(value), str(pattern))

    present = {record.get(name) for record in records}
    for pattern in wanted:
        if not any(matches(value, pattern) for value in present):
            raise unknown_name(name, str(pattern), map(str, present), "No such result is here.")
    kept = {value for value in present if any(matches(value, pattern) for pattern in wanted)}
    return [record for record in records if record.get(name) in kept]


def _check_names(kind: str, given: Iterable[str], choices: Iterable[str]) -> None:
    for name in given:
        if name not in choices:
            raise unknown_name(kind, name, choices)
