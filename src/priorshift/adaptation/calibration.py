"""What held-out rows say about a model's probabilities: the mix that they carry, and whether they are calibrated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from priorshift.adaptation.constants import CALIBRATION_LEVEL, RIDGE, WORTHWHILE, ZERO
from priorshift.adaptation.outputs import Outputs, units
from priorshift.core.arrays import TRUNCATION, Array, class_shares, cross_entropy, softmax, truncate
from priorshift.core.scaling import Scaling, fit_scaling


def fitted_bias(proba: Array, labels: Array, usual: Array) -> tuple[Array, float]:
    """The b that minimises ``Σ CE(softmax(log p + usual + b)) + ‖b‖² / 8``, added to ``usual``, and that minimum."""
    no_slopes = np.empty((0, *proba.shape))
    logits = np.log(truncate(proba))
    scaling, loss = fit_scaling(no_slopes, labels, (0, RIDGE), fixed=logits + usual)
    return usual + scaling.bias, loss


def implied_prior(proba: Array, labels: Array) -> Array:
    """The class mix behind a model's probabilities, from labelled rows of any mix.

    Where the rows say little, it leans to equal shares or to the rows' own mix, whichever fits them better.
    """
    log_mix = np.log(class_shares(labels, proba.shape[1]))
    fits = [fitted_bias(proba, labels, usual) for usual in (log_mix, np.zeros_like(log_mix))]
    return softmax(log_mix - min(fits, key=lambda fit: fit[1])[0])


_TRANSFORMS: tuple[Callable[[Array], Array], ...] = (
    lambda proba: np.log(truncate(proba)),
    np.log,
    lambda proba: -np.log1p(-np.log(np.minimum(proba, 1))),  # only models stored by 0.2 and 0.3 have the last two
    np.asarray,
)


def transforms(proba: Array, floor: float, count: int) -> Array:
    """Rising functions of a probability."""
    return np.stack([transform(np.maximum(proba, floor)) for transform in _TRANSFORMS[:count]])


def floor_of(proba: Array) -> float:
    return max(float(proba[proba > 0].min()) / 2, 1e-300)


def finite_log(proba: Array) -> Array:
    return np.log(np.maximum(proba, floor_of(proba)))


@dataclass(frozen=True)
class Calibration:
    """A scaling of the transforms of each probability. A probability of zero is read as ``floor``."""

    floor: float
    scaling: Scaling

    def __call__(self, proba: Array) -> Array:
        parts = np.array_split(proba, 1 + proba.size // 2**20)
        count = len(self.scaling.slopes)
        return np.vstack([truncate(self.scaling(transforms(part, self.floor, count))) for part in parts])

    @classmethod
    def temperature(cls, proba: Array, labels: Array, prior: Array, bias: bool = True) -> Self:
        """Temperature scaling under ``prior``, from rows of any mix: by plain maximum likelihood, as published."""
        to_rows = np.log(class_shares(labels, len(prior)) / prior)
        logits = finite_log(proba)
        biases = np.eye(len(prior))[: len(prior) * bias]
        scaling, _ = fit_scaling(logits[None], labels, (0, 0), biases, fixed=to_rows)
        return cls(floor_of(proba), Scaling(np.r_[0, scaling.slopes], scaling.bias))

    @classmethod
    def if_needed(cls, outputs: Outputs, labels: Array, prior: Array | None) -> tuple[Self | None, Array]:
        """A scale and a bias, unless the rows do not show the need, and the ``prior`` under which they calibrate.

        Where none is given, it is the mix that the outputs carry once their scale is right.
        """
        logits = outputs.logits(outputs.depth())
        n = len(labels)
        mix = class_shares(labels, logits.shape[1])
        centre, spread = units(logits)  # so that the ridge is weak on any scale, and with any bias
        found, _ = fit_scaling((logits - centre)[None] / spread, labels, (RIDGE / 2, RIDGE / 2))
        scale = found.slopes / spread
        bias = found.bias - scale * centre

        def loss(scale: Array | float, bias: Array) -> float:
            return n * cross_entropy(softmax(scale * logits + bias), labels)

        def matters(before: float, after: float, freedom: int) -> bool:
            return bool(chdtrc(freedom, 2 * max(before - after, 0)) < CALIBRATION_LEVEL)

        with_all = loss(scale, bias)
        with_bias = loss(1, fitted_bias(softmax(logits), labels, bias)[0])
        rescaled = matters(with_bias, with_all, 1)
        if prior is None:
            implied = implied_prior(softmax(scale * logits) if rescaled else outputs.proba, labels)
            prior = softmax(np.log(implied.clip(100 * TRUNCATION)))  # or that floor would dominate
        as_given = loss(1, np.log(mix / prior))
        needed = (rescaled or matters(as_given, with_bias, len(mix) - 1)) and with_all < (1 - WORTHWHILE) * as_given
        scaling = Scaling(np.r_[0, scale], bias + np.log(prior / mix))
        return cls(min(floor_of(outputs.proba), ZERO), scaling) if needed else None, prior
