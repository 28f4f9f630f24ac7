"""A sphere around each class, with unknown outside."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from bolt_core.arrays import Floats
from bolt_core.predictions import OpenSetPrediction


@dataclass(frozen=True, eq=False)
class Spheres:
    """The score is how far a text lies beyond the sphere of its nearest centre."""

    centres: Floats
    radii: Floats

    def predict(self, features: Floats) -> OpenSetPrediction:
        return decide_by_distance(cdist(features, self.centres), self.radii)


def decide_by_distance(distances: Floats, radii: Floats) -> OpenSetPrediction:
    nearest = distances.argmin(axis=1)
    beyond = np.min(distances, axis=1) - radii[nearest]
    return OpenSetPrediction(nearest, beyond >= 0, beyond, -distances)
