"""The sample of a user's unlabelled texts that a classifier learns from."""

from collections.abc import Container, Iterable
from dataclasses import replace
from itertools import chain

from bolt_core.digest import text_digest
from bolt_workflow.examples import Examples

_MOST_SAMPLED = 20_000


def with_unlabelled(examples: Examples, more: Iterable[str] = ()) -> Examples:
    """The examples with a sample of their own unlabelled texts and of `more`, less the labelled."""
    labelled = {*examples.rows.texts, *examples.unknown}
    sample, rows = sample_of(chain(examples.unlabelled, more), labelled)
    return replace(examples, unlabelled=sample, unlabelled_rows=rows)


def sample_of(texts: Iterable[str], but: Container[str] = ()) -> tuple[tuple[str, ...], int]:
    """A sample of the texts, taken in bounded memory, and how many were not empty.

    It has the distinct texts with the lowest hashes, in that order. So the order of the rows does
    not matter, and the first few are a random sample too.
    """
    sample: set[str] = set()
    rows, highest = 0, None
    for text in filter(None, texts):
        rows += 1
        if text not in but and (highest is None or text_digest(text) < highest):
            sample.add(text)
        if len(sample) > 2 * _MOST_SAMPLED:
            lowest = _lowest(sample)
            sample, highest = set(lowest), text_digest(lowest[-1])
    return _lowest(sample), rows


def _lowest(texts: set[str]) -> tuple[str, ...]:
    return tuple(sorted(texts, key=text_digest)[:_MOST_SAMPLED])
