"""Someone else's scikit-learn classifier, with all that adapting it takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import InputTags, _safe_indexing, get_tags, indexable
from sklearn.utils.metadata_routing import get_routing_for_object

from priorshift._utils.errors import listed, warn
from priorshift.adaptation.drift import Features
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.adaptation.validation import validate_on_groups
from priorshift.core.arrays import Array
from priorshift.core.folds import FOLDS, OutOfGroup, covering_folds
from priorshift.model.deployed import deployed_source
from priorshift.model.monitored import MonitoredColumns
from priorshift.weights import PriorShiftWarning
from priorshift.weights.correction import as_proba
from priorshift.weights.identifiability import naming, warn_of_single_rows
from priorshift.weights.stated import stated_counts

_FREEZE = "Wrap the fitted model in FrozenEstimator, and fit on labelled rows that it was not trained on."


def _sorted_proba(estimator: Any, X: Any) -> Array:
    proba = as_proba(estimator.predict_proba(X), "The estimator's predict_proba")
    return proba[:, np.argsort(estimator.classes_)] if hasattr(estimator, "classes_") else proba


def input_tags(estimator: Any) -> InputTags:
    """A plain object has none."""
    inner = estimator.estimator if isinstance(estimator, FrozenEstimator | CalibratedClassifierCV) else estimator
    return get_tags(inner).input_tags if hasattr(inner, "__sklearn_tags__") else InputTags()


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


def _frozen_classes(estimator: Any, given: Any) -> Array:
    """A plain object's columns are the ``given`` classes in sorted order, as in scikit-learn."""
    if not hasattr(estimator, "predict_proba"):
        raise ValueError("The frozen model has no predict_proba. Calibrate it with CalibratedClassifierCV first.")
    if not hasattr(estimator, "classes_") and isinstance(estimator.estimator, BaseEstimator):
        raise ValueError("The frozen model has no classes_. Fit it before freezing it.")
    return np.sort(getattr(estimator, "classes_", given))


def _check_frozen_classes(estimator: Any, classes: Array) -> None:
    known, given = set(_frozen_classes(estimator, classes).tolist()), set(classes.tolist())
    if given - known:
        raise ValueError(f"The frozen model has no class {listed(given - known)}. Correct or drop those rows.")
    if known - given:
        remedy = "Add at least one row of every class, or give source_prior and call fit() without rows."
        raise ValueError(f"y has no row of class {listed(known - given)}. {remedy}")


def _addressed(estimator: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Without metadata routing, a pipeline takes its last step's parameters under that step's name."""
    if get_config()["enable_metadata_routing"] or not isinstance(estimator, Pipeline):
        return dict(params)
    (step, last), own = estimator.steps[-1], {key: value for key, value in params.items() if "__" in key}
    others = _addressed(last, {key: value for key, value in params.items() if key not in own})
    return own | {f"{step}__{key}": value for key, value in others.items()}


def _refit(estimator: Any, X: Any, y: Array, params: Mapping[str, Any], rows: Array, others: Array) -> Array:
    parts = [_safe_indexing(X, part) for part in (rows, others)]
    if input_tags(estimator).pairwise:
        parts = [_safe_indexing(part, rows, axis=1) for part in parts]
    own = {key: _safe_indexing(v, rows) if np.shape(v)[:1] == y.shape else v for key, v in params.items()}
    return _sorted_proba(clone(estimator).fit(parts[0], y[rows], **_addressed(estimator, own)), parts[1])


def _trained(
    estimator: Any, X: Any, y: Array, groups: Array | None, params: Mapping[str, Any]
) -> tuple[Any, Callable[[Array, Array], Array]]:
    """The fitted copy, and a function that trains another on some rows and predicts others."""
    grouped = groups is not None and get_routing_for_object(estimator).consumes("fit", ["groups"])
    everything = {**params, "groups": groups} if grouped else params
    fitted = clone(estimator).fit(X, y, **_addressed(estimator, everything))
    if grouped and hasattr(fitted, "best_estimator_"):  # some of the rows may have too few groups for its folds
        return fitted, partial(_refit, fitted.best_estimator_, X, y, params)
    return fitted, partial(_refit, estimator, X, y, everything)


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
        if (proba := _sorted_proba(estimator, X)).shape[1] != len(classes):
            raise ValueError(f"The model has {proba.shape[1]} classes, and y has {len(classes)}. Give rows of each.")
        monitored, reference = _monitored(estimator, X, labels)
        features = partial(monitored, X) if monitored else None
        source = deployed_source(classes, counts, (Outputs.of(proba), labels), groups, reference, features)
        return cls(estimator, source, monitored)

    @classmethod
    def train(
        cls, estimator: Any, X: Any, y: Array, seed: int, groups: Array | None, params: Mapping[str, Any]
    ) -> Self:
        """``params`` go to the estimator's ``fit``. Under ``sample_weight`` the source's mix is the weighted one."""
        (classes, labels), (X,) = np.unique(y, return_inverse=True), indexable(X)
        weights = next((np.asarray(own, float) for key, own in params.items() if key.endswith("sample_weight")), None)
        estimator, refit = _trained(_unfitted(estimator, labels), X, y, groups, params)
        if len(absent := classes[(counts := np.bincount(labels, weights)) <= 0]):
            raise ValueError(f"sample_weight is zero for the class {listed(absent)}. Drop its rows, or weight them.")
        proba = np.empty((len(y), len(classes)))
        for rows, others in covering_folds(labels, np.random.default_rng(seed)):
            proba[others] = refit(rows, others)
        with naming(classes):
            warn_of_single_rows(labels)
        monitored, reference = _monitored(estimator, X, labels)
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
        outputs = Outputs.of(_sorted_proba(self.estimator, X))
        if self.monitored:
            return outputs, partial(self.monitored, X), self.monitored.feature_names
        return outputs, None, []


def _monitored(estimator: Any, X: Any, labels: Array) -> tuple[MonitoredColumns | None, Labelled | None]:
    """A precomputed kernel's columns are training rows, not features."""
    return (None, None) if input_tags(estimator).pairwise else MonitoredColumns.of(estimator.predict_proba, X, labels)
