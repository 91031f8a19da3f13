"""What else people do with a few labels. Shares come with their 95% intervals, in a row for each class."""

import numpy as np
from scipy.special import ndtri

from priorshift.core.arrays import Array, class_shares, softmax, truncate
from priorshift.core.scaling import fit_scaling

_Z = ndtri(0.975)


def counting(labels: Array, n_classes: int) -> Array:
    """With Wilson's interval."""
    shares, added = class_shares(labels, n_classes), _Z**2 / len(labels)
    half = np.sqrt(added * shares * (1 - shares) + added**2 / 4)
    return np.column_stack([shares, *((shares + added / 2 + side * half) / (1 + added) for side in (-1, 1))])


def ppi(labels: Array, labelled: Array, others: Array) -> Array:
    """PPI++ (Angelopoulos, Duchi and Zrnic 2023) for each class, with its own tuned weight on the probabilities."""
    truth, n, rest = np.eye(labelled.shape[1])[labels], len(labels), len(others)
    covariance = np.mean((truth - truth.mean(axis=0)) * labelled, axis=0)
    weight = (covariance / ((1 + n / rest) * np.vstack([labelled, others]).var(axis=0, ddof=1) + 1e-300)).clip(0, 1)
    missed, imputed = truth - weight * labelled, weight * others
    shares = missed.mean(axis=0) + imputed.mean(axis=0)
    half = _Z * np.sqrt(missed.var(axis=0) / n + imputed.var(axis=0) / rest)
    return np.column_stack([shares, shares - half, shares + half])


def recalibrated(proba: Array, rows: Array, labels: Array) -> Array:
    """Bias-corrected temperature scaling on these rows, with the ridge that ``bcts`` has."""
    logits = np.log(truncate(proba))[None]
    return fit_scaling(logits[:, rows], labels, (0.5, 0.5))[0](logits)


def best_bias(proba: Array, rows: Array, labels: Array) -> Array:
    """The likeliest bias. Given every label it is a ceiling, and no rival."""
    logits = np.log(truncate(proba))
    return softmax(logits + fit_scaling(logits[None, rows][:0], labels, (0, 1e-3), fixed=logits[rows])[0].bias)
