"""A class-weighted Gaussian SVC, with probabilities as LIBSVM makes them: Platt scaling and pairwise coupling.

scikit-learn has deprecated its own route to those, ``SVC(probability=True)``.
"""

from itertools import combinations, product
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC

from priorshift._utils.parallel import blocks
from priorshift.core.arrays import Array
from priorshift.klr.kernels import default_gamma
from priorshift.study.models._sigmoid import platt
from priorshift.study.models._sklearn import fitted, refitter
from priorshift.study.models._task import Task, Trained

TITLE = "SVC"


def _margins(model: Any, X: Array) -> Array:
    """A column for each pair of classes a < b, positive in favour of a."""
    margins = model.decision_function(X)
    return -margins[:, None] if margins.ndim == 1 else margins


def _coupled(wins: Array, n_classes: int) -> Array:
    """The p that minimises ``Σ (r_ba p_a - r_ab p_b)²``, where a beats b with probability r_ab (Wu, Lin and Weng)."""
    first, second = np.triu_indices(n_classes, 1)
    diagonal = np.arange(n_classes)
    r = np.zeros((len(wins), n_classes, n_classes))
    r[:, first, second], r[:, second, first] = wins, 1 - wins
    form = -r * r.transpose(0, 2, 1)
    form[:, diagonal, diagonal] = np.square(r).sum(axis=1)
    # Adding 1 to every entry adds (Σ p)² = 1 to the sum, and makes the matrix invertible.
    proba = np.linalg.solve(form + 1, np.ones((len(wins), n_classes, 1)))[..., 0].clip(0)
    return proba / proba.sum(axis=1, keepdims=True)


def train(task: Task) -> Trained:
    labels = task.labels
    n_classes = int(task.labels.max()) + 1
    models = [
        SVC(C=C, gamma=factor * default_gamma(task.X, "rbf"), class_weight="balanced", decision_function_shape="ovo")
        for C, factor in product((1, 10, 100, 1000), (0.125, 0.5, 1, 2, 4))
    ]
    model = max(models, key=lambda m: balanced_accuracy_score(labels, task.out_of_fold(refitter(task, m, SVC.predict))))
    held_out = task.out_of_fold(refitter(task, model, _margins))
    sigmoids = []
    for margin, pair in zip(held_out.T, combinations(range(n_classes), 2), strict=True):
        rows = np.isin(labels, pair)
        sigmoids.append(platt(margin[rows], labels[rows] == pair[0]))
    slopes, offsets = np.transpose(sigmoids)

    def posteriors(margins: Array) -> Array:
        wins = expit(slopes * margins + offsets).clip(1e-7, 1 - 1e-7)
        return np.vstack([_coupled(wins[rows], n_classes) for rows in blocks(len(wins), 1 + 2**22 // n_classes**2)])

    return fitted(task, model, lambda final, X: posteriors(_margins(final, X)), posteriors(held_out))
