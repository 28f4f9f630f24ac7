"""The evidence that texts are of a new class.

A text's surprisal is -ln of the chance that a known text is as extreme. Among known texts it
averages 1, whatever the data, so the same limits serve every dataset. Two are averaged: that of a
classifier's score, and that of a lack of labelled neighbours, which also shows a new class that
passes for a known one. A cluster's novelty is the mean surprisal of its texts.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from bolt_core.arrays import Flags, Floats, Ints
from bolt_core.predictions import NONE, OpenSetPrediction
from bolt_encoders.neighbours import row_blocks
from bolt_encoders.vectors import unit

#: The least `novelty` of a new class.
NEW_ABOVE = 2.5
#: A text that is accepted, with a surprisal under this, stays in its known class.
KNOWN_BELOW = 1.3
_CORE_ABOVE = 2.2
_PRIOR_TEMPLATES = 3
_MOST_SURPRISAL = 7
_TAIL = 10


def unknown_score(answer: OpenSetPrediction) -> Floats:
    """A score of how unknown a text is, which stays low for one between two known classes."""
    assert answer.class_scores is not None
    best_two = np.sort(answer.class_scores, axis=1)[:, -2:]
    total: Floats = -np.maximum(best_two, 0).sum(axis=1)
    return total


def surprisal(scores: Floats, known_scores: Floats) -> Floats:
    """The surprisal of each score, among the scores of known texts."""
    ranked = np.sort(known_scores)
    as_high = len(ranked) - np.searchsorted(ranked, scores)
    # A handful of known scores cannot show a small chance, so their tail goes on exponentially.
    tail = ranked[-_TAIL:]
    beyond = np.maximum(scores - tail[-1], 0) / max(np.mean(tail - tail[0]), 1e-3)
    surprisals: Floats = np.log((len(ranked) + 1) / (as_high + 1)) + beyond
    return np.minimum(surprisals, _MOST_SURPRISAL)


def neighbour_surprisal(
    rows: Floats, nearest_class: Ints, is_accepted: Flags, labelled: Floats, sizes: Ints
) -> Floats:
    """The surprisal of how many unlabelled rows lie closer to a row than any labelled one does.

    For a text of a known class, each neighbour is labelled with a fixed probability, so the count
    is geometric. `sizes` counts the labelled rows of each class.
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
    surprisals: Floats = np.clip(closer * np.log1p(odds[nearest_class]), 0, _MOST_SURPRISAL)
    return surprisals


def novelty(groups: Ints, surprisals: Floats, templates: Ints, is_repeated: Flags) -> Floats:
    """Each group's mean surprisal, shrunk towards 1 where it has few templates to go by.

    A template counts once, or twice if it is repeated far more than is usual.
    """
    rows = np.flatnonzero(groups != NONE)
    rows = rows[
        np.unique(groups[rows] * (templates.max() + 1) + templates[rows], return_index=True)[1]
    ]
    weights = 1 + is_repeated[rows]
    totals = np.bincount(groups[rows], weights * surprisals[rows])
    shrunk: Floats = (totals + _PRIOR_TEMPLATES) / (
        np.bincount(groups[rows], weights) + _PRIOR_TEMPLATES
    )
    return shrunk


def small_clusters(
    neighbours: Ints, surprisals: Floats, is_free: Flags, is_repeated: Flags
) -> Ints:
    """Groups of free rows whose whole neighbourhood has a high surprisal, or `NONE`.

    These are the new classes too small to win a cluster of their own. A row that
    `is_repeated` can be a class by itself.
    """
    rows, width = neighbours.shape
    around = (surprisals + surprisals[neighbours].sum(axis=1)) / (width + 1)
    is_core = is_free & (
        np.where(is_repeated, np.maximum(around, surprisals), around) > _CORE_ABOVE
    )
    is_link = is_core[:, None] & is_core[neighbours]
    links = csr_array(
        (is_link.ravel(), neighbours.ravel(), np.arange(rows + 1) * width), (rows, rows)
    )
    components = connected_components(links.multiply(links.T) > 0, directed=False)[1]
    groups = np.full(rows, NONE)
    groups[is_core] = np.unique(components[is_core], return_inverse=True)[1]

    # A row at the edge joins the group that holds half of its neighbours.
    if width:
        nearby = np.sort(groups[neighbours], axis=1)
        middle = nearby[:, width // 2]
        joins = is_free & ~is_core & ((nearby == middle[:, None]).mean(axis=1) >= 0.5)
        groups[joins] = middle[joins]
    return groups
