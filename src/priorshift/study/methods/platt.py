"""Platt scaling of each class against the others, on labelled rows that it takes to have the target's mix.

It applies where they stand in for the source: in transfer, and for a deployed model whose training mix is not known.
"""

import numpy as np
from scipy.special import expit

from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.core.arrays import Array
from priorshift.study.samples import EMPTY

TITLE = "Platt"


def _scores(proba: Array) -> Array:
    """The logits, which sum to 0 as a linear model's do."""
    logs = np.log(proba.clip(1e-300))
    return logs - logs.mean(axis=1, keepdims=True)


def estimate(evidence: Evidence) -> Result | None:
    if evidence.labelled_proba is None or evidence.labels is None or (evidence.source and evidence.source.counted):
        return None
    from priorshift.study.models._sigmoid import platt  # which is slow to import

    scores = _scores(evidence.labelled_proba)
    slopes, offsets = np.transpose([platt(column, evidence.labels == k) for k, column in enumerate(scores.T)])

    def correction(proba: Array) -> Array:
        scaled = expit(slopes * _scores(proba) + offsets).clip(1e-300)
        return scaled / scaled.sum(axis=1, keepdims=True)

    return Result(unchanged(evidence), correction=correction, bounds=EMPTY)
