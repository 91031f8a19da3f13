"""Regularised learning under label shift (Azizzadenesheli, Liu, Yang and Anandkumar, 2019), on posteriors.

The weights ``1 + θ ≥ 0`` minimise ``‖C θ - b‖ + ρ ‖θ‖``. C is the soft joint confusion matrix, b the move of the
mean posterior, and ρ is ``alpha`` times a 95% bound on C's sampling error.
"""

import numpy as np
from scipy.optimize import brentq, nnls

from priorshift.adaptation.evidence import Evidence
from priorshift.core.arrays import Array, class_means
from priorshift.weights.correction import Estimate

TITLE = "RLLS (soft)"
NEEDS = ("held_out",)
_LOG_RIDGES = (-30.0, 15.0)


def estimate(evidence: Evidence, alpha: float = 0.01) -> Estimate | None:
    if not evidence.complete:
        return None
    prior, proba, labelled, labels = evidence.complete
    joint = evidence.cached("joint", lambda: class_means(labelled, labels) * prior)
    mean = proba.mean(axis=0)
    n_classes = len(prior)
    spread = 2 * np.log(2 * n_classes / 0.05) / len(labels)
    rho = alpha * (spread + 3 * spread**0.5)

    def ridge(log_ridge: float) -> Array:
        root = np.full(n_classes, np.exp(log_ridge / 2))
        return nnls(np.vstack([joint, np.diag(root)]), np.r_[mean, root], maxiter=30 * n_classes)[0]

    def excess(log_ridge: float) -> float:
        """The minimiser is that of the squared norms, at the ridge where this is zero."""
        weights = ridge(log_ridge)
        penalty = np.exp(log_ridge) * np.linalg.norm(weights - 1)
        residual = np.linalg.norm(joint @ weights - mean)
        return float(np.log((penalty + 1e-300) / (rho * residual + 1e-300)))

    low, high = _LOG_RIDGES
    found = low if excess(low) >= 0 else high if excess(high) <= 0 else brentq(excess, low, high, xtol=1e-6)
    shares = ridge(found) * prior
    return Estimate(prior, shares / shares.sum())
