"""Two views of a text that the classifier reads: its vector, and the encoder's inner layers."""

from dataclasses import dataclass

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.blend import Blend
from bolt_encoders.features import Features
from bolt_encoders.kernel_ridge import KernelRidge
from bolt_encoders.vectors import unit

_MOST_SHARED = 0.3
# In deviations. It gives two unrelated texts a cosine of 0.2.
_LAYER_OFFSET = 0.5


@dataclass(frozen=True, eq=False)
class LayerExpert:
    """A kernel regression on inner layers, which know a text's form better than its topic."""

    mean: Floats
    deviation: Floats
    regression: KernelRidge

    def __call__(self, features: Features) -> Floats:
        return self.regression(standardised(features.layers, self.mean, self.deviation))


def layer_scaling(layers: Floats) -> tuple[Floats, Floats]:
    """What `standardised` subtracts from the inner layers, and what it divides them by.

    Rows that are centred exactly add up to zero. A held-out row is then the opposite of all the
    others, its classmates too, and among few rows it scores far worse than a new text would.
    """
    single = layers.astype(np.float32)
    deviation = single.std(axis=0) + np.float32(1e-4)
    return single.mean(axis=0) - _LAYER_OFFSET * deviation, deviation


def standardised(layers: Floats, mean: Floats, deviation: Floats) -> Floats:
    return unit((layers - mean) / deviation)


def centred(mean: Floats) -> Blend:
    """A map that takes away enough of the mean vector that texts are not all alike.

    Encoders such as BERT give any two texts a high cosine. Taking the whole mean would remove
    the user's domain too, and with it what tells an off-topic text from a known one.
    """
    shared = float(np.clip(mean @ mean, 1e-6, 1))
    kept = np.sqrt(_MOST_SHARED / (1 - _MOST_SHARED) * (1 - shared) / shared)
    return Blend(mean * max(0.0, 1 - float(kept)))
