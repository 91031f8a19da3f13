"""The array type, and the few operations on probabilities that every part shares."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]

TRUNCATION = 1e-8
SATURATED = 40  # a logit whose probability is 1 to every digit
LARGEST = 1e100  # of a feature or a logit, so that its square cannot overflow


def softmax(scores: Array) -> Array:
    """Turn rows of scores into rows of probabilities."""
    proba = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return proba / proba.sum(axis=-1, keepdims=True)


def truncate(proba: Array, t: float = TRUNCATION) -> Array:
    """Return ``t + (1 - K t) p`` in float64: no entry is below ``t``, and rows keep their sum and order."""
    return t + (1 - proba.shape[-1] * t) * np.asarray(proba, dtype=np.float64)


def cross_entropy(proba: Array, labels: Array, t: float = TRUNCATION, weights: Array | None = None) -> float:
    """Mean negative log of the truncated probability of the true class, in nats."""
    return float(-np.average(np.log(truncate(proba, t)[np.arange(len(labels)), labels]), weights=weights))


def class_shares(labels: Array, n_classes: int) -> Array:
    """The share of each class among integer labels."""
    return np.bincount(labels, minlength=n_classes) / len(labels)


def class_means(values: Array, labels: Array) -> Array:
    """Column j is the mean of the rows of class j. Of posteriors, this is Ĉ of Eq. 5."""
    counts = np.bincount(labels)
    sums = np.zeros((len(counts), values.shape[1]))
    np.add.at(sums, labels, values)
    return sums.T / counts


def rank_in_class(labels: Array) -> Array:
    """How many earlier rows have the same label."""
    order = np.argsort(labels, kind="stable")
    rank = np.empty(len(labels), int)
    rank[order] = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return rank


def stratified_order(labels: Array, least: int = 0) -> Array:
    """An order in which every prefix has ``least`` rows of each class, and otherwise the whole's shares."""
    rank = rank_in_class(labels)
    return np.argsort(np.where(rank < least, -1, (rank + 0.5) / np.bincount(labels)[labels]), kind="stable")


def stratified_sample(labels: Array, size: int, rng: np.random.Generator) -> Array:
    """Sorted indices of about ``size`` rows, with up to five of every class."""
    shuffled = rng.permutation(len(labels))
    size = max(size, int(np.minimum(np.bincount(labels), 5).sum()))
    return np.sort(shuffled[stratified_order(labels[shuffled], 5)[:size]])


def some_rows(n: int, most: int) -> Array:
    """All rows, or a fixed random choice of ``most``."""
    return np.arange(n) if n <= most else np.sort(np.random.default_rng(0).choice(n, most, replace=False))


def stream(*names: str | int) -> np.random.Generator:
    """Derived from names, so that no number depends on the order of the work or on what else is done."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()))


def from_scores(scores: Array, truncation: float) -> Array:
    """Truncated probabilities, from a column a class, or from one column for two classes."""
    return truncate(softmax(np.pad(scores, [(0, 0), (1, 0)]) if scores.shape[1] == 1 else scores), truncation)
