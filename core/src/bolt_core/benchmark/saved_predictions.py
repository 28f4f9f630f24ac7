"""Joins the predictions in a folder of results to the texts that they were made for."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from os import PathLike
from typing import Any

import numpy as np

from bolt_core.benchmark.store import Record, Store, read_results
from bolt_core.benchmark.sweep import describe
from bolt_core.building import load_dataset
from bolt_core.dataset import Dataset
from bolt_core.digest import content_key
from bolt_core.errors import BoltError
from bolt_core.named_predictions import named_predictions, scored_rows
from bolt_core.predictions import Outcome
from bolt_core.protocol import Protocol, make_split
from bolt_core.registry import installed
from bolt_core.runner import in_dataset_order
from bolt_core.specs import EVERY_OUTPUT


def read_predictions(
    folder: str | PathLike[str],
    records: Iterable[Record] | None = None,
    *,
    dataset: Dataset | None = None,
) -> Iterator[dict[str, Any]]:
    """Read each text's prediction from a folder that `bench` wrote.

    The folder holds no texts, so each dataset is loaded again. A dataset whose rows have changed
    since the run is refused.

    Args:
        folder: The folder of results.
        records: The cells to read, as `bench` returned them. By default, every finished cell is
            read.
        dataset: The dataset itself, if it was built in Python and so cannot be loaded by name.

    Yields:
        A dict for each scored text of each cell, with the columns of `bolt run --predictions`.

    Example:
        >>> from bolt_core import read_predictions
        >>> row = next(read_predictions("runs"))
        >>> list(row)[:5]
        ['row', 'text', 'label', 'is_known', 'predicted']
    """
    store = Store(folder)
    outputs = {spec.name: spec.gives for spec in installed().methods()}

    @lru_cache(maxsize=16)
    def load(name: str, **reading: Any) -> Dataset:
        return load_dataset(name, **reading)

    for record in read_results(folder) if records is None else records:
        if record["status"] != "done":
            continue
        if (outcome := store.outcome(record) if "stamp" in record else None) is None:
            raise BoltError(f"{folder} has no predictions of {describe(record)}.")
        reading = record.get("reading", {})
        source = dataset or load(
            record["dataset"], **{k: tuple(v) if type(v) is list else v for k, v in reading.items()}
        )
        protocol = Protocol(*(record[key] for key in ("kcr", "lar", "fold", "sampling", "split")))
        split, scored = make_split(source, protocol, ()), scored_rows(source, protocol.split)
        now = Outcome(split.truth, len(split.known), outcome.prediction)
        is_same = len(scored) == len(outcome.truth) and now.n_known == outcome.n_known
        if is_same and "scored" not in record:
            # A result without that digest has its rows in the order that the method saw.
            outcome = in_dataset_order(outcome, scored)
        digest = content_key(scored)
        if not (
            is_same
            and record.get("scored", digest) == digest
            and np.array_equal(outcome.truth, in_dataset_order(now, scored).truth)
        ):
            raise BoltError(f"{source.name} no longer has the rows of {describe(record)}.")
        gives = record.get("gives") or outputs.get(record["method"], EVERY_OUTPUT)
        yield from named_predictions(record, scored, split.known, outcome, gives)
