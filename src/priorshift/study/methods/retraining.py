"""Train the study's model again, on the source and the known labels of all groups that this one may learn from."""

import numpy as np

from priorshift.adaptation.evidence import Evidence, Result
from priorshift.study.methods._known import Predict, Retrainable, corrected_by, pooled

TITLE = "Retraining"
NEEDS = ("known", "model")


def _retrained(evidence: Retrainable) -> Predict:
    """One model serves all groups of a period."""
    batch = [group for group in evidence.batch or [] if isinstance(group, Retrainable)]
    rows = np.concatenate([group.rows for group in batch])
    _, labels = pooled(batch)
    pool = np.concatenate([group.rows for group in batch if group.period == evidence.period])
    return evidence.retrain(rows[labels >= 0], labels[labels >= 0], pool)


def estimate(evidence: Evidence) -> Result | None:
    """A model's stored outputs cannot be retrained."""
    if evidence.known is None or not isinstance(evidence, Retrainable):
        return None
    predict = evidence.cached("model", lambda: _retrained(evidence))
    proba = predict(evidence.rows)
    return corrected_by(lambda _: proba, evidence)
