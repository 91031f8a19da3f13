"""What the methods for known labels share. Their shares have a last entry for any class that the model lacks."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.core.arrays import Array, truncate
from priorshift.core.scaling import Scaling, fit_scaling

Z = ndtri(0.975)


def pooled(batch: Sequence[Evidence]) -> tuple[Array, Array]:
    """The posteriors of all the groups' rows, and their known labels or -1."""
    return np.vstack([own.target_proba for own in batch]), np.hstack([own.known for own in batch])  # type: ignore[misc]


def scaling_of(batch: Sequence[Evidence]) -> Scaling:
    """Bias-corrected temperature scaling on the groups' known rows, with the ridge that ``bcts`` has."""
    proba, labels = pooled(batch)
    used = (labels >= 0) & (labels < proba.shape[1])
    return fit_scaling(np.log(truncate(proba[used]))[None], labels[used], (0.5, 0.5))[0]


def recalibrated(evidence: Evidence, scaling: Scaling) -> Result:
    """As with auto, the shares are the known counts and the other rows' probabilities."""

    def correction(proba: Array) -> Array:
        return scaling(np.log(truncate(proba))[None])

    proba, labels = pooled([evidence])
    sums = (
        np.bincount(labels[labels >= 0], minlength=proba.shape[1] + 1)
        + np.r_[correction(proba[labels < 0]).sum(axis=0), 0]
    )
    return Result(unchanged(evidence), reported=sums / len(labels), correction=correction)
