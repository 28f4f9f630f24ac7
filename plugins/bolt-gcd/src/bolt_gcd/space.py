"""The compact space in which texts are clustered."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bolt_core.arrays import Floats
from bolt_encoders.blend import Blend
from bolt_encoders.features import Features
from bolt_encoders.ngrams import NgramWeights
from bolt_encoders.vectors import unit
from bolt_encoders.whitening import principal_axes

# Whitening needs more axes than there are classes, to tell their differences from their spread.
_AXES_A_CLASS, _LEAST_WIDTH, _MOST_WIDTH = 2, 256, 512
_WIDTH_OF_LAYERS = 160
_MOST_ROWS_FOR_AXES = 8_000


@dataclass(frozen=True, eq=False)
class Form:
    """A map from an encoder's inner layers, which tell a text's form, to their principal axes."""

    centre: Floats
    axes: Floats

    @classmethod
    def fit(cls, layers: Floats, weight: float) -> Self:
        from sklearn.utils.extmath import randomized_svd

        rows = unit(layers.astype(np.float32))
        centre = rows.mean(axis=0)
        axes = randomized_svd(unit(rows - centre), _WIDTH_OF_LAYERS, n_iter=2, random_state=0)[2]
        # Beside a blend of length 1, the layers then have this share of a dot product.
        return cls(centre, axes.T * (weight / (1 - weight)) ** 0.5)

    def __call__(self, layers: Floats) -> Floats:
        return unit(unit(layers.astype(np.float32)) - self.centre) @ self.axes


@dataclass(frozen=True, eq=False)
class Space:
    """A map from features to the principal axes of their blend and form. Its rows are not unit."""

    blend: Blend
    origin: Floats
    axes: Floats
    form: Form | None = None

    @classmethod
    def fit(
        cls, features: Features, ngram_weight: float, layer_weight: float, classes: int
    ) -> Self:
        centre = unit(features.vectors).mean(axis=0)
        blend = Blend(centre, NgramWeights.fit(features.ngrams), ngram_weight)
        sample = features.take(slice(None, None, -(-len(features) // _MOST_ROWS_FOR_AXES)))
        has_form = layer_weight and sample.layers.shape[1]
        form = Form.fit(sample.layers[::2], layer_weight) if has_form else None
        rows = _joined(sample, blend, form)
        mean = rows.mean(axis=0)
        width = min(max(_AXES_A_CLASS * classes, _LEAST_WIDTH), _MOST_WIDTH)
        axes = principal_axes(rows - mean, width)
        return cls(blend, mean @ axes, axes, form)

    def __call__(self, features: Features) -> Floats:
        reduced = np.empty((len(features), len(self.origin)), dtype=np.float32)
        for rows, block in features.blocks(len(self.axes)):
            reduced[rows] = _joined(block, self.blend, self.form) @ self.axes - self.origin
        return reduced


def _joined(features: Features, blend: Blend, form: Form | None) -> Floats:
    return np.hstack([blend(features), form(features.layers)]) if form else blend(features)
