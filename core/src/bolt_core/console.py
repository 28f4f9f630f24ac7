"""Terminal output. Users' text is never read as markup or as control codes."""

import json
import re
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segments
from rich.table import Table

stdout = Console(markup=False, highlight=False, emoji=False)
stderr = Console(markup=False, highlight=False, emoji=False, stderr=True)

_CONTROL_CODES = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_UNWRAPPED_WIDTH = 10_000
_GAP = 2


def printable(text: object) -> str:
    return _CONTROL_CODES.sub(" ", str(text))


def print_json_line(record: object) -> None:
    print(json.dumps(record, default=str), flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    if title:
        stdout.print(printable(title), style="bold", soft_wrap=True)
    table = Table(box=None, pad_edge=False, header_style="dim", show_header=any(header))
    for name in header:
        table.add_column(printable(name), overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    # In a pipe, a row stays on one line, for grep.
    options = (
        stdout.options if stdout.is_terminal else stdout.options.update_width(_UNWRAPPED_WIDTH)
    )
    with stdout.capture() as captured:
        stdout.print(Segments(stdout.render(table, options)), crop=False)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_wide_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], title: str, keys: int
) -> None:
    """In as many blocks of columns as the terminal needs. Each repeats the first `keys`."""
    columns = zip(header, *rows, strict=True)
    widths = [_GAP + max(cell_len(str(cell)) for cell in column) for column in columns]
    room = stdout.width + _GAP if stdout.is_terminal else _UNWRAPPED_WIDTH
    blocks = [list(range(keys + 1))]
    for column in range(keys + 1, len(header)):
        if sum(widths[each] for each in [*blocks[-1], column]) > room:
            blocks.append(list(range(keys)))
        blocks[-1].append(column)
    for block in blocks:
        names, *body = ([row[column] for column in block] for row in (header, *rows))
        print(end="" if block is blocks[0] else "\n")
        print_table(list(map(str, names)), body, title if block is blocks[0] else "")
