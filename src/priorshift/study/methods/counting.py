"""Count the known labels, and correct nothing."""

import numpy as np

from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.core.arrays import Array, class_shares
from priorshift.study.methods._known import Z

TITLE = "Counting"
NEEDS = ("known",)


def counted(labels: Array, n_classes: int) -> Array:
    """A row for each class: its share, and Wilson's interval."""
    shares, added = class_shares(labels, n_classes), Z**2 / len(labels)
    half = np.sqrt(added * shares * (1 - shares) + added**2 / 4)
    return np.column_stack([shares, *((shares + added / 2 + side * half) / (1 + added) for side in (-1, 1))])


def estimate(evidence: Evidence) -> Result | None:
    if (known := evidence.known) is None or evidence.target_proba is None:
        return None
    right = evidence.target_proba[known >= 0].argmax(axis=1) == known[known >= 0]
    figures, accuracy = counted(known[known >= 0], evidence.n_classes + 1), counted(right.astype(int), 2)[1]
    return Result(unchanged(evidence), reported=figures[:, 0], bounds=figures[:, 1:], accuracy=accuracy)
