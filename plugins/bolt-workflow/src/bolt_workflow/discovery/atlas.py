"""A map of the texts: an island a cluster, with similar clusters near one another."""

import numpy as np

from bolt_core.arrays import Floats
from bolt_core.predictions import NONE
from bolt_encoders.neighbours import nearest
from bolt_encoders.vectors import class_means, rank_within, unit
from bolt_workflow.discovery.sorting import Sorting
from bolt_workflow.discovery.stored import Point
from bolt_workflow.discovery.traffic import Traffic

_POINTS, _LEAST_A_CLUSTER = 3_000, 5
_CHARACTERS = 200
_SPREADING_STEPS = 60
_MOST_PAIR_STEPS = 30_000_000
_LAND_SHARE = 0.45


def map_points(sorting: Sorting, traffic: Traffic) -> list[Point]:
    """A few thousand texts of the sample. Unassigned ones lie off the nearest island's shore."""
    clusters = sorting.cluster[traffic.sample]
    quotas = np.maximum(np.bincount(clusters + 1) * _POINTS / len(clusters), _LEAST_A_CLUSTER)
    shown = np.flatnonzero(rank_within(clusters) < quotas[clusters + 1])
    vectors, clusters = sorting.vectors[shown], clusters[shown]
    is_placed = clusters != NONE if (clusters != NONE).any() else np.ones(len(shown), dtype=bool)
    ids, placed_on = np.unique(clusters[is_placed], return_inverse=True)
    means = unit(class_means(vectors[is_placed], placed_on, len(ids)))
    islands = nearest(vectors, means, 1)[0][:, 0]
    islands[is_placed] = placed_on

    radii = np.sqrt(np.bincount(islands) / len(islands) * _LAND_SHARE)
    places = _spread(_on_a_disc(means), radii)[islands]
    for island, radius in enumerate(radii):
        members = np.flatnonzero(islands == island)
        offsets = _on_a_disc(vectors[members])
        at_sea = ~is_placed[members]
        offsets[at_sea] = unit(offsets[at_sea])
        offsets[~at_sea] *= 0.85
        places[members] += radius * offsets
    places -= places.min(axis=0)
    places /= np.maximum(places.max(axis=0), 1e-9)
    texts = traffic.texts_of(traffic.sample[shown])
    return [
        (x, y, cluster, text[:_CHARACTERS])
        for (x, y), cluster, text in zip(
            places.round(4).tolist(), clusters.tolist(), texts, strict=True
        )
    ]


def _on_a_disc(rows: Floats) -> Floats:
    """Roughly the two main components, with distances from the middle evened out."""
    centred = rows - rows.mean(axis=0)
    rng = np.random.default_rng(0)
    flat = rng.normal(size=(len(rows), 2))
    if len(rows) > 2:
        for _ in range(8):
            flat = np.linalg.qr(centred @ (centred.T @ flat.astype(rows.dtype)))[0]
    # Identical rows must part too.
    flat = flat + rng.normal(scale=1e-4, size=flat.shape)
    ranks = np.argsort(np.argsort(np.linalg.norm(flat, axis=1)))
    disc: Floats = unit(flat) * np.sqrt((ranks + 0.5) / len(rows))[:, None]
    return disc


def _spread(centres: Floats, radii: Floats) -> Floats:
    """Push overlapping islands apart."""
    places = centres[:, 0] + 1j * centres[:, 1]
    for _ in range(min(_SPREADING_STEPS, _MOST_PAIR_STEPS // len(places) ** 2)):
        apart = places[:, None] - places
        distances = np.maximum(np.abs(apart), 1e-9)
        overlaps = np.maximum(1.1 * (radii[:, None] + radii) - distances, 0)
        places += (apart / distances * overlaps).sum(axis=1) / 2
    return np.column_stack([places.real, places.imag])
