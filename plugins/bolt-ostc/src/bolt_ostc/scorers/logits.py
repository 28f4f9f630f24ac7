"""Scores that need nothing but a row's logits."""

from collections.abc import Callable

import numpy as np
from scipy.special import entr, logsumexp, softmax

from bolt_core.arrays import Floats


def probabilities(logits: Floats) -> Floats:
    # In float32, confident rows would all tie at exactly 1.
    values: Floats = softmax(logits.astype(np.float64), axis=-1)
    return values


def max_softmax(logits: Floats, temperature: float = 1.0) -> Floats:
    scores: Floats = -probabilities(logits / temperature).max(axis=1)
    return scores


def max_logit(logits: Floats) -> Floats:
    scores: Floats = -logits.max(axis=1)
    return scores


def energy(logits: Floats) -> Floats:
    scores: Floats = -logsumexp(logits, axis=1)
    return scores


def entropy(logits: Floats) -> Floats:
    scores: Floats = entr(probabilities(logits)).sum(axis=1)
    return scores


LOGIT_SCORES: dict[str, Callable[[Floats], Floats]] = {
    "msp": max_softmax,
    "msp-100": lambda logits: max_softmax(logits, temperature=100),
    "maxlogit": max_logit,
    "energy": energy,
    "entropy": entropy,
}
