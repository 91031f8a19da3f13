"""Linear logistic regression, with C by cross-validated cross-entropy, or as the published study of shares tunes it."""

from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression

from priorshift.core.arrays import class_shares, cross_entropy, truncate
from priorshift.study.designs._rows import draw_bags, stratified_part
from priorshift.study.models._sklearn import fitted, refitter
from priorshift.study.models._task import Task, Trained
from priorshift.weights.matching import maximise_likelihood

TITLE = "Linear"


def train(task: Task, for_shares: bool = False) -> Trained:
    """``for_shares`` says that the model will be judged by its class shares, not by its predictions."""
    if for_shares:
        return fitted(task, tuned_for_shares(task))
    models = [LogisticRegression(C=C, solver="newton-cg", max_iter=200) for C in np.logspace(-2, 3, 6)]
    held_out = [task.out_of_fold(refitter(task, model)) for model in models]
    best = int(np.argmin([cross_entropy(proba, task.labels) for proba in held_out]))
    return fitted(task, models[best], held_out=held_out[best])


def tuned_for_shares(task: Task) -> LogisticRegression:
    """``C`` and ``class_weight`` with the least mean absolute error on 250 bags, from a 60/40 split."""
    rng = np.random.default_rng(task.seed)
    n_classes = int(task.labels.max()) + 1
    trained = stratified_part(task.labels, 0.6, rng)
    prior = class_shares(task.labels[trained], n_classes)
    labels = task.labels[~trained]
    bags = draw_bags(labels, rng.dirichlet(np.bincount(labels).clip(0, 1), 250), 500, rng)
    truths = np.array([class_shares(labels[bag], n_classes) for bag in bags])

    def error(model: LogisticRegression) -> float:
        likelihood = truncate(model.fit(task.X[trained], task.labels[trained]).predict_proba(task.X[~trained])) / prior
        return float(np.abs([maximise_likelihood(likelihood[bag], prior).target_prior for bag in bags] - truths).mean())

    grid = product(np.logspace(-3, 3, 7), (None, "balanced"))
    return min((LogisticRegression(C=C, class_weight=w, solver="newton-cg", max_iter=200) for C, w in grid), key=error)
