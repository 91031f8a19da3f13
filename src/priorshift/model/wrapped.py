"""Someone else's scikit-learn classifier, with all that adapting it takes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import indexable

from priorshift._utils.errors import listed
from priorshift._utils.pairing import by_names
from priorshift.adaptation.drift import Features
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.adaptation.validation import validate_on_groups
from priorshift.core.arrays import Array
from priorshift.core.folds import OutOfGroup, covering_folds
from priorshift.model.deployed import deployed_source
from priorshift.model.fitting import input_tags, row_weights, trained, unfitted
from priorshift.model.monitored import MonitoredColumns
from priorshift.weights.correction import as_proba
from priorshift.weights.identifiability import naming, warn_of_single_rows
from priorshift.weights.stated import stated_counts


def _sorted_proba(estimator: Any, X: Any, classes: Array) -> Array:
    """A classifier that gives only labels has 1 for its own, and 0 for the others."""
    if not hasattr(estimator, "predict_proba"):
        return (estimator.predict(X)[:, None] == classes).astype(float)
    given = estimator.predict_proba(X)
    proba = as_proba(given, "The estimator's predict_proba")
    if order := by_names(given, classes):
        return proba[:, order]
    return proba[:, np.argsort(estimator.classes_)] if hasattr(estimator, "classes_") else proba


def _frozen_classes(estimator: Any, given: Any) -> Array:
    """A plain object's columns are the ``given`` classes in sorted order, as in scikit-learn."""
    if not hasattr(estimator, "predict_proba"):
        raise ValueError("The frozen model has no predict_proba. Calibrate it with CalibratedClassifierCV first.")
    if not hasattr(estimator, "classes_") and isinstance(estimator.estimator, BaseEstimator):
        raise ValueError("The frozen model has no classes_. Fit it before freezing it.")
    return np.sort(getattr(estimator, "classes_", given))


def _check_frozen_classes(estimator: Any, classes: Array) -> None:
    known = set(_frozen_classes(estimator, classes).tolist())
    given = set(classes.tolist())
    if given - known:
        raise ValueError(f"The frozen model has no class {listed(given - known)}. Correct or drop those rows.")
    if known - given:
        remedy = "Add at least one row of every class, or give source_prior and call fit() without rows."
        raise ValueError(f"y has no row of class {listed(known - given)}. {remedy}")


@dataclass(frozen=True)
class WrappedModel:
    estimator: Any
    source: Source
    monitored: MonitoredColumns | None = None

    @classmethod
    def on_trust(cls, estimator: Any, source_prior: Mapping[Any, float] | None) -> Self:
        """A frozen model, with no labelled row to check it."""
        classes = _frozen_classes(estimator, [label for label, _ in getattr(source_prior, "items", list)()])
        if source_prior is None:
            if not len(classes):
                raise ValueError("The frozen model has no classes_. Name the classes in source_prior.")
            return cls(estimator, replace(deployed_source(classes, "uniform"), counted=False))
        return cls(estimator, deployed_source(classes, stated_counts(classes, source_prior)))

    @classmethod
    def measure(
        cls, estimator: Any, X: Any, y: Array, groups: Array | None, source_prior: Mapping[Any, float] | None
    ) -> Self:
        """A frozen model, on labelled rows that it has not seen."""
        classes, labels = np.unique(y, return_inverse=True)
        _check_frozen_classes(estimator, classes)
        counts = None if source_prior is None else stated_counts(classes, source_prior)
        proba = _sorted_proba(estimator, X, classes)
        if proba.shape[1] != len(classes):
            raise ValueError(f"The model has {proba.shape[1]} classes, and y has {len(classes)}. Give rows of each.")
        monitored, reference = _monitored(estimator, X, classes, labels)
        features = partial(monitored, X) if monitored else None
        source = deployed_source(classes, counts, (Outputs.of(proba), labels), groups, reference, features)
        return cls(estimator, source, monitored)

    @classmethod
    def train(
        cls, estimator: Any, X: Any, y: Array, seed: int, groups: Array | None, params: Mapping[str, Any]
    ) -> Self:
        """``params`` go to the estimator's ``fit``. Under ``sample_weight`` the source's mix is the weighted one."""
        classes, labels = np.unique(y, return_inverse=True)
        (X,) = indexable(X)
        estimator = unfitted(estimator, labels)
        weights = row_weights(estimator, params)
        estimator, fitted_to = trained(estimator, X, y, groups, params)

        def refit(rows: Array, others: Array) -> Array:
            return _sorted_proba(*fitted_to(rows, others), classes)

        counts = np.bincount(labels, weights)
        if len(absent := classes[counts <= 0]):
            raise ValueError(f"sample_weight is zero for the class {listed(absent)}. Drop its rows, or weight them.")
        proba = np.empty((len(y), len(classes)))
        for rows, others in covering_folds(labels, np.random.default_rng(seed)):
            proba[others] = refit(rows, others)
        with naming(classes):
            warn_of_single_rows(labels)
        monitored, reference = _monitored(estimator, X, classes, labels)
        used = slice(None) if weights is None else weights > 0
        source = Source.of(classes, counts, (Outputs.of(proba[used]), labels[used]), reference)
        if weights is not None:
            source = replace(source, rows=weights.sum() ** 2 / (weights @ weights))
        if groups is not None:
            out_of_group = OutOfGroup.of(groups, labels, refit, seed, weights)
            source = validate_on_groups(source, out_of_group, lambda rows: monitored(X, rows) if monitored else None)
        return cls(estimator, source, monitored)

    def outputs(self, X: Any) -> tuple[Outputs, Features | None, list[str]]:
        """The probabilities, any features of the rows, and the names of those."""
        outputs = Outputs.of(_sorted_proba(self.estimator, X, self.source.classes))
        if self.monitored:
            return outputs, partial(self.monitored, X), self.monitored.feature_names
        return outputs, None, []


def _monitored(
    estimator: Any, X: Any, classes: Array, labels: Array
) -> tuple[MonitoredColumns | None, Labelled | None]:
    """A precomputed kernel's columns are training rows, not features."""
    predict = partial(_sorted_proba, estimator, classes=classes)
    return (None, None) if input_tags(estimator).pairwise else MonitoredColumns.of(predict, X, labels)
