"""Sampled Newton steps, corrected by L-BFGS, along a rising path of C.

Every vector travels with its product with K, so an iteration costs one dense product and one sparse one, and the
line search costs none.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from priorshift.core.arrays import Array
from priorshift.klr.gram import Gram
from priorshift.klr.objective import Objective, Point, dot
from priorshift.klr.preconditioner import Preconditioner

MEMORY = 3  # L-BFGS pairs
C_GROWTH = 10  # per iteration, on the way to the C asked for
PATIENCE = 14  # iterations between doublings of the sample
_LONGEST = 1e4
SAMPLE_CELLS = 2**26  # bound on the cells of all the preconditioner's factors


class Pair(NamedTuple):
    """A past step s and its scores, the change y in the gradient and its image, and ``⟨s, y K⟩``."""

    s: Array
    sK: Array
    y: Array
    y_image: Array
    curvature: float


@dataclass(frozen=True)
class Progress:
    """The objective and the duality gap relative to it, after ``n_iter`` iterations."""

    n_iter: int
    objective: float
    gap: float


class Solver:
    """Holds a point, and the C it was last moved at, so that ``solve`` at a larger C starts warm."""

    def __init__(self, gram: Gram, objective: Objective, start: Point | None = None, C: float = 0.0) -> None:
        self.gram, self.objective = gram, objective
        self.point = start or objective.origin(gram.dtype)
        self.C = C or 1 / gram.scale
        folds, classes, rows = objective.shape
        self._precondition = Preconditioner(gram, (folds * classes, rows))
        self._known: tuple[Point, float, Array] | None = None  # a point, a C, and the image of their residual
        if start is None:
            self._known = self.point, self.C, self._first_image()

    def _first_image(self) -> Array:
        """At the origin the residual is the one-hot labels less their mean, so a sparse product will do."""
        (folds, classes, rows), train = self.objective.shape, self.objective.train
        fold, row = np.nonzero(train)
        cells = fold * classes + self.objective.labels[row], row
        one_hot = csr_array((train[fold, row], cells), (folds * classes, rows), self.gram.dtype)
        image = self.gram.sparse_image(one_hot).reshape(folds, classes, -1)
        return (image - image.mean(axis=1, keepdims=True)).reshape(folds * classes, -1)

    def solve(
        self,
        goal: float,
        tol: float,
        max_iter: int,
        watch: Callable[[Progress], object] | None = None,
        min_iter: int = 0,
        largest: float = np.inf,
    ) -> Progress:
        """Iterate until the relative gap at ``C = goal`` is at most ``tol``, or no step helps.

        It also stops once a coefficient is beyond ``largest``.
        """
        memory: deque[Pair] = deque(maxlen=MEMORY)
        last = None
        for n_iter in range(max_iter + 1):
            C = self.C = min(goal, self.C * C_GROWTH)
            R = self.objective.residual(self.point, C)
            flat = R.reshape(-1, R.shape[2])
            image = self._image(flat)
            value = self.objective.value(self.point, goal)
            gap = C * self.gram.squared_norm(flat, image) / (2 * value) if goal == C and value > 0 else np.inf
            progress = Progress(n_iter, value, gap)
            if watch:
                watch(progress)
            if (gap <= tol and n_iter >= min_iter) or n_iter == max_iter:
                break
            if largest < np.inf and np.abs(self.point.coef).max() > largest:
                break
            if last:
                s, sK, old_R, old_image = last
                y = old_R - R
                if (curvature := dot(sK, y)) > 0:
                    memory.append(Pair(s, sK, y, old_image - image, curvature))
            if not memory or n_iter % 2 == 0:
                proba = (
                    self.point.proba * np.sqrt(self.objective.inverse) if self.objective.weighted else self.point.proba
                )
                self._precondition.update(self._weights(R), proba, C, self._sample_size(n_iter))
            D, DK = self._direction(R, image, memory)
            if length := self._move(D, DK, slope=-dot(R, DK)):
                last = (length * D, length * DK, R, image) if goal == C else None
            elif memory or goal > C:
                memory.clear()
                last = None
            else:
                break
        return progress

    def _image(self, residual: Array) -> Array:
        """If only C has changed, the residual has changed by a multiple of A, whose image is cheap."""
        if self._known and self._known[0] is self.point:
            coef, scores = (array.reshape(residual.shape) for array in (self.point.coef, self.point.scores))
            image = self._known[2] + (1 / self._known[1] - 1 / self.C) * self.gram.known_image(coef, scores)
        else:
            image = self.gram.image(residual)
        self._known = self.point, self.C, image
        return image

    def _weights(self, residual: Array) -> Array:
        """``p (1 - p)``, raised where the true class is far from fitted.

        A badly missed row has almost no curvature, so Newton's step would overshoot it by far. The raise
        vanishes at the optimum.
        """
        objective, point = self.objective, self.point
        shares = point.proba * objective.inverse
        weights = point.proba * np.maximum(1 - shares, 0)
        unfitted = np.minimum((residual * objective.inverse)[objective.true] ** 2, 1)
        weights[objective.true] = shares[objective.true] * point.missed + objective.train * unfitted / 2
        return weights.reshape(-1, weights.shape[2])

    def _sample_size(self, n_iter: int) -> int:
        """Start where factoring costs less than a product with K; a slow fit earns a larger sample.

        With few functions that product waits on memory, and so costs more for each.
        """
        folds, classes, rows = self.objective.shape
        size = max(64, min(3, 1.5 + 40 / (folds * classes)) * rows**0.5) * 2 ** min(n_iter // PATIENCE, 3)
        return int(min(size, (SAMPLE_CELLS / (folds * classes)) ** 0.5))

    def _direction(self, R: Array, image: Array, memory: Sequence[Pair]) -> tuple[Array, Array]:
        """L-BFGS's two loops, in the kernel's inner product, around the sampled Newton step."""
        shares = []
        for pair in reversed(memory):
            shares.append(dot(pair.sK, R) / pair.curvature)
            R, image = R - shares[-1] * pair.y, image - shares[-1] * pair.y_image
        D, DK = self._precondition(R, image)
        for pair in memory:
            share = shares.pop() - dot(pair.y, DK) / pair.curvature
            D += share * pair.s
            DK += share * pair.sK
        return D, DK

    def _move(self, D: Array, DK: Array, slope: float) -> float:
        """Step along D until the slope is a fraction of ``slope``; return the length, or 0 on failure."""
        objective, start, C = self.objective, self.point, self.C
        ceiling = objective.value(start, C) * (1 + 100 * float(np.finfo(D.dtype).eps))
        low, length, high = 0.0, 1.0, np.inf
        for _ in range(40 if slope < 0 else 0):
            point = objective.at(start.coef + length * D, start.scores + length * DK)
            new_slope = -dot(objective.residual(point, C), DK)
            if abs(new_slope) <= -0.3 * slope and (new_slope <= 0 or objective.value(point, C) <= ceiling):
                self.point = point
                return length
            low, high = (length, high) if new_slope < 0 else (low, length)
            curvature = objective.curvature(point, D, DK, C)
            newton = length - new_slope / curvature if curvature > 0 else np.inf
            if low > _LONGEST:  # only rounding can make so long a step look good
                break
            length = newton if low < newton < min(high, 10 * length) else min((low + high) / 2, 10 * length)
        return 0.0
