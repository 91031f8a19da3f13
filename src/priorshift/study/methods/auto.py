"""The default estimator, which with known labels learns from all groups at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from priorshift.adaptation.adapt import Adaptation
from priorshift.adaptation.estimators import auto
from priorshift.adaptation.evidence import Evidence, Result, unchanged
from priorshift.adaptation.labelled import LabelledTarget, from_labels
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.source import Source
from priorshift.adaptation.validation import supported
from priorshift.study.methods._known import pooled
from priorshift.weights.correction import Estimate

TITLE = "auto"
NEEDS = ("held_out", "calibration", "features", "groups", "known", "all_periods")


def _adaptations(source: Source, batch: Sequence[Evidence]) -> list[Adaptation]:
    proba, labels = pooled(batch)
    shifts = [group.shift for group in batch if group.shift]
    groups = np.split(np.arange(len(proba)), np.cumsum([len(shift.proba) for shift in shifts])[:-1])
    periods = np.unique([group.period for group in batch], return_inverse=True)[1]
    return from_labels(source, LabelledTarget(Outputs(proba), groups, periods, labels, np.array(["new"])), shifts)[0]


def estimate(evidence: Evidence) -> Result | Estimate | None:
    if (source := evidence.source) is None or evidence.position is None:
        result = auto.estimate(evidence)
        if isinstance(result, Result) and source and not supported(source):
            return replace(result, estimate=unchanged(evidence), step=0.0)
        return result
    found = evidence.cached("adaptations", partial(_adaptations, source, evidence.batch or []))[evidence.position]
    if not found.label_fit or found.intervals is None:  # before the first label of a class that the model has
        return None
    figures = np.vstack([np.column_stack([found.shares, found.intervals]), found.label_fit.new_shares])
    return Result(
        Estimate(source.prior, found.target_prior),
        reported=figures[:, 0],
        correction=lambda proba: found.corrected(source, Outputs(proba)),
        bounds=figures[:, 1:],
        accuracy=found.label_fit.accuracy[1],
    )
