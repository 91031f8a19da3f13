"""Probabilistic adjusted classify and count (Bella, Ferri, Hernández-Orallo and Ramírez-Quintana, 2010).

The shares q minimise ``‖M q - m‖`` on the simplex, where M has each class's mean posterior and m the target's.
"""

import numpy as np
from scipy.optimize import nnls

from priorshift.adaptation.evidence import Evidence
from priorshift.core.arrays import class_means
from priorshift.weights.correction import Estimate

TITLE = "PACC"
NEEDS = ("held_out",)


def estimate(evidence: Evidence) -> Estimate | None:
    if not evidence.complete:
        return None
    prior, proba, labelled, labels = evidence.complete
    means = evidence.cached("means", lambda: class_means(labelled, labels))
    n_classes = len(prior)
    # On the simplex the residual is linear in q, so a loose pull of the sum towards 1 changes only q's scale.
    gaps = means - proba.mean(axis=0)[:, None]
    scaled = nnls(np.vstack([gaps, np.ones(n_classes)]), np.r_[np.zeros(n_classes), 1], maxiter=30 * n_classes)[0]
    return Estimate(prior, scaled / scaled.sum())
