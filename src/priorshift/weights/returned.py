"""Checks on what a user's estimator returned."""

from collections.abc import Callable
from typing import Any

import numpy as np

from priorshift._utils.errors import MethodError, blaming
from priorshift.core.arrays import Array
from priorshift.weights.correction import as_proba


def as_weights(values: Any, n_classes: int, described: str) -> Array:
    remedy = f"Return {n_classes} weights, one a class, a function of posteriors, or None where it does not apply."
    try:
        weights = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise MethodError(f"{described} returned a {type(values).__name__} that is not numbers. {remedy}") from None
    if weights.shape != (n_classes,):
        raise MethodError(f"{described} returned the shape {weights.shape}. {remedy}")
    faults = {
        "NaN": np.isnan(weights).any(),
        "an infinite weight": np.isinf(weights).any(),
        "a negative weight": (weights < 0).any(),
        "only zeros": not weights.any(),
    }
    for fault, found in faults.items():
        if found:
            raise MethodError(f"{described} returned {fault}. Weights must be finite, 0 or more, and not all 0.")
    return weights / weights.max()


def applied(function: Callable[[Array], Any], described: str, proba: Array) -> Array:
    with blaming(described):
        found = np.asarray(function(proba.copy()), dtype=np.float64)
    if found.shape != proba.shape:
        problem = f"returned a function that gave the shape {found.shape} for {proba.shape}"
        raise MethodError(f"{described} {problem}. Keep the rows and columns.")
    try:
        return as_proba(found, "proba")
    except ValueError:
        problem = "returned a function that gave values that are not probabilities"
        raise MethodError(f"{described} {problem}. Rows must be finite, 0 or more, and sum to 1.") from None
