"""EM after bias-corrected temperature scaling (Alexandari, Kundaje and Shrikumar, 2020)."""

from priorshift.adaptation.calibration import Calibration
from priorshift.adaptation.evidence import Evidence, Result
from priorshift.weights.matching import maximise_likelihood

TITLE = "BCTS + EM"
NEEDS = ("held_out",)


def estimate(evidence: Evidence) -> Result | None:
    prior, proba = evidence.source_prior, evidence.target_proba
    labelled, labels = evidence.labelled_proba, evidence.labels
    if prior is None or proba is None or labelled is None or labels is None:
        return None
    scale = evidence.cached("scale", lambda: Calibration.temperature(labelled, labels, prior))
    return Result(maximise_likelihood(scale(proba) / prior, prior), scale)
