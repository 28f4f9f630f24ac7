"""Hands rows back to Python callers in the form that they gave."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def as_records(batches: Iterable[Mapping[str, Sequence[Any]]], like: Any = None) -> Any:
    """A list of dicts, or a data frame if `like` is the pandas object that the rows came from."""
    records = [
        dict(zip(columns, row, strict=True))
        for columns in batches
        for row in zip(*columns.values(), strict=True)
    ]
    if not type(like).__module__.startswith("pandas"):
        return records
    import pandas

    frame = pandas.DataFrame(records, index=like.index)
    if like.ndim == 1:
        return frame
    # The user's own columns keep their types, which a trip through Python values would lose.
    own = like.shape[1]
    names = [old if str(old) == new else new for old, new in zip(like, frame, strict=False)]
    return pandas.concat([like.set_axis(names, axis=1), frame.iloc[:, own:]], axis=1)
