"""Train a predictor's model again, with more labelled rows."""

from dataclasses import replace
from functools import partial

import numpy as np

from priorshift.core.arrays import Array
from priorshift.study.choices import Choice
from priorshift.study.engine.fitting import fit
from priorshift.study.engine.predicting import Predictor
from priorshift.study.methods._known import Predict
from priorshift.study.samples import EMPTY, Split, Target


def retrained(predictor: Predictor, model: Choice, rows: Array, labels: Array, pool: Array) -> Predict:
    """Tuned, trained and calibrated as at first, on the source and these rows. It predicts rows of the ``pool``."""
    first = predictor.split
    source = np.r_[first.source, rows]
    source_labels = np.r_[first.source_labels, labels]
    split = Split(source, np.unique(pool), seed=first.seed, source_labels=source_labels)
    [fitted] = fit(model, predictor.data, [split], hold_out=predictor.calibration != "none")
    again = replace(predictor, split=split, fit=fitted, rows=EMPTY, proba=EMPTY)
    return partial(again.posteriors, Target())
