"""Small operations on rows of vectors."""

import numpy as np
from scipy.sparse import csr_array

from bolt_core.arrays import Floats, Ints


def unit(vectors: Floats) -> Floats:
    """Rows scaled to length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)[:, None]
    return scaled


def membership(labels: Ints, count: int) -> csr_array:
    """A (count, rows) matrix with a 1 where a row has that label."""
    ones = np.ones(len(labels), dtype=np.float32)
    return csr_array((ones, (labels, np.arange(len(labels)))), shape=(count, len(labels)))


def class_means(vectors: Floats, labels: Ints, count: int) -> Floats:
    """The mean row of each label. A label without rows gets zeros."""
    sizes = np.maximum(np.bincount(labels, minlength=count), 1).astype(vectors.dtype)
    means: Floats = membership(labels, count) @ vectors / sizes[:, None]
    return means


def balancing_weights(labels: Ints) -> Floats:
    """A weight for each row, 1 on average, with which every class weighs the same."""
    weights: Floats = 1 / np.bincount(labels)[labels]
    weights /= weights.mean()
    return weights.astype(np.float32)


def rank_within(labels: Ints) -> Ints:
    """For each row, how many earlier rows have its label."""
    order = np.argsort(labels, kind="stable")
    ranks = np.empty(len(labels), dtype=np.int64)
    ranks[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return ranks


def class_by_class(rows: Ints, labels: Ints) -> Ints:
    """`rows` with their classes taking turns, so that a cut leaves the small classes whole."""
    return rows[np.argsort(rank_within(labels[rows]), kind="stable")]
