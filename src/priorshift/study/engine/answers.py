"""What passes from `weigh` to `score`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from priorshift.adaptation.calibration import Calibration
from priorshift.core.arrays import Array
from priorshift.core.scaling import Scaling
from priorshift.study.samples import EMPTY
from priorshift.weights.correction import reweight


def as_vector(calibration: Calibration | None) -> Array:
    return np.r_[calibration.floor, calibration.scaling.slopes, calibration.scaling.bias] if calibration else EMPTY


class Answer(NamedTuple):
    """One method on one target. An array that it does not give is empty.

    It corrects by its ``weights``, after any ``scaling`` of its own, unless it gives the corrected ``proba`` itself.
    ``bounds`` has a 95% interval for each share, and ``accuracy`` an estimate of the target's and its interval.
    ``alarms`` says which tests fired.
    """

    weights: Array = EMPTY
    shares: Array = EMPTY
    proba: Array = EMPTY
    scaling: Array = EMPTY
    bounds: Array = EMPTY
    accuracy: Array = EMPTY
    alarms: Mapping[str, bool] = {}
    converged: bool = True
    residual: float = 0.0
    seconds: float = 0.0
    method: str = ""
    model: str = ""
    calibration: str = ""
    target: int = 0
    failure: str = ""

    def corrected(self, proba: Array) -> Array:
        if len(self.proba):
            return self.proba.astype(np.float64)
        if len(self.scaling):
            [floor], slopes, bias = np.split(self.scaling, [1, -len(self.weights)])
            proba = Calibration(floor, Scaling(slopes, bias))(proba)
        return reweight(proba, self.weights)
