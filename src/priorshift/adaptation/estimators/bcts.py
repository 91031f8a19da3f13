"""EM after bias-corrected temperature scaling (Alexandari, Kundaje and Shrikumar, 2020)."""

from priorshift.adaptation.evidence import Evidence, Result
from priorshift.weights.matching import maximise_likelihood

TITLE = "BCTS + EM"
NEEDS = ("held_out",)


def estimate(evidence: Evidence) -> Result | None:
    source = evidence.source
    if evidence.target_proba is None or source is None or source.held_out is None:
        return None
    return Result(maximise_likelihood(source.bcts(evidence.target_proba) / source.prior, source.prior), source.bcts)
