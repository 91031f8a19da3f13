"""Subtract ``tau`` times each class's log share from its score (Menon et al., 2021). At 1 this is the paper's Eq. 3."""

import numpy as np

from priorshift.adaptation.evidence import Evidence
from priorshift.core.arrays import softmax
from priorshift.weights.correction import Estimate

TITLE = "Logit adjustment"


def estimate(evidence: Evidence, tau: float = 1.0) -> Estimate | None:
    if (prior := evidence.source_prior) is None or evidence.target_proba is not None:
        return None
    return Estimate(prior, softmax((1 - tau) * np.log(prior)))
