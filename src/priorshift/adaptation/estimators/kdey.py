"""KDEy-ML (Moreo, González and del Coz, 2025): the likeliest mixture of each class's density of posteriors."""

import numpy as np

from priorshift._utils.parallel import blocks
from priorshift.adaptation.evidence import Evidence
from priorshift.core.arrays import Array, softmax
from priorshift.klr.kernels import Kernel
from priorshift.weights.correction import Estimate
from priorshift.weights.matching import maximise_likelihood

TITLE = "KDEy-ML"
NEEDS = ("held_out",)
_MOST_CACHED = 10**6  # densities, for memory alone


def _log_densities(proba: Array, labelled: Array, labels: Array, bandwidth: float) -> Array:
    found = np.empty_like(proba)
    for k in range(proba.shape[1]):
        kernel = Kernel("rbf", 1 / (2 * bandwidth**2), 0, labelled[labels == k])
        for rows in blocks(len(proba), kernel.block_rows):
            exponents = -kernel.gamma * kernel.distances(proba[rows])
            largest = exponents.max(axis=1, keepdims=True)
            exponents -= largest
            found[rows, k] = largest[:, 0] + np.log(np.exp(exponents.clip(-700), out=exponents).mean(axis=1))
    return found


def estimate(evidence: Evidence, bandwidth: float = 0.1) -> Estimate | None:
    """``bandwidth`` is the standard deviation of the Gaussian kernel on the simplex."""
    if not evidence.complete:
        return None
    prior, proba, labelled, labels = evidence.complete
    # Targets that are drawn from one pool share many rows.
    earlier: dict[bytes, Array] = evidence.cached(("densities", bandwidth), dict)
    keys = [row.tobytes() for row in proba]
    new = [i for i, key in enumerate(keys) if key not in earlier]
    found = dict(zip([keys[i] for i in new], _log_densities(proba[new], labelled, labels, bandwidth), strict=True))
    densities = np.array([found[key] if key in found else earlier[key] for key in keys])
    if len(earlier) * len(prior) < _MOST_CACHED:
        earlier.update(found)
    return maximise_likelihood(softmax(densities), prior)
