"""The paper's model: KLR on standardised features, with C and gamma by cross-validation."""

from typing import Any

import numpy as np

from priorshift._utils.errors import InputError, warn
from priorshift.core.arrays import Array, rank_in_class
from priorshift.core.folds import stratified_folds
from priorshift.klr.kernels import default_gamma
from priorshift.klr.search import Cell, best
from priorshift.klr.training import Trainer
from priorshift.study.models._coefficients import kernel_posteriors
from priorshift.study.models._task import Fit, Task, Trained
from priorshift.study.samples import EMPTY

TITLE = "KLR"


def _rebalanced(task: Task, rows: Array, how: str | None) -> tuple[Array, Array | None]:
    """The rows to train on, and their weights. A row that is drawn again gains weight, and so stays in one fold."""
    labels = task.labels[rows]
    rng = np.random.default_rng(task.seed)
    counts = np.bincount(labels)
    if how == "undersampling":
        shuffled = rng.permutation(rows)
        return shuffled[rank_in_class(task.labels[shuffled]) < counts.min()], None
    if how == "oversampling":
        again = [rng.choice(np.flatnonzero(labels == k), counts.max() - count) for k, count in enumerate(counts)]
        return rows, 1.0 + np.bincount(np.concatenate(again), minlength=len(rows))
    return rows, counts.mean() / counts[labels] if how == "balanced" else None


def _fitted(task: Task, trainer: Trainer, rows: Array, how: str | None, cell: Cell | Fit, truncation: float) -> Fit:
    kept, weights = _rebalanced(task, rows, how)
    C = cell.C or 0.0
    gamma = cell.gamma or 0.0
    found = trainer.fit(task.X[kept], task.labels[kept], C, gamma, weights)
    if shortfall := found.shortfall(trainer.tol):
        warn(shortfall)
    print(f"C {C:.4g}, gamma {gamma:.4g}, duality gap {found.gap:.4g}")
    landmarks = EMPTY if np.array_equal(found.centres, task.X[rows]) else found.centres
    fit = Fit(coef=found.dual_coef, landmarks=landmarks, kernel=trainer.kernel, truncation=truncation)
    return fit._replace(C=C, gamma=gamma, duality_gap=found.gap, converged=not shortfall, balanced=bool(how))


def train(
    task: Task,
    Cs: list[float],
    gamma_factors: list[float],
    folds: int,
    max_classes: int | None,
    truncation: float,
    class_weight: str | None,
    rebalance: str | None,
    **solver: Any,
) -> Trained:
    """The parameters are those of the config's ``model``. Either of the last two trains it for equal class shares."""
    how = class_weight or rebalance
    everything = np.arange(len(task.X))

    def new_trainer() -> Trainer:
        """Seeded as ``KernelLogisticRegressionCV(random_state=task.seed)`` is."""
        rng = np.random.default_rng(np.random.RandomState(task.seed).randint(2**31 - 1))
        return Trainer(rng, fit_intercept=True, verbose=True, balanced_softmax=how == "balanced_softmax", **solver)

    if truncation * (task.labels.max() + 1) >= 1:
        raise InputError("model.truncation must be below 1 / classes. Lower it.")
    if not (fit := task.earlier):
        trainer = new_trainer()
        rows, weights = _rebalanced(task, everything, how)
        X, labels = task.X[rows], task.labels[rows]
        gammas = [default_gamma(task.X, trainer.kernel) * factor for factor in gamma_factors]
        parts = stratified_folds(labels, folds, trainer.rng)
        cell = best(trainer.search(X, labels, parts, (Cs, gammas), max_classes, (True, True), weights))
        fit = _fitted(task, trainer, everything, how, cell, truncation)

    def refit(rows: Array, others: Array) -> Array:
        again = _fitted(task, new_trainer(), rows, how, fit, truncation)
        return kernel_posteriors(again, task.X[rows], task.X[others])

    return Trained(lambda *table: kernel_posteriors(fit, task.X, task.encode(*table)), refit, fit=fit)
