"""Count the known labels, and correct nothing."""

from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.core.measures import counted

TITLE = "Counting"
NEEDS = ("known",)


def estimate(evidence: Evidence) -> Result | None:
    if (known := evidence.known) is None or evidence.target_proba is None:
        return None
    right = evidence.target_proba[known >= 0].argmax(axis=1) == known[known >= 0]
    figures = counted(known[known >= 0], evidence.n_classes + 1)
    accuracy = counted(right.astype(int), 2)[1]
    return Result(unchanged(evidence), reported=figures[:, 0], bounds=figures[:, 1:], accuracy=accuracy)
