"""One method's outcome on one target, and what is measured of it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from priorshift.core.arrays import TRUNCATION, Array
from priorshift.core.measures import measures, total_variation


class Metric(NamedTuple):
    """A table shows it times ``scale``."""

    title: str
    higher_is_better: bool = False
    scale: float = 1.0


METRICS = {
    "accuracy": Metric("Accuracy (%)", True, 100),
    "balanced_accuracy": Metric("Balanced accuracy (%)", True, 100),
    "cross_entropy": Metric("Cross-entropy (nats)"),
    "calibration_error": Metric("Calibration error (points)", scale=100),
    "prior_error": Metric("Total variation of shares (points)", scale=100),
    "mae": Metric("Mean absolute error of shares (points)", scale=100),
    "weight_mse": Metric("Mean squared error of weights"),
}


@dataclass(frozen=True)
class Outcome:
    """``proba`` is corrected, and ``labels`` index its columns. The true shares are of the rows that the method saw."""

    labels: Array
    proba: Array
    shares: Array
    true_shares: Array
    weights: Array
    true_weights: Array

    def of_predictions(self, truncation: float = TRUNCATION) -> dict[str, float]:
        return measures(self.proba, self.labels, truncation)

    def of_shares(self) -> dict[str, float]:
        return {
            "prior_error": total_variation(self.shares, self.true_shares),
            "mae": float(np.abs(self.shares - self.true_shares).mean()),
            "weight_mse": float(np.square(self.weights - self.true_weights).mean()),
        }
