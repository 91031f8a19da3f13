"""Checked probabilities and priors, the weights for a known prior (Eq. 3), and the correction (Eq. 2)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from priorshift._utils.pairing import check_named_alike
from priorshift.core.arrays import Array

ROUNDING = 1e-3  # how far past 0 or 1 a probability may be, which is one step of half precision


class PriorShiftWarning(UserWarning):
    """The data do not determine the correction, or contradict the assumption behind it."""

    __module__ = "priorshift.weights"  # the name that pickles use


@dataclass(frozen=True)
class Estimate:
    """The two class mixes, and how the estimator fared.

    Attributes
    ----------
    source_prior, target_prior, weights : arrays (K,)
    converged, n_iter : bool and int
        Whether the estimator's optimality conditions hold, and after how many iterations.
    residual : float
        How far its defining equation is from holding, which need not be zero at an optimum with absent classes.
    """

    __module__ = "priorshift.weights"

    source_prior: Array
    target_prior: Array
    converged: bool = True
    n_iter: int = 0
    residual: float = 0.0

    @property
    def weights(self) -> Array:
        """``w = q / p``, so that ``Σ w p = 1``."""
        return self.target_prior / self.source_prior


def long_tailed(source_prior: ArrayLike) -> Estimate:
    """Eq. 3: ``w = 1 / (K p)``, for a uniform target."""
    prior = as_prior(source_prior)
    return Estimate(prior, np.full(len(prior), 1 / len(prior)))


def reweight(proba: ArrayLike, w: ArrayLike) -> Array:
    """Eq. 2: ``q(y|x) ∝ w_y p(y|x)``. A row with all its mass on classes of weight 0 stays as it is."""
    check_named_alike("proba", proba, w=w)
    ratio = np.asarray(w, dtype=np.float64)
    if ratio.ndim != 1 or not (np.isfinite(ratio).all() and (ratio >= 0).all() and ratio.any()):
        raise ValueError("w must hold one finite weight a class, none negative and at least one positive.")
    source = as_proba(proba, "proba", len(ratio))
    weighted = source * (ratio / ratio.max())
    totals = weighted.sum(axis=1, keepdims=True)
    return np.divide(weighted, totals, out=source, where=totals > 0)


def sum_tolerance(proba: Array) -> float:
    """How far from 1 a row's sum may be: room for rounded probabilities, and none for scores or percentages."""
    head = proba[:1000]
    decimals = next((d for d in (1, 2, 3) if np.allclose(head, head.round(d), rtol=0, atol=1e-7)), 4)
    return float(np.clip(0.51 * proba.shape[1] * 10.0**-decimals, 0.02, 0.45))


def as_proba(values: ArrayLike, name: str, n_classes: int | None = None) -> Array:
    """Rows of probabilities, rescaled to sum to exactly 1."""
    proba = np.asarray(values, dtype=np.float64)
    if proba.ndim != 2 or not len(proba) or proba.shape[1] < 2:
        raise ValueError(f"{name} has shape {proba.shape}. Give one row a sample and one column a class.")
    if n_classes not in (None, proba.shape[1]):
        raise ValueError(f"{name} has {proba.shape[1]} columns for {n_classes} classes. Give one a class.")
    totals = proba.sum(axis=1)
    errors = np.abs(totals - 1)
    least = proba.min(axis=1)
    valid = (errors <= (1e-4 if errors.max() <= 1e-4 else sum_tolerance(proba))) & (least >= -ROUNDING)
    if not valid.all():
        raise ValueError(
            f"Row {valid.argmin()} of {name} is not probabilities: entries must be finite, not negative, and "
            "sum to 1. Pass the output of predict_proba, or the softmax of logits; `adapt` also takes logits=True."
        )
    return proba / totals[:, None] if least.min() >= 0 else as_proba(proba.clip(0), name)


def as_prior(values: ArrayLike, name: str = "source_prior") -> Array:
    """Positive shares that sum to 1, from shares or counts."""
    prior = np.asarray(values, dtype=np.float64)
    if prior.ndim != 1 or len(prior) < 2:
        raise ValueError(f"{name} has shape {prior.shape}. Give one share or count for each of the classes.")
    valid = np.isfinite(prior) & (prior > 0)
    if not valid.all():
        raise ValueError(
            f"{name} is {prior[valid.argmin()]} for class {valid.argmin()}. Every class needs a positive "
            "share, because its weight divides by it; drop a class that the source lacks."
        )
    return prior / prior.sum()


def as_labels(values: ArrayLike, name: str, proba: Array) -> Array:
    """One column index for each row of ``proba``, with every class present."""
    labels = np.asarray(values)
    n_classes = proba.shape[1]
    if labels.shape != (len(proba),) or not np.isin(labels, np.arange(n_classes)).all():
        raise ValueError(f"{name} must hold a column index, 0 to {n_classes - 1}, for each of {len(proba)} rows.")
    labels = labels.astype(np.intp)
    if missing := np.setdiff1d(np.arange(n_classes), labels).tolist():
        raise ValueError(f"{name} has no row of class {missing[0]}. Add at least one row of every class.")
    return labels
