"""The model as it is. Its shares are the mean probabilities."""

from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.study.samples import EMPTY

TITLE = "Baseline"
NEEDS = ("groups", "known")  # it makes no use of them, but stands beside every method that does


def estimate(evidence: Evidence) -> Result:
    shares = None if evidence.target_proba is None else evidence.target_proba.mean(axis=0)
    return Result(unchanged(evidence), reported=shares, bounds=EMPTY)
