"""Train the recipe: a kernel model for each view, combined and calibrated on out-of-fold scores.

Since they are calibrated afterwards, no fit needs a float64 certificate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from priorshift._utils import memory
from priorshift._utils.errors import InputError
from priorshift._utils.parallel import threads
from priorshift._utils.terminal import progress
from priorshift.core.arrays import Array, rank_in_class, stratified_sample, truncate
from priorshift.core.folds import FOLDS, Folds, stratified_folds
from priorshift.core.scaling import fit_scaling
from priorshift.klr.fit import softmax_C
from priorshift.klr.kernels import default_gamma
from priorshift.klr.memory import fit_bytes
from priorshift.klr.objective import Objective
from priorshift.klr.search import best, search
from priorshift.klr.spaces import KernelBasis
from priorshift.recipe import views
from priorshift.recipe.landmarks import landmark_count
from priorshift.recipe.model import Ensemble, Member
from priorshift.recipe.views import View
from priorshift.tables.encoding import Encoder

LearnView = Callable[[Array, Array], View]

MAX_ROWS, MAX_FEATURES, MAX_CLASSES = 500_000, 2_000, 1_000
TUNING_ROWS = 2_000  # what the views and the search see of a larger source
SHARED_VIEW_ROWS = 4_000  # above this, rows outside the tuning sample are enough to hold out
MAX_FOLD_ROWS = 20_000
TUNING_CLASSES = 100
_CS, _GAMMA_FACTORS = (0.3, 2, 12, 70, 400, 2500), tuple(3.0**power for power in range(-4, 4))
_TOL, _SEARCH_TOL, _MAX_ITER = 0.15, 0.3, 100  # the gap overstates the distance to the optimum some thirty times
RIDGES = (10.0, 2.5)
VIEWS: list[tuple[LearnView, str]] = [(views.plain, "rbf"), (views.whitened, "rbf"), (views.thresholds, "laplacian")]


class Problem:
    """One kernel matrix over all rows, which serves fits to any subsets of them."""

    def __init__(self, view: View, X: Array, labels: Array, settings: "Settings", landmarks: Array | None) -> None:
        Z, self.view, self.labels, self.n_classes = view(X), view, labels, int(labels.max()) + 1
        gamma = settings.gamma_factor * default_gamma(Z, settings.kernel)
        self.space = KernelBasis(Z, settings.kernel, 1.0, landmarks, rough=True).space(gamma)
        self.gram = self.space.matrix(np.dtype(np.float32), 2 * self.n_classes)
        self.C = softmax_C(settings.C, self.n_classes)
        self._start: tuple[Array, Array] | None = None

    def _solve(self, train: Array) -> tuple[Array, Array]:
        objective = Objective(self.labels, self.n_classes, train)
        solver = self.space.Solver(self.gram, objective, self._start, self.C if self._start else 0.0)
        solver.solve(self.C, _TOL, _MAX_ITER, min_iter=2)
        return solver.point.coef, solver.point.scores

    def scores(self, train: Array) -> Array:
        """(folds, rows, classes), for a (folds, rows) mask of what each fold trains on."""
        self._start = None
        coef, scores = self._solve(train)
        self._start = coef.mean(axis=0, keepdims=True), scores.mean(axis=0, keepdims=True)
        return scores.transpose(0, 2, 1)

    def member(self) -> Member:
        """Fitted to all rows, from where the folds ended."""
        coef = self._solve(np.ones((1, len(self.labels)), bool))[0]
        kernel, dual_coef = self.space.kernel, np.ascontiguousarray(self.space.dual_coef(coef), np.float64)
        return Member(self.view, kernel.name, kernel.gamma, kernel.centres, dual_coef)


@dataclass(frozen=True)
class Settings:
    """How to make one member from any rows."""

    learn_view: LearnView
    kernel: str
    C: float
    gamma_factor: float

    @classmethod
    def tuned(cls, learn_view: LearnView, kernel: str, Z: Array, labels: Array, rng: np.random.Generator) -> Self:
        """On rows that are in the view already."""
        rows = np.isin(labels, rng.permutation(labels.max() + 1)[:TUNING_CLASSES])
        Z, labels = Z[rows], np.unique(labels[rows], return_inverse=True)[1]
        scale, folds = default_gamma(Z, kernel), stratified_folds(labels, 3, rng)
        gammas = [scale * factor for factor in _GAMMA_FACTORS]
        cell = best(search(KernelBasis(Z, kernel), labels, folds, _CS, gammas, tol=_SEARCH_TOL))
        return cls(learn_view, kernel, cell.C, cell.gamma / scale)

    def problem(self, view: View, X: Array, labels: Array) -> Problem:
        count, rng = landmark_count(len(labels)), np.random.default_rng(len(labels))
        landmarks = stratified_sample(labels, count, rng) if count else None
        return Problem(view, X, labels, self, landmarks)


def _folds_outside(tuning: Array, labels: Array, rng: np.random.Generator) -> Folds:
    """Quarters of the rows that no view has seen. With many classes each fold is dear, so fewer are held out."""
    counts, eligible = np.bincount(labels), np.ones(len(labels), bool)
    eligible[tuning] = (counts - np.bincount(labels[tuning]) < 8)[labels[tuning]]  # a rare class cannot spare them
    rows = rng.permutation(np.flatnonzero(eligible & (counts > 1)[labels]))
    parts = max(4, len(rows) // MAX_FOLD_ROWS)
    count = 1 if len(rows) > 2 * MAX_FOLD_ROWS else int(np.clip(24 // len(counts), 1, 4))
    test = np.zeros((count, len(labels)), bool)
    test[:, rows] = rank_in_class(labels[rows]) % parts == np.arange(count)[:, None]
    return Folds(~test, test)


def _member(settings: Settings, view: views.View, X: Array, labels: Array, folds: Folds, scores: Array) -> Member:
    """Also fills ``scores`` for the held-out rows. A view that had seen their labels would flatter them."""
    shared = len(X) > SHARED_VIEW_ROWS or settings.learn_view is views.plain
    for rows, others in () if shared else zip(folds.train, folds.test, strict=True):
        own = settings.learn_view(*_sample(X[rows], labels[rows]))
        scores[others] = settings.problem(own, X, labels).scores(rows[None])[0, others]
    problem = settings.problem(view, X, labels)
    if shared:
        fold_of, held_out = np.nonzero(folds.test)
        scores[held_out] = problem.scores(folds.train)[fold_of, held_out]
    return problem.member()


def _sample(X: Array, labels: Array) -> tuple[Array, Array]:
    rows = stratified_sample(labels, TUNING_ROWS, np.random.default_rng(0))
    return X[rows], labels[rows]


def check_limits(rows: int, features: int, classes: int) -> None:
    limits = [
        (rows, MAX_ROWS, "rows", "Train on a random sample."),
        (features, MAX_FEATURES, "features, once text is encoded", "Leave out some columns."),
        (classes, MAX_CLASSES, "classes", "Check that the label column holds classes, not numbers or identifiers."),
    ]
    for size, limit, what, remedy in limits:
        if size > limit:
            raise InputError(f"There are {size:,} {what}, and the limit is {limit:,}. {remedy}")


def _check_size(rows: int, features: int, classes: int) -> None:
    check_limits(rows, features, classes)
    if not features:
        raise InputError("No feature is left. Add numbers that vary, or categories that repeat.")
    needed = fit_bytes(rows, 6 * features, 2 * classes, 4)
    memory.require(needed, f"Training on {rows:,} rows of {classes:,} classes", "Train on a random sample.")


class Training(NamedTuple):
    """The model; posteriors of ``held_out_rows``, out of fold; and a way to train on some rows and predict others."""

    ensemble: Ensemble
    held_out: Array
    held_out_rows: Array
    refit: Callable[[Array, Array], Array]


@threads()
def train(numbers: Array, text: Array, labels: Array, seed: int = 0, verbose: bool = False) -> Training:
    """For labels 0 to K - 1."""
    rng, counts, encoder = np.random.default_rng(seed), np.bincount(labels), Encoder.fit(numbers, text, fenced=True)
    _check_size(len(labels), numbers.shape[1] + len(encoder.categories), len(counts))
    X, tuning = encoder(numbers, text), stratified_sample(labels, TUNING_ROWS, rng)
    folds = _folds_outside(tuning, labels, rng) if len(X) > SHARED_VIEW_ROWS else stratified_folds(labels, FOLDS, rng)
    held_out, single = folds.test.any(axis=0), counts[labels] == 1
    scores, tuned, members = np.zeros((len(VIEWS), len(X), len(counts)), np.float32), [], []
    with progress("Training", "steps", verbose, 2 * len(VIEWS)) as bar:
        for view_scores, (learn_view, kernel) in zip(scores, VIEWS, strict=True):
            view = learn_view(X[tuning], labels[tuning])
            tuned.append(Settings.tuned(learn_view, kernel, view(X[tuning]), labels[tuning], rng))
            bar.update()
            members.append(_member(tuned[-1], view, X, labels, folds, view_scores))
            view_scores[single] = members[-1].scores(X[single])  # a class's only row cannot be held out
            bar.update()
    # Kernel models carry less of the class counts than Bayes's rule assumes; the one offset restores that.
    scaling, _ = fit_scaling(scores[:, held_out].astype(np.float64), labels[held_out], RIDGES, np.log(counts)[None])

    @threads()
    def refit(rows: Array, others: Array) -> Array:
        own, sample = (X[rows], labels[rows]), _sample(X[rows], labels[rows])
        parts = [settings.problem(settings.learn_view(*sample), *own).member().scores(X[others]) for settings in tuned]
        return truncate(scaling(np.array(parts)))

    scored = np.flatnonzero(held_out | single)
    proba = truncate(scaling(scores[:, scored]))
    return Training(Ensemble(encoder, members, scaling.slopes, scaling.bias), proba, scored, refit)
