"""What held-out rows say about a model's probabilities: the mix that they carry, and whether they are calibrated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from priorshift.adaptation.constants import BIAS_RIDGE, CALIBRATION_LEVEL, MIX_RIDGE, SLOPE_RIDGE, WORTHWHILE
from priorshift.core.arrays import Array, class_shares, cross_entropy, softmax, truncate
from priorshift.core.scaling import Scaling, fit_scaling


def _fitted_bias(proba: Array, labels: Array, usual: Array) -> tuple[Array, float]:
    """The b that minimises ``Σ CE(softmax(log p + usual + b)) + ‖b‖² / 8``, added to ``usual``, and that minimum."""
    no_slopes, logits = np.empty((0, *proba.shape)), np.log(truncate(proba))
    scaling, loss = fit_scaling(no_slopes, labels, (0, MIX_RIDGE), fixed=logits + usual)
    return usual + scaling.bias, loss


def implied_prior(proba: Array, labels: Array) -> Array:
    """The class mix behind a model's probabilities, from labelled rows of any mix.

    Where the rows say little, it leans to equal shares or to the rows' own mix, whichever fits them better.
    """
    log_mix = np.log(class_shares(labels, proba.shape[1]))
    fits = [_fitted_bias(proba, labels, usual) for usual in (log_mix, np.zeros_like(log_mix))]
    return softmax(log_mix - min(fits, key=lambda fit: fit[1])[0])


_TRANSFORMS: tuple[Callable[[Array], Array], ...] = (
    lambda proba: np.log(truncate(proba)),
    np.log,
    lambda proba: -np.log1p(-np.log(np.minimum(proba, 1))),
    np.asarray,
)


def _transforms(proba: Array, floor: float, count: int = len(_TRANSFORMS)) -> Array:
    """Rising functions of a probability. Between them they suit models whose extreme values mean much or little."""
    floored = np.maximum(proba, floor)
    return np.stack([transform(floored) for transform in _TRANSFORMS[:count]])


def _floor(proba: Array) -> float:
    return max(float(proba[proba > 0].min()) / 2, 1e-300)


@dataclass(frozen=True)
class Calibration:
    """A scaling of the transforms of each probability. A probability of zero is read as ``floor``."""

    floor: float
    scaling: Scaling

    def __call__(self, proba: Array) -> Array:
        parts, count = np.array_split(proba, 1 + proba.size // 2**20), len(self.scaling.slopes)
        return np.vstack([truncate(self.scaling(_transforms(part, self.floor, count))) for part in parts])

    @classmethod
    def temperature(cls, proba: Array, labels: Array, prior: Array, bias: bool = True, truncated: bool = False) -> Self:
        """Temperature scaling under ``prior``, from rows of any mix. A weak ridge keeps it finite."""
        to_rows, floor = np.log(class_shares(labels, len(prior)) / prior), 1e-300 if truncated else _floor(proba)
        logits = _transforms(proba, floor, 1 if truncated else 2)[-1:]
        if bias:
            scaling, _ = fit_scaling(logits + to_rows, labels, (0.5, 0.5))
            offset = scaling.bias + (scaling.slopes - 1) * to_rows
        else:
            scaling, _ = fit_scaling(logits, labels, (0.5, 0), np.empty((0, len(prior))), fixed=to_rows)
            offset = scaling.bias
        return cls(floor, Scaling(scaling.slopes if truncated else np.r_[0, scaling.slopes], offset))

    @classmethod
    def if_needed(cls, proba: Array, labels: Array, prior: Array) -> Self | None:
        """The map to calibrated probabilities under ``prior``, or None if the rows do not show that it is needed."""
        n, n_classes = proba.shape
        to_rows = np.log(class_shares(labels, n_classes) / prior)
        floor = _floor(proba)
        logits, transforms = np.log(truncate(proba)), _transforms(proba, floor)
        scaling, _ = fit_scaling(transforms, labels, (SLOPE_RIDGE, BIAS_RIDGE), usual=np.eye(len(transforms))[0])
        as_given = n * cross_entropy(softmax(logits + to_rows), labels)
        with_bias = n * cross_entropy(softmax(logits + _fitted_bias(proba, labels, to_rows)[0]), labels)
        with_all = n * cross_entropy(scaling(transforms), labels)
        pvalues = chdtrc([n_classes - 1, 2], 2 * np.maximum([as_given - with_bias, with_bias - with_all], 0))
        needed = pvalues.min() < CALIBRATION_LEVEL and with_all < (1 - WORTHWHILE) * as_given
        return cls(floor, Scaling(scaling.slopes, scaling.bias - to_rows)) if needed else None
