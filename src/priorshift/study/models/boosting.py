"""Histogram gradient boosting: the size of its trees and their number tuned, and calibrated out of fold."""

from itertools import islice
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier

from priorshift.core.arrays import Array, truncate
from priorshift.study.models._sklearn import best_calibrated, refitter
from priorshift.study.models._task import Task, Trained

TITLE = "Boosting"
_ROUNDS, _STEP = 120, 10
# The default of 20 rows a leaf would leave a rare class no leaf of its own.
_SETTINGS = [
    {"max_leaf_nodes": 4, "min_samples_leaf": 5, "max_features": 1.0, "learning_rate": 0.15},
    {"max_leaf_nodes": 16, "min_samples_leaf": 3, "max_features": 0.3, "learning_rate": 0.1},
]


def _scores(model: Any, X: Array) -> Array:
    return np.log(truncate(model.predict_proba(X)))


def _scores_by_round(model: Any, X: Array) -> Array:
    return np.log(truncate(np.stack(list(islice(model.staged_predict_proba(X), _STEP - 1, None, _STEP)), axis=1)))


def train(task: Task) -> Trained:
    candidates = []
    for settings in _SETTINGS:
        model = HistGradientBoostingClassifier(
            max_iter=_ROUNDS, l2_regularization=0.3, early_stopping=False, random_state=task.seed, **settings
        )
        held_out = task.out_of_fold(refitter(task, model, _scores_by_round))
        for i in range(held_out.shape[1]):
            candidates.append((clone(model).set_params(max_iter=_STEP * (i + 1)), held_out[:, i]))
    return best_calibrated(task, candidates, _scores)
