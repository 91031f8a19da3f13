"""A user's own classifier as a model of the study."""

from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import Pipeline

from priorshift._utils.errors import MethodError, blaming
from priorshift._utils.registry import Entry
from priorshift.core.arrays import Array
from priorshift.core.folds import covering_folds
from priorshift.study.models._task import Fit, Task, Trained
from priorshift.weights.correction import as_proba


def _fit(entry: Entry, X: Array, labels: Array, seed: int) -> Any:
    """Each fit gets a new classifier, seeded by the study wherever the user left a seed open."""
    with blaming(entry.described):
        model = entry.load()()
        if isinstance(model, type) or not hasattr(model, "fit"):
            raise MethodError(f"{entry.described} returned {model!r:.60}. Return an unfitted scikit-learn classifier.")
        parameters = model.get_params() if hasattr(model, "get_params") else {}
        if unseeded := [key for key, value in parameters.items() if key.endswith("random_state") and value is None]:
            model.set_params(**dict.fromkeys(unseeded, seed))
        if hasattr(model, "decision_function") and not hasattr(model, "predict_proba"):
            folds = covering_folds(labels, np.random.default_rng(seed))
            model = CalibratedClassifierCV(model, cv=folds, ensemble=False)
        model.fit(X.copy(), labels.copy())
    return model


def _is_balanced(model: Any) -> bool:
    """By the class weights of the classifier that predicts, which may end a pipeline or have won a search."""
    if isinstance(model, Pipeline):
        return _is_balanced(model[-1])
    if hasattr(model, "best_estimator_"):
        return _is_balanced(model.best_estimator_)
    return getattr(model, "class_weight", None) in ("balanced", "balanced_subsample")


def train(entry: Entry, task: Task) -> Trained:
    """The classifier sees the same standardised matrix as KLR, and is not tuned or calibrated."""
    n_classes = int(task.labels.max()) + 1

    def posteriors(model: Any, X: Array) -> Array:
        with blaming(entry.described):
            proba = np.asarray(model.predict_proba(X), dtype=np.float64)
        if proba.shape != (len(X), n_classes):
            raise MethodError(f"{entry.described} predicted the shape {proba.shape}. Give a row of {n_classes} a row.")
        try:
            return as_proba(proba, "proba")
        except ValueError:
            fault = "NaN" if np.isnan(proba).any() else "values that are not probabilities"
            raise MethodError(f"{entry.described} predicted {fault}. Rows must be 0 or more, and sum to 1.") from None

    final = _fit(entry, task.X, task.labels, task.seed)
    return Trained(
        lambda numbers, text: posteriors(final, task.encode(numbers, text)),
        lambda rows, others: posteriors(_fit(entry, task.X[rows], task.labels[rows], task.seed), task.X[others]),
        fit=Fit(balanced=_is_balanced(final)),
    )
