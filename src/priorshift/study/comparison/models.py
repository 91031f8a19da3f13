"""Each model's posteriors for every row of a data set, and out of fold for its source rows.

All are tuned by five-fold cross-validation on the source rows. Trees and the SVC are then calibrated on their
out-of-fold scores, without which no correction would suit them.
"""

import time
from collections.abc import Callable, Mapping
from itertools import combinations, product
from typing import Any

import numpy as np
from scipy.special import log_expit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from priorshift.arrays import Array, cross_entropy, softmax, truncate
from priorshift.calibration import calibrate
from priorshift.klr.estimators import KernelLogisticRegression
from priorshift.klr.kernels import default_gamma
from priorshift.klr.search import stratified_folds
from priorshift.recipe.training import FOLDS, train
from priorshift.study.fitting import encoded
from priorshift.study.splits import Split

Pairs = list[tuple[Array, Array]]
Outputs = dict[str, Any]


def _calibration(scores: Array, labels: Array) -> Callable[[Array], Array]:
    (coldness,), bias = calibrate(scores[None], labels, np.eye(scores.shape[1]), (0.1, 2.0))
    return lambda others: softmax(coldness * others + bias)


def _logistic(X: Array, labels: Array, everything: Array, cv: Pairs) -> Outputs:
    models = [LogisticRegression(C=C, solver="newton-cg", max_iter=200) for C in np.logspace(-2, 3, 6)]
    held_out = [cross_val_predict(model, X, labels, cv=cv, method="predict_proba") for model in models]
    best = int(np.argmin([cross_entropy(proba, labels) for proba in held_out]))
    return {"proba": models[best].fit(X, labels).predict_proba(everything), "held_out": held_out[best]}


def _trees(X: Array, labels: Array, everything: Array, cv: Pairs) -> Outputs:
    def scores(proba: Array) -> Array:
        return np.log(proba + 0.002)  # a class with no vote among some hundred trees is not impossible

    models = [ExtraTreesClassifier(100, max_features=features, random_state=0) for features in ("sqrt", 0.5)]
    held_out = [scores(cross_val_predict(model, X, labels, cv=cv, method="predict_proba")) for model in models]
    calibrations = [_calibration(own, labels) for own in held_out]
    best = int(np.argmin([cross_entropy(f(own), labels) for f, own in zip(calibrations, held_out, strict=True)]))
    proba = models[best].set_params(n_estimators=500).fit(X, labels).predict_proba(everything)
    return {"proba": calibrations[best](scores(proba)), "held_out": calibrations[best](held_out[best])}


def _duels(model: SVC, X: Array) -> Array:
    """Each class's log-probability of winning all its one-against-one contests."""
    margins, scores = model.decision_function(X), np.zeros((len(X), len(model.classes_)))
    margins = -margins[:, None] if margins.ndim == 1 else margins
    for margin, (a, b) in zip(margins.T, combinations(range(scores.shape[1]), 2), strict=True):
        scores[:, a] += log_expit(3 * margin)
        scores[:, b] += log_expit(-3 * margin)
    return scores


def _svc(X: Array, labels: Array, everything: Array, cv: Pairs) -> Outputs:
    """Tuned for balanced accuracy. ``votes`` are its own predictions, which aim at a uniform target."""
    models = [
        SVC(C=C, gamma=factor * default_gamma(X, "rbf"), class_weight="balanced", decision_function_shape="ovo")
        for C, factor in product((1, 10, 100, 1000), (0.125, 0.5, 1, 2, 4))
    ]
    model = max(models, key=lambda m: balanced_accuracy_score(labels, cross_val_predict(m, X, labels, cv=cv)))
    held_out = np.zeros((len(X), labels.max() + 1))
    for rows, others in cv:
        held_out[others] = _duels(model.fit(X[rows], labels[rows]), X[others])
    calibration = _calibration(held_out, labels)
    proba = calibration(_duels(model.fit(X, labels), everything))
    return {"proba": proba, "held_out": calibration(held_out), "votes": model.predict(everything)}


RIVALS = {"logistic": _logistic, "svc": _svc, "trees": _trees}


def fit_model(
    name: str, data: Mapping[str, Array], split: Split, fit: Mapping[str, Array], settings: Mapping[str, Any], seed: int
) -> Outputs:
    """``seconds`` covers tuning and fitting; for all but "klr", also predicting every row and the held-out fits."""
    source, labels, start = split["source"], split["source_labels"], time.perf_counter()
    X, everything = encoded(data, source, np.arange(len(data["numbers"])))
    cv = stratified_folds(labels, FOLDS, np.random.default_rng(seed)).pairs()
    if name == "klr":  # the study's own model again, from its chosen C and gamma, for rows that it did not store
        chosen: dict[str, Any] = {key: float(fit[f"{key}_{len(source)}"]) for key in ("C", "gamma")}
        shared = {key: settings[key] for key in ("kernel", "n_components", "tol", "max_iter", "truncation")}
        model = KernelLogisticRegression(**chosen, **shared)
        held_out = cross_val_predict(model, X, labels, cv=cv, method="predict_proba")
        proba = model.fit(X, labels).predict_proba(everything).astype(np.float32)
        proba[fit["rows"]] = fit[f"proba_{len(source)}"]
        return {"proba": proba, "held_out": held_out, "seconds": fit[f"seconds_{len(source)}"]}
    if name == "auto":
        ensemble, held_out = train(data["numbers"][source], data["text"][source], labels, seed)
        outputs = {"proba": ensemble.predict_proba(data["numbers"], data["text"]), "held_out": held_out}
    else:
        outputs = RIVALS[name](X, labels, everything, cv)
    return outputs | {"proba": truncate(outputs["proba"]).astype(np.float32), "seconds": time.perf_counter() - start}
