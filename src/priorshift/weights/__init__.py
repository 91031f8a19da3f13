"""Estimators of the class probability ratio ``w = q(y) / p(y)``, and the correction that applies it.

Posteriors are (rows, K) arrays, priors are K shares or counts, and labels are column indices. Nothing here
imports scikit-learn.
"""

from priorshift.weights.correction import Estimate, PriorShiftWarning, long_tailed, reweight
from priorshift.weights.markov import stationary
from priorshift.weights.matching import class_probability_matching, expectation_maximization

__all__ = [
    "Estimate",
    "PriorShiftWarning",
    "class_probability_matching",
    "expectation_maximization",
    "long_tailed",
    "reweight",
    "stationary",
]
