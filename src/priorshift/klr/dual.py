"""The exact fit: a coefficient for each row, so that the scores are ``A K``. They are also A's image.

An iteration costs one dense product with K and one sparse one.
"""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from priorshift._utils.parallel import blocks
from priorshift.core.arrays import Array
from priorshift.klr.objective import Objective, Point, dot
from priorshift.klr.preconditioner import MANY_CLASSES, Preconditioner
from priorshift.klr.products import sparse_times, times_symmetric
from priorshift.klr.solver import PATIENCE, SAMPLE_CELLS, Solver, Vector


def _block(matrix: Array, rows: Array) -> Array:
    """``K[rows, rows]``, right from the diagonal up. Every cell misses the cache, so few below it are fetched."""
    out = np.zeros((len(rows),) * 2, matrix.dtype)
    cells = matrix.ravel()
    starts = rows[:, None] * len(matrix)
    for strip in blocks(len(rows), 64):
        out[strip, strip.start :] = cells[starts[strip] + rows[strip.start :]]
    return out


class DualSolver(Solver):
    """``start`` is coefficients and their scores, from a fit at this ``C``."""

    MEMORY = 3

    def __init__(
        self, matrix: Array, objective: Objective, start: tuple[Array, Array] | None = None, C: float = 0.0
    ) -> None:
        self.matrix, self.objective = matrix, objective
        folds, classes, rows = objective.shape
        scale = float(matrix.diagonal().mean())
        self._precondition = Preconditioner(partial(_block, matrix), scale, matrix.dtype, (folds * classes, rows))
        origin = np.zeros((2, *objective.shape), matrix.dtype)
        super().__init__(objective, self.at(*(start or origin)), C or 1 / scale)
        is_uniform = not start and objective.offsets is None
        self._known = (self.point, self.C, self._first_image()) if is_uniform else None  # the residual's image there

    def at(self, coef: Array, scores: Array) -> Point:
        return self.objective.at(coef, scores, dot(coef, scores))

    def _first_image(self) -> Array:
        """At the origin the residual is the one-hot labels less their mean, so a sparse product will do."""
        folds, classes, rows = self.objective.shape
        train = self.objective.train
        fold, row = np.nonzero(train)
        cells = fold * classes + self.objective.labels[row], row
        one_hot = csr_array((train[fold, row], cells), (folds * classes, rows), self.matrix.dtype)
        image = sparse_times(one_hot, self.matrix).reshape(self.objective.shape)
        return image - image.mean(axis=1, keepdims=True)

    def _residual(self) -> Vector:
        """``Y - P - A / C``. If only C has changed, it has changed by a multiple of A, whose image is at hand."""
        residual = self.point.errors - self.point.coef / self.C
        if self._known and self._known[0] is self.point:
            image = self._known[2] + (1 / self._known[1] - 1 / self.C) * self.point.scores
        else:
            image = times_symmetric(residual, self.matrix)
        self._known = self.point, self.C, image
        return Vector(residual, image)

    def _sample_size(self, n_iter: int) -> int:
        """Start where factoring costs less than a product with K; a slow fit earns a larger sample.

        With few functions that product waits on memory, and so costs more for each.
        """
        folds, classes, rows = self.objective.shape
        size = max(64, min(3.75, 1.5 + 60 / (folds * classes)) * rows**0.5) * 2 ** min(n_iter // PATIENCE, 3)
        return int(min(size, (SAMPLE_CELLS / (folds * classes)) ** 0.5))

    def _prepare(self, residual: Vector, n_iter: int, afresh: bool) -> None:
        if afresh or n_iter % (2 if self.objective.shape[1] > MANY_CLASSES else 3) == 0:
            weights = self.objective.curvatures(self.point, residual.coef)
            self._precondition.update(weights, self.objective.couplings(self.point), self.C, self._sample_size(n_iter))

    def _newton(self, residual: Vector) -> Vector:
        sample = self._precondition
        absorbed = sample.absorbed(residual.image.ravel()[sample.cells])
        its_image = sparse_times(absorbed, self.matrix).reshape(self.objective.shape)
        step = Vector(residual.coef.copy(), residual.image - its_image)
        step.coef.ravel()[sample.cells] -= absorbed.data
        for array in step:
            array -= array.mean(axis=1, keepdims=True)  # a shift common to all classes only adds to the norm
            array *= sample.C
        return step

    def _scores(self, step: Vector) -> Array:
        return step.image
