"""EM after bias-corrected temperature scaling (Alexandari, Kundaje and Shrikumar, 2020)."""

from priorshift.adaptation.calibration import Calibration
from priorshift.adaptation.evidence import Evidence, Result
from priorshift.weights.matching import maximise_likelihood

TITLE = "BCTS + EM"
NEEDS = ("held_out",)


def estimate(evidence: Evidence) -> Result | None:
    if not evidence.complete:
        return None
    prior, proba, labelled, labels = evidence.complete
    scale = evidence.cached("scale", lambda: Calibration.temperature(labelled, labels, prior))
    return Result(maximise_likelihood(scale(proba) / prior, prior), scale)
