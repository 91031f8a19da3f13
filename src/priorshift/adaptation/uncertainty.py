"""The sampling noise of labelled rows' class means, and from it how far an estimate can be trusted.

The mean posterior over the target is ``M q``, where column k of M is class k's mean held-out posterior.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from priorshift.core.arrays import Array, class_means, class_shares, stratified_sample
from priorshift.core.measures import Z_95

SIGNIFICANCE = 0.05


def discoveries(pvalues: Sequence[float | None]) -> Array:
    """Which of these tests reject, at a false discovery rate of 5% (Benjamini and Hochberg). None is no test.

    Tests that share a source fail together when its sample was unlucky. So the level also stays under one half over
    their number, which leaves at most half a false discovery on average, however they depend on each other.
    """
    found = np.array(pvalues, float)
    ordered = np.sort(found[~np.isnan(found)])
    levels = np.minimum(SIGNIFICANCE * np.arange(1, len(ordered) + 1), 0.5) / max(len(ordered), 1)
    return found <= ordered[ordered < levels].max(initial=-1)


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
    def deviations(self) -> Array:
        return (self.values - self.means.T[self.labels]).astype(self.values.dtype)

    @cached_property
    def unmixing(self) -> Array:
        return np.linalg.pinv(self.means, 1e-9)

    @cached_property
    def undetermined(self) -> Array:
        return np.einsum("ij,ji->i", self.unmixing, self.means) < 1 - 1e-6

    @cached_property
    def unmixed_variances(self) -> Array:
        """Column k has the variance, among class k's rows, of each share that one row would suggest."""
        counts = np.bincount(self.labels)
        return class_means(np.square(self.deviations @ self.unmixing.T), self.labels) * counts / (counts - 1).clip(1)

    def noise(self, shares: Array) -> Array:
        """Rows Z such that ``Zᵀ Z`` is the covariance of the class means mixed in these shares."""
        counts = np.bincount(self.labels)
        scale = shares / np.sqrt(counts * np.maximum(counts - 1, 1))
        return self.deviations * scale.astype(self.values.dtype)[self.labels, None]


def share_estimates(proba: Array, held_out: Labelled, estimate: Array) -> tuple[Array, Array]:
    """The shares that match the mean posterior, and their standard errors as estimates of these rows' own shares.

    A class's rows may not have shown a rare error, so it gets two that look like another class (Agresti and Coull).
    """
    counts = np.bincount(held_out.labels)
    centre = held_out.unmixing @ proba.mean(axis=0)
    unseen = np.where(np.eye(len(counts)), 1, 1 / (len(counts) - 1)) * 2 / (counts + 2)
    shares = np.maximum(estimate, centre.clip(0, 1))  # a cautious estimate would understate the noise
    variance = (held_out.unmixed_variances + unseen) @ (shares / len(proba) + shares**2 / counts)
    return centre, np.sqrt(variance) + 1e6 * held_out.undetermined


def textbook_intervals(proba: Array, held_out: Labelled, estimate: Array) -> Array:
    """Both samples' variances pass through ``M⁻¹``. A class that no row happens to show is allowed two rows."""
    n = len(proba)
    unmixed = proba @ held_out.unmixing.T
    variance = unmixed.var(axis=0) / max(n - 1, 1) + 2 / n**2
    variance += held_out.unmixed_variances @ (estimate**2 / np.bincount(held_out.labels))
    half = Z_95 * np.sqrt(variance) + 1e6 * held_out.undetermined
    return enclosing(unmixed.mean(axis=0) - half, unmixed.mean(axis=0) + half, estimate)


def enclosing(*points: Array) -> Array:
    """The (K, 2) intervals that hold all these shares."""
    return np.column_stack([np.min(points, axis=0), np.max(points, axis=0)]).clip(0, 1)
