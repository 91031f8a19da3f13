"""One certified fit: solve in the cheapest precision that can do, then measure the gap in float64."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from priorshift._utils.parallel import threads
from priorshift.core.arrays import Array
from priorshift.klr.objective import Objective
from priorshift.klr.solver import Progress
from priorshift.klr.spaces import KernelBasis, LinearSpace

# So few rows are solved to the last digits at no cost, and then weights and repeated rows give one model exactly.
TINY, _POLISH = 64, 40
_FLOAT32_ITER = 200


@dataclass(frozen=True)
class Fit:
    """``f(x) = k(x, centres) @ dual_coef``, with one column for two classes.

    ``dual_coef`` is float32 where that was enough for the fit, and then it is enough to predict.
    """

    centres: Array
    dual_coef: Array
    objective: float
    gap: float
    n_iter: int

    def shortfall(self, tol: float) -> str | None:
        """What to warn of if the fit did not converge."""
        stopped = f"The fit stopped after {self.n_iter} iterations with a duality gap of {self.gap:.1e}"
        remedy = "Scale the features, lower C, or raise max_iter or tol."
        return None if self.gap <= tol else f"{stopped}, above tol={tol:g}. {remedy}"


def softmax_C(C: float, n_classes: int) -> float:
    """Two classes use one function f. A softmax of -f/2 and f/2 at half the C is that same problem."""
    return C / 2 if n_classes == 2 else C


def float32_limit(scale: float, tol: float) -> float:
    """The largest coefficient at which float32's rounding of the kernel should stay below ``tol``.

    A coefficient is C times a row's residual, so it is at most C, and far less where the classes are well apart.
    """
    return 2e7 * tol / scale if tol >= 1e-5 else 0.0


def _centred(functions: Array) -> Array:
    """Without what rounding has added to all classes alike."""
    return functions - functions.mean(axis=1, keepdims=True)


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
    offsets: Array | None = None,
) -> Fit:
    """Fit labels 0 to K - 1 until the true relative gap is at most ``tol``, or ``max_iter`` is spent."""
    n_classes = int(labels.max()) + 1
    C = softmax_C(C, n_classes)
    space = basis.space(gamma)
    objective = Objective(labels, n_classes, None if weights is None else weights[None], offsets)
    start = None
    reached = 0.0
    n_iter = 0
    tiny = len(labels) <= TINY
    limit = 0.0 if tiny else float32_limit(space.scale, tol)
    # The second round runs only if rounding stopped or fooled the first; it starts from the recomputed scores.
    for dtype in (np.float32 if limit else np.float64, np.float64):
        solver = space.Solver(space.matrix(np.dtype(dtype), n_classes), objective, start, reached)
        most = min(max_iter, _FLOAT32_ITER) if dtype is np.float32 else max_iter - n_iter
        largest = limit if dtype is np.float32 and basis.dense else np.inf
        n_iter += solver.solve(C, 0.9 * tol, most, watch, largest=largest).n_iter
        if tiny:
            n_iter += solver.solve(C, 1e-22, min(_POLISH, max_iter - n_iter)).n_iter
        coef = solver.point.coef.astype(np.float64)
        reached = solver.C
        del solver
        point, gap = space.audit(objective, coef, C)
        value = point.value(C)
        gap = abs(gap / value) if value > 0 else np.inf
        if gap <= tol or n_iter >= max_iter:
            break
        start = _centred(point.coef), _centred(point.scores)
    dual_coef = space.dual_coef(coef)
    if isinstance(space, LinearSpace):  # many coefficients give one function, so take the nearest to the dual's
        dual_coef += space.without_effect(C * point.errors[0].T)
    dual_coef = np.ascontiguousarray(dual_coef, dtype if basis.dense and n_classes > 2 else np.float64)
    return Fit(space.kernel.centres, np.diff(dual_coef, axis=1) if n_classes == 2 else dual_coef, value, gap, n_iter)
