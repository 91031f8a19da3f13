"""Fit a few numbers on top of held-out scores, so that they become calibrated probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from priorshift.core.arrays import Array, softmax


@dataclass(frozen=True)
class Scaling:
    """``softmax(Σ_m slopes[m] × scores[m] + bias)``. With one slope this is bias-corrected temperature scaling."""

    slopes: Array
    bias: Array

    def __call__(self, scores: Array) -> Array:
        return softmax(np.tensordot(self.slopes, scores, 1) + self.bias)


def fit_scaling(
    scores: Array,
    labels: Array,
    ridges: tuple[float, float],
    directions: Array | None = None,
    usual: Array | None = None,
    fixed: Array | float = 0.0,
) -> tuple[Scaling, float]:
    """The likeliest scaling of (any, rows, classes) ``scores`` on top of ``fixed`` ones, and its penalised loss.

    The bias is free, or in the span of the rows of ``directions``. The two ridges pull the slopes towards ``usual``
    (the plain mean) and the bias towards zero, which matters when rows are few or all classified correctly.
    """
    m = len(scores)
    true = (np.arange(len(labels)), labels)
    directions = np.eye(scores.shape[2]) if directions is None else directions
    start = np.r_[np.ones(m) / m if usual is None else usual, np.zeros(len(directions))]
    ridge = np.repeat(ridges, [m, len(directions)])

    def loss(x: Array) -> tuple[float, Array]:
        log_proba = log_softmax(np.tensordot(x[:m], scores, 1) + x[m:] @ directions + fixed, axis=1)
        errors = np.exp(log_proba)
        errors[true] -= 1
        gradient = np.r_[np.tensordot(scores, errors), directions @ errors.sum(axis=0)]
        return ridge @ (x - start) ** 2 - log_proba[true].sum(), gradient + 2 * ridge * (x - start)

    bounds = [(0, None)] * m + [(None, None)] * len(directions)
    found = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-13})
    return Scaling(found.x[:m], found.x[m:] @ directions), float(found.fun)
