"""Subtract each class's mean score over the rows that are predicted (Zhou et al., 2024). It uses no label."""

from priorshift.adaptation.calibration import finite_log
from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.core.arrays import Array, softmax

TITLE = "Batch calibration"


def _centred(proba: Array) -> Array:
    scores = finite_log(proba)
    return softmax(scores - scores.mean(axis=0))


def estimate(evidence: Evidence) -> Result:
    return Result(unchanged(evidence), correction=_centred)
