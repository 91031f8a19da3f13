"""The array type, and the few operations on probabilities that every part shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

TRUNCATION = 1e-8


def softmax(scores: Array) -> Array:
    """Turn rows of scores into rows of probabilities."""
    proba = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return proba / proba.sum(axis=-1, keepdims=True)


def truncate(proba: Array, t: float = TRUNCATION) -> Array:
    """Return ``t + (1 - K t) p`` in float64: no entry is below ``t``, and rows keep their sum and order."""
    return t + (1 - proba.shape[-1] * t) * np.asarray(proba, dtype=np.float64)


def cross_entropy(proba: Array, labels: Array, t: float = TRUNCATION) -> float:
    """Mean negative log of the truncated probability of the true class, in nats."""
    return float(-np.log(truncate(proba, t)[np.arange(len(labels)), labels]).mean())


def class_shares(labels: Array, n_classes: int) -> Array:
    """The share of each class among integer labels."""
    return np.bincount(labels, minlength=n_classes) / len(labels)
