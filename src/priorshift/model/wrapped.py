"""Someone else's scikit-learn classifier, with all that adapting it takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_val_predict
from sklearn.utils import _safe_indexing, get_tags

from priorshift._utils.errors import listed, warn
from priorshift.adaptation.adapt import shares_by_class
from priorshift.adaptation.drift import Features
from priorshift.adaptation.group_validation import validate_on_groups
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array
from priorshift.core.folds import FOLDS, OutOfGroup, covering_folds
from priorshift.model.monitored import MonitoredColumns
from priorshift.weights import PriorShiftWarning
from priorshift.weights.correction import as_proba
from priorshift.weights.identifiability import naming, warn_of_single_rows

_FREEZE = "Wrap the fitted model in FrozenEstimator, and fit on labelled rows that it was not trained on."


def _sorted_proba(estimator: Any, X: Any) -> Array:
    return as_proba(estimator.predict_proba(X), "The estimator's predict_proba")[:, np.argsort(estimator.classes_)]


def _unfitted(estimator: Any, labels: Array) -> Any:
    """A copy that has ``predict_proba``."""
    try:
        fresh = clone(estimator)
    except (RuntimeError, TypeError) as error:
        name = type(estimator).__name__
        raise TypeError(f"scikit-learn cannot clone this {name}. Fit it yourself. {_FREEZE}") from error
    if hasattr(estimator, "classes_") and not hasattr(fresh, "classes_"):
        message = f"The estimator is fitted already, but a copy is trained anew on these rows. To keep it: {_FREEZE}"
        warn(message, PriorShiftWarning)
    if hasattr(fresh, "predict_proba"):
        return fresh
    return CalibratedClassifierCV(fresh, cv=int(np.clip(np.bincount(labels).min() - 1, 2, FOLDS)), ensemble=False)


def _frozen_classes(estimator: Any) -> Array:
    if not hasattr(estimator, "predict_proba"):
        raise ValueError("The frozen model has no predict_proba. Calibrate it with CalibratedClassifierCV first.")
    if not hasattr(estimator, "classes_"):
        raise ValueError("The frozen model has no classes_. Fit it before freezing it.")
    return np.sort(estimator.classes_)


def _stated_counts(classes: Array, source_prior: Mapping[Any, float]) -> Array:
    if not hasattr(source_prior, "items"):
        raise ValueError(f"source_prior must be a mapping from label to share or count, not {source_prior!r}.")
    counts, _ = shares_by_class(source_prior, classes, "source_prior")
    if len(absent := classes[counts == 0]):
        raise ValueError(f"source_prior has no share for {listed(absent)}. Every class needs one above 0.")
    return counts


def _check_frozen_classes(estimator: Any, classes: Array) -> None:
    known, given = set(_frozen_classes(estimator).tolist()), set(classes.tolist())
    if given - known:
        raise ValueError(f"The frozen model has no class {listed(given - known)}. Correct or drop those rows.")
    if known - given:
        remedy = "Add at least one row of every class, or give source_prior and call fit() without rows."
        raise ValueError(f"y has no row of class {listed(known - given)}. {remedy}")


def _refit(estimator: Any, X: Any, y: Array, rows: Array, others: Array) -> Array:
    parts = [_safe_indexing(X, part) for part in (rows, others)]
    if get_tags(estimator).input_tags.pairwise:
        parts = [_safe_indexing(part, rows, axis=1) for part in parts]
    return _sorted_proba(clone(estimator).fit(parts[0], y[rows]), parts[1])


@dataclass(frozen=True)
class WrappedModel:
    estimator: Any
    source: Source
    monitored: MonitoredColumns | None = None

    @classmethod
    def on_trust(cls, estimator: Any, source_prior: Mapping[Any, float]) -> Self:
        """A frozen model, with no labelled row to check it."""
        classes = _frozen_classes(estimator)
        return cls(estimator, Source.of(classes, _stated_counts(classes, source_prior), stated=True))

    @classmethod
    def train(
        cls, estimator: Any, X: Any, y: Array, seed: int, groups: Array | None, source_prior: Mapping[Any, float] | None
    ) -> Self:
        classes, labels = np.unique(y, return_inverse=True)
        if frozen := isinstance(estimator, FrozenEstimator):
            _check_frozen_classes(estimator, classes)
            counts = None if source_prior is None else _stated_counts(classes, source_prior)
            proba = _sorted_proba(estimator, X)
        else:
            fresh, counts = _unfitted(estimator, labels), np.bincount(labels)
            estimator, folds = clone(fresh).fit(X, y), covering_folds(labels, np.random.default_rng(seed))
            proba = as_proba(cross_val_predict(fresh, X, y, cv=folds, method="predict_proba"), "predict_proba")
            with naming(classes):
                warn_of_single_rows(labels)
        monitored, reference = MonitoredColumns.of(estimator.predict_proba, X, labels)
        source = Source.of(classes, counts, Labelled(proba, labels), reference, stated=frozen)
        if groups is not None:
            refit = partial(_refit, estimator, X, y)
            out_of_group = OutOfGroup(groups, labels, proba) if frozen else OutOfGroup.of(groups, labels, refit, seed)
            source = validate_on_groups(source, out_of_group, lambda rows: monitored(X, rows) if monitored else None)
        return cls(estimator, source, monitored)

    def outputs(self, X: Any, verbose: bool = False) -> tuple[Array, Features]:
        return _sorted_proba(self.estimator, X), lambda rows: self.monitored(X, rows) if self.monitored else None
