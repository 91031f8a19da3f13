"""The default estimator, which with known labels learns from all groups at once."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from priorshift.adaptation.adapt import Adaptation
from priorshift.adaptation.estimators import auto
from priorshift.adaptation.evidence import Evidence, Result
from priorshift.adaptation.source import Source
from priorshift.study.methods._known import pooled
from priorshift.weights.correction import Estimate

TITLE = "auto"
NEEDS = ("held_out", "calibration", "features", "groups", "known")


def _learnt(source: Source, batch: Sequence[Evidence]) -> list[Adaptation]:
    from priorshift.labels.known import Known  # these import pandas
    from priorshift.labels.learning import Unlabelled, learn

    (proba, labels), shifts = pooled(batch), [own.shift for own in batch if own.shift]
    groups = np.split(np.arange(len(proba)), np.cumsum([len(shift.proba) for shift in shifts])[:-1])
    known = Known(labels, ["new"] * bool(labels.max() == proba.shape[1]))
    return learn(source, proba, groups, list(map(Unlabelled.of, shifts)), known)


def estimate(evidence: Evidence) -> Result | Estimate | None:
    if (source := evidence.source) is None or evidence.position is None:
        return auto.estimate(evidence)
    found = evidence.cached("learnt", partial(_learnt, source, evidence.batch or []))[evidence.position]
    assert found.learnt and found.intervals is not None
    figures = np.vstack([np.column_stack([found.shares, found.intervals]), found.learnt.new_shares])
    return Result(
        Estimate(source.prior, found.target_prior),
        reported=figures[:, 0],
        correction=partial(source.corrected, target_prior=found.target_prior, slope=found.slope),
        bounds=figures[:, 1:],
        accuracy=found.learnt.accuracy[1],
    )
