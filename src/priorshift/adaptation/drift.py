"""Tests of a target's features against the mixtures of the source's classes. They warn, and shape no estimate."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import chdtrc, stdtr

from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array, rank_in_class
from priorshift.klr.kernels import default_gamma, neighbour_gaps, scatter_power, squared_distances

Features = Callable[[Array], Array | None]  # of some of a target's rows, in the space of the source's reference

MAX_TESTED = 1_000  # of a target's rows
MIN_TESTED = 30  # rows of the target and of the reference below which the tests do not hold their level
_FREQUENCIES, _SHARPNESS = 160, 0.7  # of the Gaussian kernel, in units of the usual gamma
_ROUNDING = 1e-5  # of a squared distance between means of single-precision features


class Excess(NamedTuple):
    """How far a target's mean score is above the mixture's, the standard error of that, and its freedom."""

    size: float
    error: float
    freedom: float

    @property
    def pvalue(self) -> float:
        return float(stdtr(self.freedom, -self.size / (self.error + 1e-9)))


def tail_excess(source: Labelled, target: Array, shares: Array, paired: Array | float = 1.0) -> Excess:
    """Are the target's values higher than those of this mixture of source rows?

    A value scores the fourth power of its rank in the mixture, which puts the weight on the far tail, where a new
    class lands. ``size`` is 0 with no excess and 1 if every target row is beyond the source's.
    """
    order = np.argsort(source.values)
    weights = (shares / np.bincount(source.labels))[source.labels]
    ordered = source.values[order]
    below = np.r_[0, weights[order].cumsum()]

    def score(values: Array) -> Array:
        low, high = (below[np.searchsorted(ordered, values, side)] for side in ("left", "right"))
        return ((low + high) / 2) ** 4

    of_source = score(source.values)
    found = score(target)
    expected = weights @ of_source
    spread = weights @ (of_source - expected) ** 2
    coarseness = float(np.sum(paired * weights**2))  # one over the number of source rows that count
    # Among m rows, a new one ranks beyond the last once in m + 1, which none of them can.
    excess = found.mean() - expected - 0.3 * np.sum(weights**2) * (spread > 0)
    error = float(spread * (1 / len(target) + coarseness)) ** 0.5
    return Excess(float(excess / (1 - expected)), float(error / (1 - expected)), 0.5 / coarseness)


def _noise(target_deviations: Array, source: Labelled, shares: Array) -> Array:
    """The covariance of the target's mean less the mixture's."""
    n = len(target_deviations)
    noise = source.noise(shares).astype(target_deviations.dtype)
    centred = target_deviations - target_deviations.mean(axis=0)
    return centred.T @ centred / (n * (n - 1)) + noise.T @ noise


def _informative(rows: Array) -> Array:
    """Columns that are not nearly constant. A rare category has a column only if the source happened to show it."""
    return (rows != np.median(rows, axis=0)).sum(axis=0) >= max(5, 0.05 * len(rows))


@dataclass(frozen=True)
class DriftTests:
    """A third of the source's rows choose the columns and the metrics, and the others are compared with targets.

    A metric draws the rows that it learnt from together, so on wide data testing those would always raise an alarm.
    """

    columns: Array
    scale: Array
    local: Array
    rows: Array
    nearest: Labelled
    paired: Array
    frequencies: Array
    embedded: Labelled

    @classmethod
    def of(cls, source: Labelled) -> Self | None:
        """None where there are too few rows, or no column to look at."""
        rng = np.random.default_rng(0)
        order = rng.permutation(len(source.labels))
        values = source.values[order]
        labels = source.labels[order]
        learns = rank_in_class(labels) % 3 == 2
        if len(labels) < MIN_TESTED or not learns.any():
            return None
        columns = _informative(values[learns])
        if not columns.any():
            return None
        scale = 1 / np.maximum(values[:, columns].std(axis=0), 0.5)
        values = values[:, columns] * scale
        training = Labelled(values[learns], labels[learns])
        tested = Labelled(values[~learns], labels[~learns])
        shrinkage = 0.1 + values.shape[1] / learns.sum()

        # Whitening by the gaps between neighbours makes classes stand out as clusters.
        gaps = neighbour_gaps(training.values, squared_distances(training.values, training.values))
        local = scatter_power(gaps, -0.5, shrinkage)
        rows = values @ local
        within = squared_distances(rows, rows)
        np.fill_diagonal(within, np.inf)
        nearest = Labelled(np.round(within.min(axis=1), 6)[~learns], tested.labels)
        neighbour = within.argmin(axis=1)
        # Two rows are often each other's nearest, and then their scores count as one.
        paired = (1 + ((neighbour[neighbour] == np.arange(len(labels))) & ~learns[neighbour]))[~learns]
        width = (_SHARPNESS * default_gamma(rows, "rbf")) ** 0.5
        frequencies = local @ rng.normal(scale=width, size=(len(local), _FREQUENCIES + labels.max()))
        embedded = Labelled(_embed(tested.values, frequencies), tested.labels)
        return cls(columns, scale, local, rows, nearest, paired, frequencies, embedded)

    def _seen(self, features: Array) -> Array:
        return features[:, self.columns] * self.scale

    def neighbour_distance(self, features: Array, shares: Array) -> Excess:
        """Are target rows further from their nearest source row than source rows are from each other?"""
        distances = squared_distances(self._seen(features) @ self.local, self.rows)
        nearest = np.round(distances.min(axis=1), 6)  # ties stay tied
        return tail_excess(self.nearest, nearest, shares, self.paired)

    def mean_discrepancy(self, features: Array, shares: Array) -> tuple[float, float]:
        """The kernel distance to the best mixture of classes: its p-value, by a chi-square with its moments, and size.

        The size is the share of a further class, as distinct as the known ones are, that would cause it.
        """
        target = _embed(self._seen(features), self.frequencies)
        means = self.embedded.means
        mixtures = np.linalg.qr(means[:, 1:] - means[:, :1])[0]

        def beyond_mixtures(array: Array) -> Array:
            return array - array @ mixtures @ mixtures.T

        gap = beyond_mixtures(target.mean(axis=0) - means[:, 0])
        noise = beyond_mixtures(beyond_mixtures(_noise(target, self.embedded, shares)).T)
        if (mean := np.trace(noise)) < _ROUNDING:  # as for predicted labels, which are always some mixture
            return float(gap @ gap < _ROUNDING), float(gap @ gap >= _ROUNDING)
        square = np.square(noise).sum()
        between = np.square(means - means.mean(axis=1, keepdims=True)).sum() / (means.shape[1] - 1)
        size = (max(gap @ gap - mean, 0) / max(between, 1e-9)) ** 0.5
        return float(chdtrc(mean**2 / square, gap @ gap * mean / square)), float(size)


def _embed(rows: Array, frequencies: Array) -> Array:
    """Random Fourier features of a Gaussian kernel."""
    angles = (rows @ frequencies).astype(np.float32)
    return np.hstack([np.cos(angles), np.sin(angles)])
