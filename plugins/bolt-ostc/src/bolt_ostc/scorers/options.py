"""The names of the scores. Light, so that settings can offer them."""

from typing import Literal

ScoreName = Literal[
    "lof", "lof-cosine", "knn", "mahalanobis", "msp", "msp-100", "maxlogit", "energy", "entropy"
]
