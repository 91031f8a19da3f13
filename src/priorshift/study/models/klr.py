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
from priorshift.study.models._task import Task, Trained

TITLE = "KLR"


def _trainer(task: Task) -> Trainer:
    """Seeded as ``KernelLogisticRegressionCV(random_state=task.seed)`` is."""
    rng = np.random.default_rng(np.random.RandomState(task.seed).randint(2**31 - 1))
    settings = {key: task.settings[key] for key in ("kernel", "n_components", "tol", "max_iter")}
    return Trainer(rng, fit_intercept=True, verbose=True, **settings)


def _fitted(task: Task, trainer: Trainer, rows: Array, C: float, gamma: float) -> dict[str, Any]:
    found = trainer.fit(task.X[rows], task.labels[rows], C, gamma)
    if shortfall := found.shortfall(trainer.tol):
        warn(shortfall)
    model = {"C": C, "gamma": gamma, "duality_gap": found.gap, "converged": not shortfall, "coef": found.dual_coef}
    model |= {"kernel": trainer.kernel, "truncation": task.settings["truncation"]}
    return model | ({"landmarks": found.centres} if len(found.centres) < len(rows) else {})


def _searched(task: Task) -> dict[str, Any]:
    settings, trainer = task.settings, _trainer(task)
    if settings["truncation"] * (task.labels.max() + 1) >= 1:
        raise InputError("model.truncation must be below 1 / classes. Lower it.")
    gammas = [default_gamma(task.X, trainer.kernel) * factor for factor in settings["gamma_factors"]]
    folds, grid = stratified_folds(task.labels, settings["folds"], trainer.rng), (settings["Cs"], gammas)
    cell = best(trainer.search(task.X, task.labels, folds, grid, settings["max_classes"], extend=(True, True)))
    return _fitted(task, trainer, np.arange(len(task.X)), cell.C, cell.gamma)


def train(task: Task) -> Trained:
    model = dict(task.earlier) or _searched(task)

    def refit(rows: Array, others: Array) -> Array:
        again = _fitted(task, _trainer(task), rows, float(model["C"]), float(model["gamma"]))
        return kernel_posteriors(again, task.X[rows], task.X[others])

    return Trained(lambda *table: kernel_posteriors(model, task.X, task.encode(*table)), refit, details=model)
