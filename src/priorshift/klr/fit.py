"""One certified fit: solve in the cheapest precision that can do, then measure the gap in float64."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from priorshift._utils.parallel import threads
from priorshift.core.arrays import Array
from priorshift.klr.objective import Objective
from priorshift.klr.solver import Progress, Solver
from priorshift.klr.spaces import KernelBasis

# So few rows are solved to the last digits at no cost, and then weights and repeated rows give one model exactly.
TINY, _POLISH = 64, 40


@dataclass(frozen=True)
class Fit:
    """``f(x) = k(x, centres) @ dual_coef``, with one column for two classes."""

    centres: Array
    dual_coef: Array
    objective: float
    gap: float
    n_iter: int


def softmax_C(C: float, n_classes: int) -> float:
    """Two classes use one function f. A softmax of -f/2 and f/2 at half the C is that same problem."""
    return C / 2 if n_classes == 2 else C


def precision(C: float, scale: float, tol: float) -> np.dtype:
    """Float32 where its rounding of the kernel, which C magnifies, should stay below ``tol``."""
    return np.dtype(np.float32 if tol >= 1e-5 and C * scale <= 2e7 * tol else np.float64)


@threads()
def fit(
    basis: KernelBasis,
    labels: Array,
    C: float,
    gamma: float,
    tol: float,
    max_iter: int,
    watch: Callable[[Progress], object] | None = None,
    weights: Array | None = None,
) -> Fit:
    """Fit labels 0 to K - 1 until the true relative gap is at most ``tol``, or ``max_iter`` is spent."""
    n_classes = int(labels.max()) + 1
    C = softmax_C(C, n_classes)
    space, objective = basis.space(gamma), Objective(labels, n_classes, None if weights is None else weights[None])
    point, n_iter, tiny = None, 0, len(labels) <= TINY
    # The second round runs only if rounding fooled the first; it starts from the recomputed scores.
    for dtype in (
        precision(C * (1 if weights is None else weights.max()), space.scale, 0 if tiny else tol),
        np.dtype(np.float64),
    ):
        solver = Solver(space.gram(dtype, n_classes), objective, point, C if point else 0.0)
        n_iter += solver.solve(C, 0.9 * tol, max_iter - n_iter, watch).n_iter
        if tiny:
            n_iter += solver.solve(C, 1e-22, min(_POLISH, max_iter - n_iter)).n_iter
        coef = solver.point.coef.astype(np.float64)
        del solver
        point, gap = space.audit(objective, coef, C)
        value = objective.value(point, C)
        gap = abs(gap / value) if value > 0 else np.inf
        if gap <= tol or n_iter >= max_iter:
            break
    dual_coef = space.dual_coef(coef[0])
    dual_coef = np.diff(dual_coef, axis=1) if n_classes == 2 else np.ascontiguousarray(dual_coef)
    return Fit(space.kernel.centres, dual_coef, value, gap, n_iter)
