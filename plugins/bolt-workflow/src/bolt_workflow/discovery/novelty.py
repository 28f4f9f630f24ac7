"""Tells new classes from old business, by how surprising their texts are to a classifier.

A text's surprise is -ln of the share of known texts that score as high. Among known texts it
averages 1, whatever the data, so the same bars serve every dataset.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.predictions import NONE, OpenSetPrediction

#: The least `novelty` of a new class, and of a text at the heart of a small one.
NEW_CLASS, POCKET_CORE = 2.2, 2.4
#: Under this, a text is more at home in a known class than half of that class's own rows.
FAMILIAR = np.log(2)
_DOUBT = 3


def strangeness(answer: OpenSetPrediction) -> Floats:
    """Low for a text between two known classes too, which is doubtful but not new."""
    assert answer.class_scores is not None
    best_two = np.sort(answer.class_scores, axis=1)[:, -2:]
    total: Floats = -np.maximum(best_two, 0).sum(axis=1)
    return total


def surprise(scores: Floats, known_scores: Floats) -> Floats:
    as_high = len(known_scores) - np.searchsorted(np.sort(known_scores), scores)
    surprises: Floats = np.log((len(known_scores) + 1) / (as_high + 1))
    return surprises


def novelty(groups: Ints, surprises: Floats, templates: Ints, count: int) -> Floats:
    """Each group's mean surprise, shrunk towards 1 where it has few templates to go by."""
    rows = np.flatnonzero(groups != NONE)
    rows = rows[np.unique(templates[rows] * count + groups[rows], return_index=True)[1]]
    totals = np.bincount(groups[rows], surprises[rows], minlength=count)
    shrunk: Floats = (totals + _DOUBT) / (np.bincount(groups[rows], minlength=count) + _DOUBT)
    return shrunk


def find_pockets(neighbours: Ints, surprises: Floats, is_free: Flags, stands_alone: Flags) -> Ints:
    """Groups of free rows whose whole neighbourhood is surprising, or `NONE`.

    These are the new classes too small to win a cluster of their own. A row that
    `stands_alone` is repeated enough to be a class by itself.
    """
    rows, width = neighbours.shape
    around = (surprises + surprises[neighbours].sum(axis=1)) / (width + 1)
    is_core = is_free & (
        np.where(stands_alone, np.maximum(around, surprises), around) > POCKET_CORE
    )
    is_link = is_core[:, None] & is_core[neighbours]
    links = csr_array(
        (is_link.ravel(), neighbours.ravel(), np.arange(rows + 1) * width), (rows, rows)
    )
    components = connected_components(links.multiply(links.T) > 0, directed=False)[1]
    pockets = np.full(rows, NONE)
    pockets[is_core] = np.unique(components[is_core], return_inverse=True)[1]

    # A row at the edge joins the pocket that holds half of its neighbours.
    if width:
        nearby = np.sort(pockets[neighbours], axis=1)
        middle = nearby[:, width // 2]
        joins = is_free & ~is_core & ((nearby == middle[:, None]).mean(axis=1) >= 0.5)
        pockets[joins] = middle[joins]
    return pockets
