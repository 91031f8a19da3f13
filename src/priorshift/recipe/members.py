"""Tune and fit one of the recipe's kernel models. It is calibrated afterwards, so it needs no float64 certificate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from priorshift.core.arrays import Array, stratified_order, stratified_sample
from priorshift.core.folds import Folds
from priorshift.klr.fit import softmax_C
from priorshift.klr.kernels import default_gamma
from priorshift.klr.objective import Objective
from priorshift.klr.search import best, search
from priorshift.klr.spaces import KernelBasis
from priorshift.recipe import views
from priorshift.recipe.landmarks import EXACT_ROWS
from priorshift.recipe.model import Member
from priorshift.recipe.views import View

TUNING_ROWS, TUNING_CLASSES = 2_000, 100  # what the views and the first search see of a larger source
_CS, _GAMMA_FACTORS = (0.3, 2, 12, 70, 400, 2500), tuple(3.0**power for power in range(-4, 4))
_TOL, _SEARCH_TOL, _MAX_ITER = 0.15, 0.3, 100  # the gap overstates the distance to the optimum some thirty times


@dataclass(frozen=True)
class Settings:
    """How to make one member from any rows. Without a number of ``landmarks`` it is exact."""

    learn_view: Callable[[Array, Array], View]
    kernel: str
    C: float = np.nan
    gamma_factor: float = np.nan
    landmarks: int | None = None

    def view(self, X: Array, labels: Array) -> View:
        rows = stratified_sample(labels, TUNING_ROWS, np.random.default_rng(0))
        return self.learn_view(X[rows], labels[rows])

    def tuned(self, Z: Array, labels: Array, folds: Folds, max_iter: int = _MAX_ITER) -> Self:
        """On rows that are in the view already. Settings from fewer rows move on, never to a wider kernel."""
        scale = default_gamma(Z, self.kernel)
        Cs = np.array(_CS)
        factors = np.array(_GAMMA_FACTORS)
        if not np.isnan(self.C):
            Cs = Cs[Cs > self.C / 10]
            factors = factors[factors > self.gamma_factor / 2]
        grid = Cs.tolist(), (scale * factors).tolist()
        cell = best(search(KernelBasis(Z, self.kernel), labels, folds, *grid, tol=_SEARCH_TOL, max_iter=max_iter))
        return replace(self, C=cell.C, gamma_factor=cell.gamma / scale)


VIEWS = [Settings(views.plain, "rbf"), Settings(views.whitened, "rbf"), Settings(views.thresholds, "laplacian")]


def _landmarks(labels: Array, count: int) -> Array:
    """Random rows, with a few of each class as far as half of them allow."""
    shuffled = np.random.default_rng(len(labels)).permutation(len(labels))
    least = count // (2 * (labels.max() + 1))
    return shuffled[stratified_order(labels[shuffled], min(least, 5))[:count]]


class Problem:
    """One kernel matrix over all rows, which serves fits to any subsets of them."""

    def __init__(self, settings: Settings, view: View, X: Array, labels: Array) -> None:
        Z = view(X)
        self.view = view
        self.labels = labels
        self.n_classes = int(labels.max()) + 1
        landmarks = _landmarks(labels, settings.landmarks) if settings.landmarks else None
        gamma = settings.gamma_factor * default_gamma(Z, settings.kernel)
        self.space = KernelBasis(Z, settings.kernel, 1.0, landmarks, rough=True).space(gamma)
        self.matrix = self.space.matrix(np.dtype(np.float32), 2 * self.n_classes)
        self.C = softmax_C(settings.C, self.n_classes)
        self._start: tuple[Array, Array] | None = None

    def _solve(self, train: Array, max_iter: int) -> tuple[Array, Array]:
        objective = Objective(self.labels, self.n_classes, train)
        solver = self.space.Solver(self.matrix, objective, self._start, self.C if self._start else 0.0)
        solver.solve(self.C, _TOL, max_iter, min_iter=2)
        return solver.point.coef, solver.point.scores

    def scores(self, train: Array, max_iter: int = _MAX_ITER) -> Array:
        """(folds, rows, classes), for a (folds, rows) mask of what each fold trains on."""
        self._start = None
        coef, scores = self._solve(train, max_iter)
        self._start = coef.mean(axis=0, keepdims=True), scores.mean(axis=0, keepdims=True)
        return scores.transpose(0, 2, 1)

    def member(self, max_iter: int = _MAX_ITER) -> Member:
        """Fitted to all rows, from where the folds ended."""
        coef = self._solve(np.ones((1, len(self.labels)), bool), max_iter)[0]
        kernel = self.space.kernel
        dual_coef = np.ascontiguousarray(self.space.dual_coef(coef), np.float64)
        return Member(self.view, kernel.name, kernel.gamma, kernel.centres, dual_coef)


def refitted(settings: Settings, X: Array, labels: Array, rows: Array) -> Member:
    """The same member, and its view, from these rows alone. An exact one has a sample of them, if they are too many."""
    if not settings.landmarks:
        rows = rows[stratified_sample(labels[rows], EXACT_ROWS, np.random.default_rng(0))]
    return Problem(settings, settings.view(X[rows], labels[rows]), X[rows], labels[rows]).member()
