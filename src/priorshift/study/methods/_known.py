"""What the methods for known labels share. Their shares have a last entry for any class that the model lacks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.core.arrays import Array, truncate
from priorshift.core.scaling import Scaling, fit_scaling

Predict = Callable[[Array], Array]  # from some of the data set's rows to their posteriors


@dataclass(frozen=True, kw_only=True)
class Retrainable(Evidence):
    """For a method that needs the "model". ``rows`` are the data set's rows behind ``target_proba``.

    ``retrain(rows, labels, pool)`` adds labelled rows to the source, and gives a model that predicts the pool's rows.
    """

    rows: Array
    retrain: Callable[[Array, Array, Array], Predict]


def pooled(batch: Sequence[Evidence]) -> tuple[Array, Array]:
    """The posteriors of all the groups' rows, and their known labels or -1."""
    return np.vstack([group.target_proba for group in batch]), np.hstack([group.known for group in batch])  # type: ignore[misc]


def scaling_of(batch: Sequence[Evidence]) -> Scaling:
    """Bias-corrected temperature scaling on the groups' known rows, with the ridge that ``bcts`` has."""
    proba, labels = pooled(batch)
    used = (labels >= 0) & (labels < proba.shape[1])
    return fit_scaling(np.log(truncate(proba[used]))[None], labels[used], (0.5, 0.5))[0]


def corrected_by(correction: Callable[[Array], Array], evidence: Evidence) -> Result:
    """As with auto, the shares are the known counts and the other rows' probabilities."""
    proba, labels = pooled([evidence])
    expected = correction(proba)[labels < 0].sum(axis=0)
    sums = np.bincount(labels[labels >= 0], minlength=proba.shape[1] + 1).astype(float)
    sums[: len(expected)] += expected
    return Result(unchanged(evidence), reported=sums / len(labels), correction=correction)


def recalibrated(evidence: Evidence, scaling: Scaling) -> Result:
    def correction(proba: Array) -> Array:
        return scaling(np.log(truncate(proba))[None])

    return corrected_by(correction, evidence)
