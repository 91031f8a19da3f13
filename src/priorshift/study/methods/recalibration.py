"""Bias-corrected temperature scaling on each group's own known labels."""

from priorshift.adaptation.evidence import Evidence, Result
from priorshift.study.methods._known import recalibrated, scaling_of

TITLE = "Recalibration"
NEEDS = ("known",)


def estimate(evidence: Evidence) -> Result | None:
    return None if evidence.known is None else recalibrated(evidence, scaling_of([evidence]))
