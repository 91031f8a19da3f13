"""Black-box shift estimation (Lipton, Wang and Smola, 2018): invert the held-out confusion matrix, then clip."""

import numpy as np

from priorshift._utils.errors import warn
from priorshift.adaptation.evidence import Evidence
from priorshift.core.arrays import class_shares
from priorshift.weights.correction import Estimate, PriorShiftWarning

TITLE = "BBSE"
NEEDS = ("held_out",)


def estimate(evidence: Evidence) -> Estimate | None:
    source = evidence.source
    if evidence.target_proba is None or source is None or source.held_out is None:
        return None
    confusion, n_classes = source.held_out.confusion, len(source.prior)
    predicted = class_shares(evidence.target_proba.argmax(axis=1), n_classes)
    change, _, rank, _ = np.linalg.lstsq(confusion, predicted - confusion @ source.prior)
    if rank < n_classes:
        message = "The confusion matrix is singular, so BBSE's shares are not unique. Use em, or add rows."
        warn(message, PriorShiftWarning)
    shares = np.clip(source.prior + change, 0, 1)
    shares = shares / shares.sum() if shares.any() else source.prior
    return Estimate(source.prior, shares, bool(rank == n_classes))
