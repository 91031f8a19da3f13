"""Newton's method over ``q ≥ 0``, for the small dense problems of the share estimators."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls

from priorshift._utils.errors import warn
from priorshift.core.arrays import Array
from priorshift.weights.correction import PriorShiftWarning

TOL = 1e-9
MAX_ITER = 200

Hessians = Callable[[Array], Sequence[Array]]  # candidates for the block of some columns, the best first


def _step(q: Array, gradient: Array, hessians: Hessians) -> Array:
    """Minimise the quadratic model over ``q ≥ 0``, with the first of ``hessians`` that is positive definite."""
    step = np.zeros_like(q)
    free = (q > 0) | (gradient < 0)
    for hessian in hessians(free):
        scale = np.sqrt(np.abs(hessian.diagonal())) + 1e-12
        # The ridge keeps q where it is along flat directions, such as trading two identical classes.
        model = hessian / np.outer(scale, scale) + 1e-10 * np.eye(len(scale))
        try:
            root = cholesky(model)
        except np.linalg.LinAlgError:
            continue
        target = root @ (scale * q[free]) - solve_triangular(root, gradient[free] / scale, trans="T")
        step[free] = nnls(root, target, maxiter=30 * len(scale))[0] / scale - q[free]
        break
    return step


def minimise(
    value: Callable[[Array], float], derivatives: Callable[[Array], tuple[Array, Hessians]], q: Array
) -> tuple[Array, bool, int]:
    """The minimiser from ``q``, whether its optimality conditions hold, and the iterations spent."""
    for n_iter in range(MAX_ITER):
        gradient, hessians = derivatives(q)
        if np.abs(np.minimum(q, gradient)).max() <= TOL:
            return np.where(gradient > q + TOL, 0.0, q), True, n_iter
        step = _step(q, gradient, hessians)
        start = value(q)
        rounding = 1e-14 * (1 + abs(start))
        for length in 0.5 ** np.arange(50):
            trial = np.maximum(q + length * step, 0)
            if value(trial) <= start + 1e-2 * length * (gradient @ step) + rounding:
                q = trial
                break
        else:
            break
    remedy = "Check that the probabilities are calibrated."
    warn(f"The estimate of the class shares did not converge. {remedy}", PriorShiftWarning)
    return q, False, n_iter + 1
