"""Assign the rows that are predicted to classes of given shares, at the least cost ``-log p`` (Shin et al., 2024).

The shares are the uniform target's, or else BBSE's, as its authors have it. OTTER gives only labels. So that
cross-entropy can score it too, each class's scores are moved by its price in the optimal transport.
"""

from functools import partial

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from priorshift.adaptation.calibration import finite_log
from priorshift.adaptation.estimators import bbse
from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.core.arrays import Array, softmax

TITLE = "OTTER"
NEEDS = ("held_out",)
_NO_PRESOLVE = {"presolve": False}  # which would take twenty times as long as the solution
_TIE_BREAK = 1e-4  # a row that the prices leave between two classes goes where most of it was sent


def _transported(shares: Array, proba: Array) -> Array:
    scores = finite_log(proba)
    n, K = proba.shape
    sums = sparse.vstack([sparse.kron(sparse.eye(n), np.ones(K)), sparse.kron(np.ones(n), sparse.eye(K))])
    plan = linprog(-scores.ravel(), A_eq=sums, b_eq=np.r_[np.ones(n), n * shares], options=_NO_PRESOLVE)
    return softmax(scores + plan.eqlin.marginals[n:] + _TIE_BREAK * plan.x.reshape(n, K))


def estimate(evidence: Evidence) -> Result:
    estimated = bbse.estimate(evidence)
    shares = estimated.target_prior if estimated else np.full(evidence.n_classes, 1 / evidence.n_classes)
    return Result(unchanged(evidence), correction=partial(_transported, shares))
