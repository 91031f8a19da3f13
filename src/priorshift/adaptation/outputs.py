"""What a model returns for some rows, read as probabilities or as logits."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from priorshift.adaptation.constants import ZERO
from priorshift.core.arrays import Array, softmax

Kind = Literal["probabilities", "labels", "scores"]


@dataclass(frozen=True)
class Outputs:
    """A column a class. Predicted labels are probabilities of 1 and 0, and scores are logits on any scale."""

    values: Array
    kind: Kind = "probabilities"

    @classmethod
    def of(cls, values: Array, logits: bool = False) -> Self:
        if logits:
            return cls(values, "scores")
        return cls(values, "labels" if ((values == 0) | (values == 1)).all() else "probabilities")

    def __getitem__(self, rows: Array) -> Self:
        return replace(self, values=self.values[rows].astype(np.float64, copy=False))

    @property
    def proba(self) -> Array:
        return softmax(self.values) if self.kind == "scores" else self.values

    def logits(self, depth: float = np.inf) -> Array:
        """Finite, and at most ``depth`` below the row's largest. A probability of 0 stays the least of its row."""
        with np.errstate(divide="ignore"):
            logits = self.values if self.kind == "scores" else np.log(self.values)
        logits = logits - logits.max(axis=1, keepdims=True)
        if (zero := np.isneginf(logits)).any():
            least = np.where(zero, 0, logits).min(axis=1, keepdims=True)
            logits = np.where(zero, np.minimum(least - np.log(2), np.log(ZERO)), logits)
        return logits.clip(-depth)

    def depth(self) -> float:
        """For a fit, so that a few wild logits cannot set the scale of all.

        The classes below it have less probability together than a 0 is taken for, and are ten median margins behind.
        """
        margins = -np.partition(self.logits(), -2, axis=1)[:, -2]
        return float(max(np.log((self.values.shape[1] - 1) / ZERO), 10 * np.median(margins)))


def units(logits: Array) -> tuple[Array, float]:
    """Each class's mean logit, and the standard deviation around those, which allows for the error of the means."""
    logits = logits - logits.mean(axis=1, keepdims=True)
    centre = logits.mean(axis=0)
    return centre, float(np.sqrt((logits - centre).var() + logits.var() / min(len(logits), 1000))) or 1.0
