"""A single column of class names, read as labels without texts."""

from itertools import islice
from statistics import median

from bolt_core.errors import BoltError
from bolt_datasets.cells import tidy
from bolt_datasets.columns import Role, Wanted
from bolt_datasets.reading.grid import Grid

_HEADERS = {"name", "names", "classes", "class name", "class_name", "topics"}
# A longer list, or one of longer entries, is of texts whose labels were forgotten.
_MOST_NAMES, _MOST_USUAL_WORDS = 500, 4


def with_empty_texts(source: str, grid: Grid, wanted: Wanted) -> Grid:
    """The grid with a column of empty texts if it only lists classes, and otherwise as it is."""
    if len(grid.names) != 1 or wanted.text.named:
        return grid
    header = grid.names[0]
    if wanted.label.matches([header]):
        label = header
    elif wanted.label.named or not _looks_like_names(grid):
        return grid
    elif header.casefold() in _HEADERS or not grid.has_header_row:
        label = "label"
    elif Role("text").matches([header]):
        return grid
    else:
        raise BoltError(
            f"{source} has one column, and starts with '{header}'.\n"
            "If it lists your classes, give it the header 'label'."
        )
    text = "text" if label != "text" else "message"
    return Grid([label, text], lambda: ((n, [*cells, ""]) for n, cells in grid.rows()))


def _looks_like_names(grid: Grid) -> bool:
    cells = [cells[0] for _, cells in islice(grid.rows(), _MOST_NAMES + 1)]
    words = [len(tidy(cell).split()) for cell in cells]
    return 0 < len(words) <= _MOST_NAMES and median(words) <= _MOST_USUAL_WORDS
