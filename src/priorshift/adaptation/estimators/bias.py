"""Fit a bias for each class to labelled rows, which gives the mix that the probabilities carry. A rival to Eq. 5."""

from dataclasses import replace

from priorshift.adaptation.calibration import implied_prior
from priorshift.adaptation.evidence import Evidence
from priorshift.weights.correction import Estimate, long_tailed
from priorshift.weights.matching import maximise_likelihood

TITLE = "Fitted bias"
NEEDS = ("held_out",)


def estimate(evidence: Evidence) -> Estimate | None:
    if evidence.labelled_proba is None or evidence.labels is None:
        return None
    carried = implied_prior(evidence.labelled_proba, evidence.labels)
    if evidence.target_proba is None or evidence.source_prior is None:
        return long_tailed(carried)
    return replace(maximise_likelihood(evidence.target_proba / carried, carried), source_prior=evidence.source_prior)
