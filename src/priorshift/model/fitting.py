"""Fit copies of someone else's scikit-learn classifier, each with its part of the fit parameters."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import InputTags, _safe_indexing, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object

from priorshift._utils.errors import warn
from priorshift.core.arrays import Array
from priorshift.core.folds import FOLDS
from priorshift.weights import PriorShiftWarning

Params = Mapping[str, Any]
FREEZE = "Wrap the fitted model in FrozenEstimator, and fit on labelled rows that it was not trained on."


def input_tags(estimator: Any) -> InputTags:
    """A plain object has none."""
    inner = estimator.estimator if isinstance(estimator, FrozenEstimator | CalibratedClassifierCV) else estimator
    return get_tags(inner).input_tags if hasattr(inner, "__sklearn_tags__") else InputTags()


def unfitted(estimator: Any, labels: Array) -> Any:
    """A copy, which is calibrated if it gives scores and no probabilities. A stack shows neither until it is fitted."""
    try:
        fresh = clone(estimator)
    except (RuntimeError, TypeError) as error:
        name = type(estimator).__name__
        raise TypeError(f"scikit-learn cannot clone this {name}. Fit it yourself. {FREEZE}") from error
    if hasattr(estimator, "classes_") and not hasattr(fresh, "classes_"):
        message = f"The estimator is fitted already, but a copy is trained anew on these rows. To keep it: {FREEZE}"
        warn(message, PriorShiftWarning)
    if hasattr(fresh, "predict_proba") or not hasattr(fresh, "decision_function"):
        return fresh
    calibrated = CalibratedClassifierCV(fresh, cv=int(np.clip(np.bincount(labels).min() - 1, 2, FOLDS)), ensemble=False)
    if get_config()["enable_metadata_routing"]:  # it would resolve an alias twice, but leaves a pipeline's alone
        calibrated.set_params(estimator=make_pipeline(fresh)).set_fit_request(sample_weight=True)
    return calibrated


def routing_to(estimator: Any) -> MetadataRouter:
    from_fit = MethodMapping().add(caller="fit", callee="fit")
    return MetadataRouter(owner="PriorShiftClassifier").add(estimator=estimator, method_mapping=from_fit)


def _addressed(estimator: Any, params: Params) -> Params:
    """Under the names that it takes. Without metadata routing, a pipeline's last step has its own name before them."""
    if params and get_config()["enable_metadata_routing"]:
        return routing_to(estimator).route_params(caller="fit", params=params).estimator.fit
    if not isinstance(estimator, Pipeline):
        return params
    step, last = estimator.steps[-1]
    prefixed = {key: value for key, value in params.items() if "__" in key}
    others = _addressed(last, {key: value for key, value in params.items() if key not in prefixed})
    return prefixed | {f"{step}__{key}": value for key, value in others.items()}


def row_weights(estimator: Any, params: Params) -> Array | None:
    """Those that reach the classifier itself, under whatever name. A scaler's own change no class mix."""
    params = _addressed(estimator, params)
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return row_weights(last, {key.removeprefix(f"{step}__"): value for key, value in params.items()})
    if "sample_weight" in params:
        return np.asarray(params["sample_weight"], float)
    inner = getattr(estimator, "estimator", None)
    return None if inner is None else row_weights(inner, params)


def _takes_groups(estimator: Any) -> bool:
    try:
        return bool(get_routing_for_object(estimator).consumes("fit", ["groups"]))
    except RuntimeError:  # some, such as AdaBoost, cannot be asked, and so nor can a search around them
        return bool(get_routing_for_object(getattr(estimator, "cv", None)).consumes("split", ["groups"]))


def _refit(estimator: Any, X: Any, y: Array, params: Params, rows: Array, others: Array) -> tuple[Any, Any]:
    """A parameter that is not one value a row, such as ``eval_set``, is passed on whole."""
    parts = [_safe_indexing(X, part) for part in (rows, others)]
    if input_tags(estimator).pairwise:
        parts = [_safe_indexing(part, rows, axis=1) for part in parts]
    sizes = {
        key: (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        for key, value in params.items()
    }
    taken = {key: _safe_indexing(value, rows) if sizes[key][:1] == y.shape else value for key, value in params.items()}
    return clone(estimator).fit(parts[0], y[rows], **_addressed(estimator, taken)), parts[1]


def trained(
    estimator: Any, X: Any, y: Array, groups: Array | None, params: Params
) -> tuple[Any, Callable[[Array, Array], tuple[Any, Any]]]:
    """The fitted copy, and a function that gives another for some rows, with the part of X for some others."""
    grouped = groups is not None and _takes_groups(estimator)
    everything = {**params, "groups": groups} if grouped else params
    fitted = clone(estimator).fit(X, y, **_addressed(estimator, everything))
    if grouped and hasattr(fitted, "best_estimator_"):  # some of the rows may have too few groups for its folds
        return fitted, partial(_refit, fitted.best_estimator_, X, y, params)
    return fitted, partial(_refit, estimator, X, y, everything)
