"""Each model of the study, beside what its own users would get from it."""

import warnings
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from samples import gaussian_posterior, gaussian_rows
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits
from workflow_runner import ROOT

from priorshift.core.arrays import class_shares, cross_entropy
from priorshift.study.models import MODELS
from priorshift.study.models._task import Task
from priorshift.study.planning.plan import Plan

SETTINGS = Plan(ROOT, {}).config["model"]


@pytest.fixture(autouse=True)
def one_thread():
    """OpenMP's threads spin, and crawl when another test has the other core."""
    with threadpool_limits(1):
        yield


def no_text(X):
    return np.empty((len(X), 0), str)


@pytest.mark.parametrize(
    "name", sorted(set(MODELS.names()) - {"undersampled", "weighted"})
)  # which are meant to be off
def test_a_model_comes_near_the_true_posterior_in_and_out_of_fold(name):
    rng = np.random.default_rng(0)
    (X, y), (new, truth) = gaussian_rows([140, 60], rng), gaussian_rows([700, 300], rng)
    task, settings = Task(X, no_text(X), y, 0), SETTINGS if name == "klr" else {}
    trained, best = (
        MODELS.entry(name).load()(task, **settings),
        cross_entropy(gaussian_posterior(new, [0.7, 0.3]), truth),
    )
    assert cross_entropy(trained.predict(new, no_text(new)), truth) < best + 0.08
    assert (
        cross_entropy(task.out_of_fold(trained.refit) if trained.held_out is None else trained.held_out, y)
        < best + 0.15
    )


@pytest.mark.parametrize(
    ("name", "usual"),
    [
        ("svc", lambda: SVC(C=10, probability=True, random_state=0)),
        ("linear", lambda: LogisticRegression(max_iter=1000)),
        ("extra_trees", lambda: ExtraTreesClassifier(random_state=0)),
        ("boosting", lambda: HistGradientBoostingClassifier(random_state=0)),
    ],
)
def test_a_rival_is_no_worse_than_as_it_comes(name, usual):
    """On a long-tailed source and a balanced target, where poor probabilities cost accuracy."""
    frame = pd.read_csv(files("priorshift") / "data/letter.csv.gz").query("`class` in ['B', 'D', 'G', 'H', 'O']")
    X, y = frame.iloc[:, :-1].to_numpy(float), np.unique(frame["class"], return_inverse=True)[1]
    rows = np.concatenate([np.flatnonzero(y == k)[:size] for k, size in enumerate([120, 60, 30, 15, 8])])
    task, test = Task(X[rows], no_text(rows), y[rows], 0), np.arange(1500, len(y))
    ours = MODELS.entry(name).load()(task).predict(X[test], no_text(test))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        theirs = usual().fit(task.X, task.labels).predict_proba(task.encode(X[test], no_text(test)))
    accuracy, usual_accuracy = (
        np.mean((p / class_shares(y[rows], 5)).argmax(axis=1) == y[test]) for p in (ours, theirs)
    )
    assert accuracy > usual_accuracy - 0.02
