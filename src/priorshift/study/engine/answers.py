"""What passes from `weigh` to `score`."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from priorshift.adaptation.calibration import Calibration
from priorshift.adaptation.evidence import Result
from priorshift.core.arrays import Array
from priorshift.core.scaling import Scaling
from priorshift.study.samples import EMPTY
from priorshift.weights.correction import reweight


class Answer(NamedTuple):
    """One method on one target. Its ``place`` is the model, the calibration and the target's number.

    It corrects by its ``weights``, after any ``scaling`` of its own, unless it gives the corrected ``proba`` itself.
    ``bounds`` has a 95% interval for each share, and ``accuracy`` an estimate of the target's and its interval.
    ``alarms`` says which tests fired. An array that it does not give is empty.
    """

    method: str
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
    place: Sequence[Any] = ()
    failure: str = ""

    @classmethod
    def of(cls, method: str, result: Result, **others: Any) -> Self:
        others |= {"converged": result.estimate.converged, "residual": result.estimate.residual}
        if calibration := result.calibration:
            others["scaling"] = np.r_[calibration.floor, calibration.scaling.slopes, calibration.scaling.bias]
        given = {name: value for name, value in others.items() if value is not None}
        return cls(method, result.estimate.weights, result.shares, **given)

    def corrected(self, proba: Array) -> Array:
        if len(self.proba):
            return self.proba.astype(float)
        if len(self.scaling):
            [floor], slopes, bias = np.split(self.scaling, [1, -len(self.weights)])
            proba = Calibration(floor, Scaling(slopes, bias))(proba)
        return reweight(proba, self.weights)
