"""KDEy-ML (Moreo, González and del Coz, 2025): the likeliest mixture of each class's density of posteriors."""

import numpy as np

from priorshift._utils.parallel import blocks
from priorshift.adaptation.evidence import Evidence
from priorshift.adaptation.uncertainty import Labelled
from priorshift.core.arrays import Array, softmax
from priorshift.klr.kernels import Kernel
from priorshift.weights.correction import Estimate
from priorshift.weights.matching import maximise_likelihood

TITLE = "KDEy-ML"
NEEDS = ("held_out",)


def _log_densities(proba: Array, held_out: Labelled, bandwidth: float) -> Array:
    found = np.empty_like(proba)
    for k in range(proba.shape[1]):
        kernel = Kernel("rbf", 1 / (2 * bandwidth**2), 0, held_out.values[held_out.labels == k])
        for rows in blocks(len(proba), kernel.block_rows):
            exponents = -kernel.gamma * kernel.distances(proba[rows])
            largest = exponents.max(axis=1, keepdims=True)
            exponents -= largest
            found[rows, k] = largest[:, 0] + np.log(np.exp(exponents.clip(-700), out=exponents).mean(axis=1))
    return found


def estimate(evidence: Evidence, bandwidth: float = 0.1) -> Estimate | None:
    """``bandwidth`` is the standard deviation of the Gaussian kernel on the simplex."""
    source, proba = evidence.source, evidence.target_proba
    if proba is None or source is None or source.held_out is None:
        return None
    known = {} if evidence.memo is None else evidence.memo.setdefault(bandwidth, {})
    keys = [row.tobytes() for row in proba]
    new = [i for i, key in enumerate(keys) if key not in known]
    known.update(zip([keys[i] for i in new], _log_densities(proba[new], source.held_out, bandwidth), strict=True))
    return maximise_likelihood(softmax(np.array([known[key] for key in keys])), source.prior)
