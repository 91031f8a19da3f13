"""500 extra trees, tuned with 100 and calibrated out of fold."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier

from priorshift.core.arrays import Array
from priorshift.study.models._sklearn import best_calibrated, refitter
from priorshift.study.models._task import Task, Trained

TITLE = "Extra trees"
_SETTINGS = [("sqrt", 1), (0.5, 1), (1.0, 1), (0.5, 4)]  # the columns tried at a split, and the least rows a leaf


def _scores(model: Any, X: Array) -> Array:
    return np.log(model.predict_proba(X) + 0.002)  # a class with no vote among some hundred trees is not impossible


def train(task: Task) -> Trained:
    candidates = []
    for columns, leaf in _SETTINGS:
        small = ExtraTreesClassifier(100, max_features=columns, min_samples_leaf=leaf, random_state=task.seed)
        candidates.append((clone(small).set_params(n_estimators=500), task.out_of_fold(refitter(task, small, _scores))))
    return best_calibrated(task, candidates, _scores)
