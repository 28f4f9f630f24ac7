"""Hands rows back to Python callers in the form that they gave."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def as_records(batches: Iterable[Mapping[str, Sequence[Any]]], like: Any = None) -> Any:
    """A list of dicts, or a data frame with the index of `like` if that is a pandas object."""
    records = [
        dict(zip(columns, row, strict=True))
        for columns in batches
        for row in zip(*columns.values(), strict=True)
    ]
    if not type(like).__module__.startswith("pandas"):
        return records
    import pandas

    return pandas.DataFrame(records, index=like.index)
