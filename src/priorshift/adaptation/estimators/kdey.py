"""KDEy-ML (Moreo, González and del Coz, 2025): the likeliest mixture of each class's density of posteriors."""

import numpy as np
from scipy.special import logsumexp

from priorshift._utils.parallel import blocks
from priorshift.adaptation.evidence import Evidence
from priorshift.core.arrays import softmax
from priorshift.klr.kernels import Kernel
from priorshift.weights.correction import Estimate
from priorshift.weights.matching import maximise_likelihood

TITLE = "KDEy-ML"
NEEDS = ("held_out",)
BANDWIDTH = 0.1  # of the Gaussian kernel on the simplex


def estimate(evidence: Evidence) -> Estimate | None:
    source, proba = evidence.source, evidence.target_proba
    if proba is None or source is None or source.held_out is None:
        return None
    log_density = np.empty_like(proba)
    for k in range(len(source.prior)):
        kernel = Kernel("rbf", 1 / (2 * BANDWIDTH**2), 0, source.held_out.values[source.held_out.labels == k])
        for rows in blocks(len(proba), kernel.block_rows):
            exponents = -kernel.gamma * kernel.distances(proba[rows])
            log_density[rows, k] = logsumexp(exponents, axis=1) - np.log(len(kernel.centres))
    return maximise_likelihood(softmax(log_density), source.prior)
