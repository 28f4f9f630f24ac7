"""Tells new classes from old business, by how surprising their texts are.

A surprise is -ln of the chance that a known text is as extreme. Among known texts it averages 1,
whatever the data, so the same bars serve every dataset. Two are averaged: a classifier's doubt,
and the lack of labelled rows nearby, which also shows a new class that passes for a known one.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.predictions import NONE, OpenSetPrediction
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.vectors import unit

#: The least `novelty` of a new class, and of a text at the heart of a small one.
NEW_CLASS, POCKET_CORE = 2.5, 2.2
#: A text that is accepted, and less surprising than this, stays in its known class.
FAMILIAR = 1.3
_DOUBT = 3
_MOST_SURPRISE = 7
_TAIL = 10


def strangeness(answer: OpenSetPrediction) -> Floats:
    """Low for a text between two known classes too, which is doubtful but not new."""
    assert answer.class_scores is not None
    best_two = np.sort(answer.class_scores, axis=1)[:, -2:]
    total: Floats = -np.maximum(best_two, 0).sum(axis=1)
    return total


def surprise(scores: Floats, known_scores: Floats) -> Floats:
    ranked = np.sort(known_scores)
    as_high = len(ranked) - np.searchsorted(ranked, scores)
    # A handful of known scores cannot show a small chance, so their tail goes on exponentially.
    tail = ranked[-_TAIL:]
    beyond = np.maximum(scores - tail[-1], 0) / max(np.mean(tail - tail[0]), 1e-3)
    surprises: Floats = np.log((len(ranked) + 1) / (as_high + 1)) + beyond
    return np.minimum(surprises, _MOST_SURPRISE)


def gap_surprise(
    rows: Floats, nearest_class: Ints, is_accepted: Flags, labelled: Floats, sizes: Ints
) -> Floats:
    """By how many unlabelled rows lie closer to each row than any labelled one does.

    In old business that count is geometric, each next neighbour being labelled by chance.
    `sizes` counts the labelled rows of each class.
    """
    centre = unit(rows).mean(axis=0)
    rows, labelled = unit(unit(rows) - centre), unit(unit(labelled) - centre)
    closer = np.empty(len(rows))
    for block in row_blocks(len(rows), len(rows) + len(labelled)):
        to_labelled = (rows[block] @ labelled.T).max(axis=1, keepdims=True)
        closer[block] = np.count_nonzero(rows[block] @ rows.T > to_labelled, axis=1) - 1
    # A class may be far commoner in the traffic than among the labels. Up to twice as common is
    # not allowed for, since a new class hiding in it would look just so.
    traffic = np.bincount(nearest_class[is_accepted], minlength=len(sizes))
    odds = np.minimum(len(labelled) / len(rows), 2 * sizes / np.maximum(traffic, 1))
    surprises: Floats = np.clip(closer * np.log1p(odds[nearest_class]), 0, _MOST_SURPRISE)
    return surprises


def novelty(groups: Ints, surprises: Floats, templates: Ints, stands_alone: Flags) -> Floats:
    """Each group's mean surprise, shrunk towards 1 where it has few templates to go by.

    A template counts once, or twice if it is repeated enough to stand alone.
    """
    rows = np.flatnonzero(groups != NONE)
    rows = rows[
        np.unique(groups[rows] * (templates.max() + 1) + templates[rows], return_index=True)[1]
    ]
    weights = 1 + stands_alone[rows]
    totals = np.bincount(groups[rows], weights * surprises[rows])
    shrunk: Floats = (totals + _DOUBT) / (np.bincount(groups[rows], weights) + _DOUBT)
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
