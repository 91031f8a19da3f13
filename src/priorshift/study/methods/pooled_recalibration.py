"""Bias-corrected temperature scaling on the known labels of all groups together."""

from priorshift.adaptation.evidence import Evidence, Result
from priorshift.study.methods._known import cached_for_batch, recalibrated, scaling_of

TITLE = "Recalibration, all groups"
NEEDS = ("known",)


def estimate(evidence: Evidence) -> Result | None:
    return None if evidence.known is None else recalibrated(evidence, cached_for_batch(evidence, scaling_of))
