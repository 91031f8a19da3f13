"""The paper's model: KLR on standardised features, with C and gamma by cross-validation."""

from typing import Any

import numpy as np

from priorshift._utils.errors import InputError, warn
from priorshift.core.arrays import Array
from priorshift.core.folds import stratified_folds
from priorshift.klr.kernels import default_gamma
from priorshift.klr.search import best
from priorshift.klr.training import Trainer
from priorshift.study.models._coefficients import kernel_posteriors
from priorshift.study.models._task import Fit, Task, Trained
from priorshift.study.samples import EMPTY

TITLE = "KLR"


def _fitted(task: Task, trainer: Trainer, rows: Array, C: float, gamma: float, truncation: float) -> Fit:
    found = trainer.fit(task.X[rows], task.labels[rows], C, gamma)
    if shortfall := found.shortfall(trainer.tol):
        warn(shortfall)
    print(f"C {C:.4g}, gamma {gamma:.4g}, duality gap {found.gap:.4g}")
    landmarks = found.centres if len(found.centres) < len(rows) else EMPTY
    fit = Fit(coef=found.dual_coef, landmarks=landmarks, kernel=trainer.kernel, truncation=truncation)
    return fit._replace(C=C, gamma=gamma, duality_gap=found.gap, converged=not shortfall)


def train(
    task: Task,
    Cs: list[float],
    gamma_factors: list[float],
    folds: int,
    max_classes: int | None,
    truncation: float,
    **solver: Any,
) -> Trained:
    """The parameters are those of the config's ``model``."""

    def new_trainer() -> Trainer:
        """Seeded as ``KernelLogisticRegressionCV(random_state=task.seed)`` is."""
        rng = np.random.default_rng(np.random.RandomState(task.seed).randint(2**31 - 1))
        return Trainer(rng, fit_intercept=True, verbose=True, **solver)

    if truncation * (task.labels.max() + 1) >= 1:
        raise InputError("model.truncation must be below 1 / classes. Lower it.")
    if not (fit := task.earlier):
        trainer = new_trainer()
        gammas = [default_gamma(task.X, trainer.kernel) * factor for factor in gamma_factors]
        parts = stratified_folds(task.labels, folds, trainer.rng)
        cell = best(trainer.search(task.X, task.labels, parts, (Cs, gammas), max_classes, extend=(True, True)))
        fit = _fitted(task, trainer, np.arange(len(task.X)), cell.C, cell.gamma, truncation)

    def refit(rows: Array, others: Array) -> Array:
        again = _fitted(task, new_trainer(), rows, fit.C or 0.0, fit.gamma or 0.0, truncation)
        return kernel_posteriors(again, task.X[rows], task.X[others])

    return Trained(lambda *table: kernel_posteriors(fit, task.X, task.encode(*table)), refit, fit=fit)
