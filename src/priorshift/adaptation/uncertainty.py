"""The sampling noise of labelled rows' class means, and from it how far an estimate can be trusted.

The mean posterior over the target is ``M q``, where column k of M is class k's mean held-out posterior.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtri

from priorshift.core.arrays import Array, class_means, class_shares, stratified_sample

_PAIRED = 0.6  # further variance of held-out means, since two confusable rows mislead each other's model
_REFIT = 0.02  # a refitted model's mean posterior differs from its folds' by this much of a sample's variance


@dataclass(frozen=True)
class Labelled:
    """Rows of posteriors or of features, and their labels as column indices. Every class has a row."""

    values: Array
    labels: Array

    def sample(self, size: int) -> Self:
        rows = stratified_sample(self.labels, size, np.random.default_rng(0))
        return type(self)(self.values[rows], self.labels[rows])

    @cached_property
    def mix(self) -> Array:
        return class_shares(self.labels, 0)

    @cached_property
    def means(self) -> Array:
        """A column a class."""
        return class_means(self.values, self.labels)

    @cached_property
    def confusion(self) -> Array:
        """As ``means``, of the hard predictions."""
        return class_means(np.eye(self.values.shape[1])[self.values.argmax(axis=1)], self.labels)

    @cached_property
    def _deviations(self) -> Array:
        return (self.values - self.means.T[self.labels]).astype(self.values.dtype)

    def noise(self, shares: Array) -> Array:
        """Rows Z such that ``Zᵀ Z`` is the covariance of the class means mixed in these shares."""
        counts = np.bincount(self.labels)
        scale = shares / np.sqrt(counts * np.maximum(counts - 1, 1))
        return self._deviations * scale.astype(self.values.dtype)[self.labels, None]


def share_estimates(
    proba: Array, held_out: Labelled, estimate: Array, unseen_errors: bool = False
) -> tuple[Array, Array]:
    """The shares that match the mean posterior, and the half-widths of their 95% intervals.

    ``unseen_errors`` allows for errors that a class's few held-out rows did not happen to show.
    """
    n, inverse = len(proba), np.linalg.pinv(held_out.means, 1e-9)
    noise = held_out.noise(estimate)
    covariance = np.cov(proba.T, bias=True) / max(n - 1, 1) + noise.T @ noise
    # A class that no row happens to show would have no variance at all; allow it two unseen rows.
    variance = ((inverse @ covariance) * inverse).sum(axis=1) + 2 / n**2
    if unseen_errors:  # one further row of each class, which the model takes for a row of the source at large
        surprise = inverse @ (held_out.means - (held_out.means @ held_out.mix)[:, None])
        variance += np.square(surprise * estimate / (np.bincount(held_out.labels) + 1)).sum(axis=1) * 2
    undetermined = (inverse @ held_out.means).diagonal() < 1 - 1e-6
    return inverse @ proba.mean(axis=0), np.where(undetermined, np.inf, ndtri(0.975) * np.sqrt(variance))


def holding(*points: Array) -> Array:
    """The (K, 2) intervals that hold all these shares."""
    return np.column_stack([np.min(points, axis=0), np.max(points, axis=0)]).clip(0, 1)


def mean_statistic(proba: Array, held_out: Labelled, mix: Array, rows: float) -> float:
    """Chi-square with K - 1 degrees of freedom if the target is from the population that ``mix`` was counted in.

    That count had ``rows`` rows, so it has noise of its own.
    """
    n, m, noise = len(proba), len(held_out.labels), held_out.noise(mix)
    row_weights = (mix / np.bincount(held_out.labels))[held_out.labels]
    own = np.cov(held_out.values.T, aweights=row_weights, bias=True)
    # Pooling lets a rare class have the variance that only the target's rows show.
    pooled = (m * own + n * np.cov(proba.T, bias=True)) / (m + n)
    counted = min(1, m / rows)  # the part of the held-out rows' noise that the count's noise has already
    covariance = pooled * (1 / n + 1 / rows) + (1 - counted + _PAIRED * counted) * noise.T @ noise
    covariance += np.diag(_REFIT * mix * (1 - mix) / m)
    difference = proba.mean(axis=0) - held_out.means @ mix
    return float(difference @ np.linalg.solve(covariance, difference))


def likelihood_ratio(likelihood: Array, shares: Array, mix: Array) -> float:
    """Twice the log of how much likelier the rows are under ``shares`` than under ``mix``."""
    return max(0.0, 2 * float(np.log((likelihood @ shares) / (likelihood @ mix)).sum()))
