"""The fit on features Φ, as of landmarks: a weight for each feature, so that the scores are ``W Φᵀ``.

An iteration costs two products with Φ. Each class's Hessian, ``Φᵀ diag(p (1 - p)) Φ + I / C``, comes from a weighted
sample that grows with the rows, so the number of iterations does not. A large sample gives that matrix itself. A small
one, as with hundreds of classes, serves as in the exact fit.
"""

from functools import partial

import numpy as np
from scipy.linalg import cho_solve

from priorshift._utils.parallel import for_blocks
from priorshift.core.arrays import Array
from priorshift.klr.objective import Objective, Point, dot
from priorshift.klr.preconditioner import Preconditioner, cholesky, threshold
from priorshift.klr.products import sparse_times, times, times_transposed
from priorshift.klr.solver import PATIENCE, SAMPLE_CELLS, Solver, Vector

_DAMPING = 1.5  # of the penalty's raise for the rows that a sample lacks
_BUILD_COST = 2  # of the Hessians, in iterations
_SOFTMAX_COST, _FEWEST_FUNCTIONS = 700, 12  # in features; a product with fewer functions waits on memory
_STALE = 0.4  # the relative change of the curvatures after which the Hessians are built again
_FIRST_ROWS = 100  # of each class, that weigh as much as the penalty where the path of C starts
_LARGE = 1.25  # rows of a sample, for each feature
_PROBES = 32  # rows of a sample that show its novelty


def _block(features: Array, rows: Array) -> Array:
    sample = features[rows]
    return sample @ sample.T


class SampledHessians:
    """For each function, the factor of ``Sᵀ S + ridge I``, where S is its sampled rows of features, weighted."""

    def __init__(self, features: Array, draws: Array, scale: float) -> None:
        self.features = features
        self.draws = draws
        self.scale = scale
        self._novelty = scale / 2
        self._factors: dict[int, tuple[Array, bool]] = {}

    def update(self, weights: Array, C: float, sample_size: int) -> None:
        """Rows are sampled, and the penalty is raised for those that are not, as in ``Preconditioner``."""
        tau = threshold(weights, sample_size, C, self.scale)
        ridge = 1 / C + _DAMPING * tau * self._novelty
        novelties = {}

        def fill(part: slice) -> None:
            k = part.start
            rows = np.flatnonzero(weights[k] > tau * self.draws[k])
            sample = self.features[rows]
            kept_weights = np.maximum(weights[k, rows], tau)
            sample *= np.sqrt(kept_weights)[:, None]
            square = sample.T @ sample
            self._factors[k] = cholesky(square.copy, ridge, float(square.diagonal().max())), True
            probes = sample[:: 1 + len(rows) // _PROBES]
            leverage = np.vecdot(probes, self._solve(k, probes.T).T).clip(max=0.999)
            novelties[k] = ridge * leverage / (1 - leverage) / kept_weights[:: 1 + len(rows) // _PROBES]

        for_blocks(fill, len(weights), 1)
        if len(found := np.concatenate(list(novelties.values()))):
            self._novelty = max(float(np.median(found)), 0.0)

    def _solve(self, k: int, right: Array) -> Array:
        return cho_solve(self._factors[k], right, check_finite=False)

    def solve(self, residual: Array) -> Array:
        return np.array([self._solve(k, right) for k, right in enumerate(residual)])


class PrimalSolver(Solver):
    """``start`` is weights and their scores, from a fit at this ``C``."""

    MEMORY = 20

    def __init__(
        self, features: Array, objective: Objective, start: tuple[Array, Array] | None = None, C: float = 0.0
    ) -> None:
        self.features, self.objective = features, objective
        folds, classes, rows = objective.shape
        self._scale = float(np.vecdot(features[:1000], features[:1000]).mean()) or 1.0
        origin = (np.zeros((folds, classes, size), features.dtype) for size in (features.shape[1], rows))
        first_C = min(1, _FIRST_ROWS * classes / rows) / self._scale
        super().__init__(objective, self.at(*(start or origin)), C or first_C)
        self._small = Preconditioner(partial(_block, features), self._scale, features.dtype, (folds * classes, rows))
        self._large = SampledHessians(features, self._small.draws, self._scale)
        self._built = np.zeros(1), 0.0, 0  # the curvatures, C and sample size at the last update
        self._known: tuple[Point, Array] | None = None  # the cross-entropy's part of the residual there

    def at(self, coef: Array, scores: Array) -> Point:
        return self.objective.at(coef, scores, dot(coef, coef))

    def _residual(self) -> Vector:
        if not (self._known and self._known[0] is self.point):
            self._known = self.point, times(self.point.errors, self.features)
        residual = self._known[1] - self.point.coef / self.C
        return Vector(residual, residual)

    def _sample_size(self, n_iter: int) -> int:
        """For each function. A slow fit earns a larger one, as far as the factors' memory allows."""
        folds, classes, rows = self.objective.shape
        width = self.features.shape[1]
        iteration = 4 * rows * (width + _SOFTMAX_COST) * max(1, _FEWEST_FUNCTIONS / (folds * classes))
        cells = _BUILD_COST * iteration / width
        growth = 2 ** min(n_iter // PATIENCE, 3)
        large = min(cells / width, 8 * width + 500) * growth
        most = (SAMPLE_CELLS / (folds * classes)) ** 0.5
        if width <= most and large > _LARGE * width:
            return int(large)
        return int(min(max(cells**0.5 / 2, 64) * growth, _LARGE * width, most))

    @property
    def _is_large(self) -> bool:
        return self._built[2] > _LARGE * self.features.shape[1]

    def _prepare(self, residual: Vector, n_iter: int, afresh: bool) -> None:
        # Until the steps settle, a row with a large error may still be far from fitted.
        weights = self.objective.curvatures(self.point, self.point.errors if afresh else None)
        size = self._sample_size(n_iter)
        old, C, old_size = self._built
        if (C, old_size) == (self.C, size) and np.abs(weights - old).sum() < _STALE * weights.sum():
            return
        self._built = weights, self.C, size
        if self._is_large:
            self._large.update(weights, self.C, size)
        else:
            self._small.update(weights, self.objective.couplings(self.point), self.C, size)

    def _small_step(self, residual: Array) -> Array:
        sample = self._small
        scores = np.empty(len(self._small.cells), residual.dtype)

        def fill(functions: slice) -> None:
            for k in range(functions.start, functions.stop):
                part = slice(*sample.starts[k : k + 2])
                scores[part] = self.features[sample.rows[part]] @ residual[k]

        for_blocks(fill, len(residual), 8)
        return sample.C * (residual - sparse_times(sample.absorbed(scores), self.features))

    def _newton(self, residual: Vector) -> Vector:
        solve = self._large.solve if self._is_large else self._small_step
        step = solve(residual.coef.reshape(-1, self.features.shape[1])).reshape(residual.coef.shape)
        step -= step.mean(axis=1, keepdims=True)  # a shift common to all classes only adds to the norm
        return Vector(step, step.copy())

    def _scores(self, step: Vector) -> Array:
        return times_transposed(step.coef, self.features)
