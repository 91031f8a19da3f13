"""The source prior of a trained model, from a few labelled rows (Eq. 5)."""

import numpy as np
from numpy.typing import ArrayLike

from priorshift._utils.errors import warn
from priorshift._utils.pairing import by_names, check_paired
from priorshift.core.arrays import Array, class_means
from priorshift.weights.correction import Estimate, PriorShiftWarning, as_labels, as_proba
from priorshift.weights.identifiability import warn_if_never_predicted


def _eliminate(transitions: Array) -> Array:
    """The stationary law of a row-stochastic matrix, by Grassmann, Taksar and Heyman's elimination.

    It never subtracts, so it keeps its digits when the matrix is nearly the identity. A reducible chain leaves
    a zero or a NaN.
    """
    matrix = transitions.copy()
    law = np.ones(len(transitions))
    with np.errstate(all="ignore"):
        for k in range(len(matrix) - 1, 0, -1):
            matrix[:k, k] /= matrix[k, :k].sum()
            matrix[:k, :k] += np.outer(matrix[:k, k], matrix[k, :k])
        for k in range(1, len(matrix)):
            law[k] = law[:k] @ matrix[:k, k]
        return law / law.sum()


def stationary(auxiliary_proba: ArrayLike, auxiliary_labels: ArrayLike) -> Estimate:
    """Eq. 5: ``w = 1 / (K π)`` with ``Ĉ π = π``, for a uniform target. ``source_prior`` is π.

    The auxiliary rows may have any class mix, but need every class. A reducible chain has no unique positive
    π: the result is then ``w = 1``, not converged, with a warning.
    """
    check_paired("auxiliary_proba", auxiliary_proba, auxiliary_labels=auxiliary_labels)
    proba = as_proba(auxiliary_proba, "auxiliary_proba")
    if (order := by_names(auxiliary_proba, range(proba.shape[1]))) and order != sorted(order):
        raise ValueError("auxiliary_proba's columns are numbered out of order, so a label could mean two. Sort them.")
    means = class_means(proba, as_labels(auxiliary_labels, "auxiliary_labels", proba))
    uniform = np.full(len(means), 1 / len(means))
    prior = _eliminate(means.T)
    unique = bool((prior > np.finfo(float).tiny).all())
    if unique:
        warn_if_never_predicted(proba)
    else:
        prior = uniform
        problem = "some classes give each other no probability, so there is no unique source prior"
        remedy = "the weights stay at 1. Use unrounded probabilities or more labelled rows"
        warn(f"The auxiliary rows' chain is reducible: {problem} and {remedy}.", PriorShiftWarning)
    return Estimate(prior, uniform, unique, residual=float(np.linalg.norm(means @ prior - prior)))
