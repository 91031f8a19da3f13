"""Black-box shift estimation (Lipton, Wang and Smola, 2018): invert the held-out confusion matrix.

A negative share becomes 0, and the others are scaled to sum to 1.
"""

import numpy as np

from priorshift._utils.errors import warn
from priorshift.adaptation.evidence import Evidence
from priorshift.core.arrays import class_means, class_shares
from priorshift.weights.correction import Estimate, PriorShiftWarning

TITLE = "BBSE"
NEEDS = ("held_out",)


def estimate(evidence: Evidence) -> Estimate | None:
    if not evidence.complete:
        return None
    prior, proba, labelled, labels = evidence.complete
    n_classes = len(prior)
    confusion = evidence.cached("confusion", lambda: class_means(np.eye(n_classes)[labelled.argmax(axis=1)], labels))
    predicted = class_shares(proba.argmax(axis=1), n_classes)
    change, _, rank, _ = np.linalg.lstsq(confusion, predicted - confusion @ prior)
    if rank < n_classes:
        message = "The confusion matrix is singular, so BBSE's shares are not unique. Use em, or add rows."
        warn(message, PriorShiftWarning)
    shares = np.maximum(prior + change, 0)
    shares = shares / shares.sum() if shares.any() else prior
    return Estimate(prior, shares, bool(rank == n_classes))
