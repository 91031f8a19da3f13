"""How good posteriors and shares are."""

import numpy as np
from scipy.special import ndtri, stdtrit

from priorshift.core.arrays import TRUNCATION, Array, class_shares, cross_entropy

Z_95 = float(ndtri(0.975))  # the standard errors on each side of a normal 95% interval
_BINS = 15


def hits(predicted: Array, labels: Array) -> dict[str, float]:
    right = predicted == labels
    counts = np.bincount(labels)
    recall = np.bincount(labels, right)[counts > 0] / counts[counts > 0]
    return {"accuracy": float(right.mean()), "balanced_accuracy": float(recall.mean())}


def measures(proba: Array, labels: Array, truncation: float = TRUNCATION) -> dict[str, float]:
    """Calibration error is the mean gap between confidence and accuracy, over equal bins of confidence."""
    predicted = proba.argmax(axis=1)
    confidence = proba.max(axis=1)
    gaps = np.bincount(np.minimum(confidence * _BINS, _BINS - 1).astype(int), (predicted == labels) - confidence)
    return hits(predicted, labels) | {
        "cross_entropy": cross_entropy(proba, labels, truncation),
        "calibration_error": float(np.abs(gaps).sum() / len(labels)),
    }


def total_variation(shares: Array, truth: Array) -> float:
    """The share of the population that is put in a wrong class."""
    return float(np.abs(shares - truth).sum() / 2)


def student(freedom: int) -> float:
    """The standard errors on each side of Student's 95% interval."""
    return float(stdtrit(freedom, 0.975))


def counted(labels: Array, n_classes: int) -> Array:
    """A row for each class: its share, and Wilson's 95% interval."""
    shares = class_shares(labels, n_classes)
    added = Z_95**2 / len(labels)
    half = np.sqrt(added * shares * (1 - shares) + added**2 / 4)
    return np.column_stack([shares, *((shares + added / 2 + side * half) / (1 + added) for side in (-1, 1))])
