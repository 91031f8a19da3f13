"""One method's outcome on one target, and what is measured of it. docs/development.md shows how to add a metric."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from priorshift.core.arrays import Array
from priorshift.core.measures import measures, total_variation

_ROUNDING = 1e-9  # by which a value may lie outside its interval


@dataclass(frozen=True)
class Outcome:
    """``proba`` is corrected, and ``labels`` index its columns. The true shares are of the rows that the method saw.

    ``bounds`` has the 95% intervals of the classes that the target can have, and ``bounded_shares`` their true shares.
    ``accuracy_estimate`` is the method's own, with its interval, of the ``whole_accuracy``, known rows included.
    """

    labels: Array
    proba: Array
    shares: Array
    true_shares: Array
    weights: Array
    true_weights: Array
    source_prior: Array
    is_uniform: bool
    bounds: Array | None
    bounded_shares: Array
    accuracy_estimate: Array | None
    whole_accuracy: float
    alarms: Mapping[str, bool]
    seconds: float
    truncation: float

    @cached_property
    def measures(self) -> dict[str, float]:
        return measures(self.proba, self.labels, self.truncation)


class Metric(NamedTuple):
    """Its ``function`` gives None where it does not apply, and NaN where it is undefined. Tables show it times ``scale``.

    One that is ``assessed`` reads the intervals and tests, which a study then works out.
    """

    title: str
    function: Callable[[Outcome], float | None]
    scale: float = 100
    higher_is_better: bool = False
    assessed: bool = False


def _covered(bounds: Array, truth: Array | float) -> float:
    low, high = bounds.T
    return float(np.mean((low - _ROUNDING <= truth) & (truth <= high + _ROUNDING)))


def _source_error(outcome: Outcome) -> float | None:
    """For a uniform target, weights are a claim about the source's mix."""
    claimed = 1 / np.maximum(outcome.weights, 1e-100)
    return total_variation(claimed / claimed.sum(), outcome.source_prior) if outcome.is_uniform else None


def _measure(title: str, name: str, scale: float = 100, higher_is_better: bool = False) -> Metric:
    return Metric(title, lambda outcome: outcome.measures[name], scale, higher_is_better)


def _of_bounds(title: str, function: Callable[[Array, Array], float], higher_is_better: bool = False) -> Metric:
    def measure(outcome: Outcome) -> float | None:
        return None if outcome.bounds is None else function(outcome.bounds, outcome.bounded_shares)

    return Metric(title, measure, 100, higher_is_better, assessed=True)


def _of_estimate(title: str, function: Callable[[Array, float], float], higher_is_better: bool = False) -> Metric:
    def measure(outcome: Outcome) -> float | None:
        return (
            None if outcome.accuracy_estimate is None else function(outcome.accuracy_estimate, outcome.whole_accuracy)
        )

    return Metric(title, measure, 100, higher_is_better)


def _alarm(title: str, name: str) -> Metric:
    return Metric(title, lambda outcome: outcome.alarms.get(name), assessed=True)


METRICS = {
    "accuracy": _measure("Accuracy (%)", "accuracy", higher_is_better=True),
    "balanced_accuracy": _measure("Balanced accuracy (%)", "balanced_accuracy", higher_is_better=True),
    "cross_entropy": _measure("Cross-entropy (nats)", "cross_entropy", scale=1),
    "calibration_error": _measure("Calibration error (points)", "calibration_error"),
    "prior_error": Metric(
        "Total variation of shares (points)", lambda own: total_variation(own.shares, own.true_shares)
    ),
    "mae": Metric("Mean absolute error of shares (points)", lambda own: np.abs(own.shares - own.true_shares).mean()),
    "weight_mse": Metric(
        "Mean squared error of weights", lambda own: np.mean((own.weights - own.true_weights) ** 2), 1
    ),
    "source_error": Metric("Total variation of the source's mix (points)", _source_error),
    "covered": _of_bounds("Shares covered (%)", _covered, higher_is_better=True),
    "width": _of_bounds("Width of intervals (points)", lambda bounds, _: np.ptp(bounds, axis=1).mean()),
    "shift_test": _alarm("Shift test fires (%)", "shift_test"),
    "drift_test": _alarm("Drift test fires (%)", "drift_test"),
    "warning": _alarm("Warned (%)", "warning"),
    "accuracy_error": _of_estimate("Error of accuracy (points)", lambda found, truth: abs(found[0] - truth)),
    "accuracy_covered": _of_estimate("Accuracy covered (%)", lambda found, truth: _covered(found[1:], truth), True),
    "accuracy_width": _of_estimate("Accuracy's width (points)", lambda found, _: found[2] - found[1]),
    "seconds": Metric("Seconds to train and estimate", lambda outcome: outcome.seconds, 1),
}
