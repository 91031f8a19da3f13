"""The paper's model: KLR on standardised features, with C and gamma by cross-validation."""

from typing import Any

from priorshift.core.arrays import Array
from priorshift.klr.estimators import KernelLogisticRegression, KernelLogisticRegressionCV
from priorshift.klr.kernels import default_gamma
from priorshift.study.models._task import Task, Trained

TITLE = "KLR"


def train(task: Task) -> Trained:
    settings, X, labels = task.settings, task.X, task.labels
    shared = {key: settings[key] for key in ("kernel", "n_components", "tol", "max_iter", "truncation")}
    shared["random_state"] = task.seed
    if details := dict(task.chosen):
        model: Any = KernelLogisticRegression(details["C"], gamma=details["gamma"], **shared).fit(X, labels)
    else:
        gammas = [default_gamma(X, settings["kernel"]) * factor for factor in settings["gamma_factors"]]
        grid = {"Cs": settings["Cs"], "gammas": gammas, "cv": settings["folds"], "max_classes": settings["max_classes"]}
        model = KernelLogisticRegressionCV(**grid, **shared, verbose=True).fit(X, labels)
        details = {name: getattr(model, f"{name}_") for name in ("C", "gamma", "duality_gap", "converged")}

    def refit(rows: Array, others: Array) -> Array:
        again = KernelLogisticRegression(details["C"], gamma=details["gamma"], **shared)
        return again.fit(X[rows], labels[rows]).predict_proba(X[others])

    return Trained(lambda numbers, text: model.predict_proba(task.encode(numbers, text)), refit, details=details)
