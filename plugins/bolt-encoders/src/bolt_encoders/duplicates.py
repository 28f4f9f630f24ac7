"""Groups texts that are the same but for details, such as one template filled in twice."""

import re
from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array, csr_array

from bolt_core.arrays import Flags, Floats, Ints
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.ngrams import ngram_counts

_BANDS, _HASHES_A_BAND = 16, 4
_MOST_NGRAMS_A_TEXT = 4096
_REPEATED, _TEMPLATES_FOR_THE_USUAL = 5, 10
_NUMBER = re.compile(r"(?<![A-Za-z\d])[A-Za-z]*\d[A-Za-z\d]*")


def near_duplicate_groups(
    texts: Sequence[str],
    overlap: float = 0.7,
    within: Ints | None = None,
    ngrams: csr_array | None = None,
) -> Ints:
    """A group id for each text, by MinHash, in time and memory linear in the texts.

    Two texts are linked when about `overlap` of their n-grams are shared (Jaccard), counting
    all words that hold a digit as one word. With `within`, only texts of equal value link.
    Given the texts' `ngrams`, it hashes only those with a digit again.
    """
    from scipy.sparse.csgraph import connected_components

    if not len(texts):
        return np.zeros(0, dtype=np.int64)
    signatures = np.empty((len(texts), _BANDS * _HASHES_A_BAND), dtype=np.uint32)
    for block in row_blocks(len(texts), _MOST_NGRAMS_A_TEXT):
        masked = [_NUMBER.sub("0", text) for text in texts[block]]
        hashed = np.arange(len(masked))
        if ngrams is not None:
            signatures[block] = _signatures(ngrams[block])
            hashed = np.flatnonzero([a != b for a, b in zip(masked, texts[block], strict=True)])
        signatures[block][hashed] = _signatures(ngram_counts([masked[row] for row in hashed]))
    rows = np.arange(len(texts))
    links = []
    for band in np.split(signatures, _BANDS, axis=1):
        keys = np.zeros(len(texts), dtype=np.uint64) if within is None else within.astype(np.uint64)
        for column in band.T:
            keys = keys * np.uint64(0x100000001B3) + column
        # Comparing with the bucket's first text alone keeps a huge bucket linear.
        _, first, bucket = np.unique(keys, return_index=True, return_inverse=True)
        later = rows[first[bucket] != rows]
        earlier = first[bucket[later]]
        is_close = (signatures[later] == signatures[earlier]).mean(axis=1) >= overlap
        links.append(np.stack([later[is_close], earlier[is_close]]))
    ends = np.hstack(links)
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(texts),) * 2)
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.int64)


def _signatures(counts: csr_array) -> Ints:
    factors = np.random.default_rng(0).integers(2**31, size=_BANDS * _HASHES_A_BAND) * 2 + 1
    signatures = np.zeros((len(factors), counts.shape[0]), dtype=np.uint32)
    has_ngrams = np.diff(counts.indptr) > 0
    columns, starts = counts.indices.astype(np.uint32), counts.indptr[:-1][has_ngrams]
    for position, factor in enumerate(factors.astype(np.uint32) if counts.nnz else ()):
        signatures[position, has_ngrams] = np.minimum.reduceat(columns * factor, starts)
    return signatures.T


def much_repeated(copies: Floats | Ints, among: Floats | Ints) -> Flags:
    """Whether each template has far more `copies` than is usual `among` some, or than 1."""
    usual = np.median(among) if len(among) >= _TEMPLATES_FOR_THE_USUAL else 1
    return np.greater_equal(copies, _REPEATED * usual)
