"""Small operations on rows of vectors."""

import numpy as np
from scipy.sparse import csr_array

from bolt_core.arrays import Floats, Ints


def unit(vectors: Floats) -> Floats:
    """Scale each row of a matrix to length 1.

    Args:
        vectors: The matrix. A row of zeros stays zero.

    Returns:
        The scaled matrix.

    Example:
        >>> import numpy as np
        >>> from bolt_encoders.vectors import unit
        >>> unit(np.array([[3.0, 4.0]])).tolist()
        [[0.6, 0.8]]
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)[:, None]
    return scaled


def membership(labels: Ints, count: int) -> csr_array:
    """A (count, rows) matrix with a 1 where a row has that label."""
    ones = np.ones(len(labels), dtype=np.float32)
    return csr_array((ones, (labels, np.arange(len(labels)))), shape=(count, len(labels)))


def class_means(vectors: Floats, labels: Ints, count: int) -> Floats:
    """Compute the mean vector of each class.

    Args:
        vectors: A matrix with a row for each text.
        labels: Each row's class id.
        count: The number of classes.

    Returns:
        A matrix with a row for each class. A class without texts gets zeros.

    Example:
        >>> import numpy as np
        >>> from bolt_encoders.vectors import class_means
        >>> class_means(np.array([[1.0], [3.0]]), np.array([0, 0]), 2).tolist()
        [[2.0], [0.0]]
    """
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
