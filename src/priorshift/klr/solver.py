"""Sampled Newton steps, corrected by L-BFGS, along a rising path of C.

The coefficients are those of the rows (``dual.py``) or of features (``primal.py``). A vector's image gives its inner
products, and every step travels with its scores, so the line search needs no product with the kernel.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from priorshift.core.arrays import Array
from priorshift.klr.objective import Objective, Point, dot

C_GROWTH = 10  # per iteration, on the way to the C asked for
PATIENCE = 14  # iterations between doublings of the sample
SAMPLE_CELLS = 2**26  # bound on the cells of all the preconditioner's factors
_LONGEST = 1e4


class Vector(NamedTuple):
    """``⟨a, b⟩`` is ``dot(a.coef, b.image)``."""

    coef: Array
    image: Array


class Pair(NamedTuple):
    """A past step s, the change y in the gradient, and ``⟨s, y⟩``."""

    s: Vector
    y: Vector
    curvature: float


@dataclass(frozen=True)
class Progress:
    """The objective and the duality gap relative to it, after ``n_iter`` iterations."""

    n_iter: int
    objective: float
    gap: float


class Solver(ABC):
    """Holds a point, and the C it was last moved at, so that ``solve`` at a larger C starts warm."""

    MEMORY: int  # L-BFGS pairs

    def __init__(self, objective: Objective, point: Point, C: float) -> None:
        self.objective, self.point, self.C = objective, point, C

    @abstractmethod
    def _residual(self) -> Vector:
        """Minus the gradient. The duality gap is ``C / 2`` times its squared norm."""

    @abstractmethod
    def _prepare(self, residual: Vector, n_iter: int, afresh: bool) -> None:
        """Bring the approximate Hessian up to date, if that is worth its cost."""

    @abstractmethod
    def _newton(self, residual: Vector) -> Vector:
        """The approximate Newton step."""

    @abstractmethod
    def _scores(self, step: Vector) -> Array: ...

    @abstractmethod
    def at(self, coef: Array, scores: Array) -> Point: ...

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
        memory: deque[Pair] = deque(maxlen=self.MEMORY)
        last: tuple[Vector, Vector] | None = None
        for n_iter in range(max_iter + 1):
            C = self.C = min(goal, self.C * C_GROWTH)
            residual = self._residual()
            value = self.point.value(goal)
            gap = C * dot(*residual) / (2 * value) if goal == C and value > 0 else np.inf
            progress = Progress(n_iter, value, gap)
            if watch:
                watch(progress)
            if (gap <= tol and n_iter >= min_iter) or n_iter == max_iter:
                break
            if largest < np.inf and np.abs(self.point.coef).max() > largest:
                break
            if last:
                s, before = last
                y = Vector(before.coef - residual.coef, before.image - residual.image)
                if (curvature := dot(s.image, y.coef)) > 0:
                    memory.append(Pair(s, y, curvature))
            self._prepare(residual, n_iter, afresh=not memory)
            step = self._direction(residual, memory)
            if length := self._move(step, slope=-dot(residual.coef, step.image)):
                last = (Vector(length * step.coef, length * step.image), residual) if goal == C else None
            elif memory or goal > C:
                memory.clear()
                last = None
            else:
                break
        return progress

    def _direction(self, residual: Vector, memory: Sequence[Pair]) -> Vector:
        """L-BFGS's two loops around the approximate Newton step."""
        shares = []
        for s, y, curvature in reversed(memory):
            share = dot(s.image, residual.coef) / curvature
            shares.append(share)
            residual = Vector(residual.coef - share * y.coef, residual.image - share * y.image)
        coef, image = self._newton(residual)
        for s, y, curvature in memory:
            share = shares.pop() - dot(y.coef, image) / curvature
            coef += share * s.coef
            image += share * s.image
        return Vector(coef, image)

    def _move(self, step: Vector, slope: float) -> float:
        """Go along the step until the slope is a fraction of ``slope``; return the length, or 0 on failure."""
        start = self.point
        C = self.C
        scores = self._scores(step)
        ceiling = start.value(C) * (1 + 100 * float(np.finfo(scores.dtype).eps))
        penalty_slope = dot(start.coef, step.image) / C
        penalty_curvature = dot(*step) / C
        low, length, high = 0.0, 1.0, np.inf
        for _ in range(40 if slope < 0 else 0):
            point = self.at(start.coef + length * step.coef, start.scores + length * scores)
            new_slope = penalty_slope + length * penalty_curvature - dot(point.errors, scores)
            if abs(new_slope) <= -0.3 * slope and (new_slope <= 0 or point.value(C) <= ceiling):
                self.point = point
                return length
            low, high = (length, high) if new_slope < 0 else (low, length)
            curvature = self.objective.curvature(point, scores) + penalty_curvature
            newton = length - new_slope / curvature if curvature > 0 else np.inf
            if low > _LONGEST:  # only rounding can make so long a step look good
                break
            length = newton if low < newton < min(high, 10 * length) else min((low + high) / 2, 10 * length)
        return 0.0
