"""A faulty model: boosted trees on equally many rows of each class, with nothing to say so."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from priorshift.core.arrays import Array, rank_in_class
from priorshift.study.models._task import Task, Trained

TITLE = "Undersampled"


def train(task: Task) -> Trained:
    def fitted(rows: Array) -> HistGradientBoostingClassifier:
        kept = rows[rank_in_class(task.labels[rows]) < max(np.bincount(task.labels[rows]).min(), 20)]
        model = HistGradientBoostingClassifier(max_iter=40, min_samples_leaf=5, max_features=0.3, random_state=0)
        return model.fit(task.X[kept], task.labels[kept])

    final = fitted(np.arange(len(task.X)))
    return Trained(
        lambda numbers, text: final.predict_proba(task.encode(numbers, text)),
        lambda rows, others: fitted(rows).predict_proba(task.X[others]),
    )
