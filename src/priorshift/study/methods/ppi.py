"""PPI++ (Angelopoulos, Duchi and Zrnic, 2023) for each class's share, scaled to sum to 1. It corrects nothing."""

import numpy as np

from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.core.arrays import Array
from priorshift.core.measures import Z_95

TITLE = "PPI++"
NEEDS = ("known",)


def powered(labels: Array, labelled: Array, others: Array) -> Array:
    """A row for each class: its share and its interval, with its own tuned weight on the probabilities."""
    truth = np.eye(labelled.shape[1])[labels]
    n = len(labels)
    rest = len(others)
    covariance = np.mean((truth - truth.mean(axis=0)) * labelled, axis=0)
    weight = (covariance / ((1 + n / rest) * np.vstack([labelled, others]).var(axis=0, ddof=1) + 1e-300)).clip(0, 1)
    missed = truth - weight * labelled
    imputed = weight * others
    shares = missed.mean(axis=0) + imputed.mean(axis=0)
    half = Z_95 * np.sqrt(missed.var(axis=0) / n + imputed.var(axis=0) / rest)
    return np.column_stack([shares, shares - half, shares + half])


def estimate(evidence: Evidence) -> Result | None:
    if (known := evidence.known) is None or evidence.target_proba is None:
        return None
    proba = np.pad(evidence.target_proba, [(0, 0), (0, 1)])
    figures = powered(known[known >= 0], proba[known >= 0], proba[known < 0]).clip(0, 1)
    return Result(unchanged(evidence), reported=figures[:, 0] / figures[:, 0].sum(), bounds=figures[:, 1:])
