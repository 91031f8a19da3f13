"""Bias-corrected temperature scaling on the known labels of all groups together."""

from priorshift.adaptation.evidence import Evidence, Result
from priorshift.study.methods._known import recalibrated, scaling_of

TITLE = "Recalibration, all groups"
NEEDS = ("known",)


def estimate(evidence: Evidence) -> Result | None:
    if (batch := evidence.batch) is None:
        return None
    return recalibrated(evidence, evidence.cached("scaling", lambda: scaling_of(batch)))
