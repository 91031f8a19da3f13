"""One method's outcome on one target, and what is measured of it. docs/development.md shows how to add a metric."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from priorshift.core.arrays import Array
from priorshift.core.measures import hits, measures, total_variation

_ROUNDING = 1e-9  # by which a value may lie outside its interval


@dataclass(frozen=True)
class Outcome:
    """``proba`` is corrected, and ``labels`` index its columns. The true shares are of the rows that the method saw.

    The other fields are for the built-in metrics, and are None where they do not apply. ``source_prior`` is that of a
    uniform target. ``share_errors`` has the low and the high bounds on the shares that the target can have, and
    ``accuracy_errors`` the method's estimate of its accuracy and two bounds, each minus the truth.
    ``training_rows`` has the number of rows of each class that the model learnt from.
    """

    labels: Array
    proba: Array
    shares: Array
    true_shares: Array
    weights: Array
    true_weights: Array
    source_prior: Array | None
    share_errors: Array | None
    accuracy_errors: Array | None
    alarms: Mapping[str, bool]
    seconds: float
    truncation: float
    training_rows: Array | None

    @cached_property
    def measures(self) -> dict[str, float]:
        return measures(self.proba, self.labels, self.truncation)


class Metric(NamedTuple):
    """Its ``function`` gives None where it does not apply, and NaN where it is undefined.

    Tables show it times ``scale``. It ``needs`` a "uniform" target, "known" labels, or "unlabelled" rows with their
    intervals and tests, which a study then works out.
    """

    title: str
    function: Callable[[Outcome], float | None]
    scale: float = 100
    higher_is_better: bool = False
    needs: str = ""


def _measure(name: str) -> Callable[[Outcome], float]:
    return lambda outcome: outcome.measures[name]


def _of(field: str, function: Callable[[Array], float]) -> Callable[[Outcome], float | None]:
    return lambda outcome: None if (errors := getattr(outcome, field)) is None else function(errors)


def _covered(errors: Array) -> float:
    return np.mean((errors[-2] <= _ROUNDING) & (errors[-1] >= -_ROUNDING))


def _width(errors: Array) -> float:
    return np.mean(errors[-1] - errors[-2])


def _source_error(outcome: Outcome) -> float | None:
    """For a uniform target, weights are a claim about the source's mix."""
    claimed = 1 / np.maximum(outcome.weights, 1e-100)
    return None if outcome.source_prior is None else total_variation(claimed / claimed.sum(), outcome.source_prior)


def _shots(name: str, fewest: int, most: float) -> Metric:
    """The balanced accuracy of the classes that had so many training rows (Liu et al., 2019)."""

    def accuracy(outcome: Outcome) -> float | None:
        if outcome.training_rows is None:
            return None
        counts = outcome.training_rows[outcome.labels]
        rows = (fewest <= counts) & (counts <= most)
        if not rows.any():
            return None
        return hits(outcome.proba[rows].argmax(axis=1), outcome.labels[rows])["balanced_accuracy"]

    return Metric(f"{name}-shot accuracy (%)", accuracy, higher_is_better=True)


METRICS = {
    "accuracy": Metric("Accuracy (%)", _measure("accuracy"), higher_is_better=True),
    "balanced_accuracy": Metric("Balanced accuracy (%)", _measure("balanced_accuracy"), higher_is_better=True),
    "many_shot": _shots("Many", 101, np.inf),
    "medium_shot": _shots("Medium", 20, 100),
    "few_shot": _shots("Few", 0, 19),
    "cross_entropy": Metric("Cross-entropy (nats)", _measure("cross_entropy"), scale=1),
    "calibration_error": Metric("Calibration error (points)", _measure("calibration_error")),
    "prior_error": Metric(
        "Total variation of shares (points)", lambda outcome: total_variation(outcome.shares, outcome.true_shares)
    ),
    "mae": Metric("Mean error of a share (points)", lambda outcome: abs(outcome.shares - outcome.true_shares).mean()),
    "weight_mse": Metric(
        "Mean squared error of weights", lambda outcome: np.mean((outcome.weights - outcome.true_weights) ** 2), 1
    ),
    "source_error": Metric("Total variation of the source's mix (points)", _source_error, needs="uniform"),
    "covered": Metric("Covered (%)", _of("share_errors", _covered), higher_is_better=True, needs="unlabelled"),
    "width": Metric("Width (points)", _of("share_errors", _width), needs="unlabelled"),
    "shift_test": Metric("Shift test fires (%)", lambda outcome: outcome.alarms.get("shift_test"), needs="unlabelled"),
    "drift_test": Metric("Drift test fires (%)", lambda outcome: outcome.alarms.get("drift_test"), needs="unlabelled"),
    "warning": Metric("Warned (%)", lambda outcome: outcome.alarms.get("warning"), needs="unlabelled"),
    "accuracy_error": Metric(
        "Error of accuracy (points)", _of("accuracy_errors", lambda errors: abs(errors[0])), needs="known"
    ),
    "accuracy_covered": Metric(
        "Accuracy covered (%)", _of("accuracy_errors", _covered), higher_is_better=True, needs="known"
    ),
    "accuracy_width": Metric("Accuracy's width (points)", _of("accuracy_errors", _width), needs="known"),
    "seconds": Metric("Seconds to train and estimate", lambda outcome: outcome.seconds, scale=1),
}
