"""The recipe on tables that are large enough to hold rows out."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs, gaussian_posterior, gaussian_rows
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

import priorshift
from priorshift import PriorShiftClassifier
from priorshift.recipe import landmarks, many_rows, training
from priorshift.recipe.trees import Trees

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")


@pytest.fixture(autouse=True)
def in_miniature(monkeypatch):
    monkeypatch.setattr(training, "FEW_ROWS", 400)
    for name, value in {"_FIRST_SAMPLE": 200, "_SECOND_SAMPLE": 600, "_SAMPLE_HELD_OUT": 200, "_LANDMARKS": 60}.items():
        monkeypatch.setattr(many_rows, name, value)


def trained(X, y):
    return training.train(X, np.empty((len(X), 0)), y)


def proba_of(found, X):
    return found.ensemble.predict_proba(X, np.empty((len(X), 0)))


def rules(n, seed):
    """Thresholds in a few of many columns, and a gap that says something."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 12)).round(1)
    y = np.where(X[:, 0] > 0.5, X[:, 1] > 0, 2 * (X[:, 2] > -0.5) * (X[:, 3] < 1))
    X[(y == 2) & (rng.random(n) < 0.5), 4] = np.nan
    return X, np.where(rng.random(n) < 0.05, rng.integers(3, size=n), y)


def clusters(n, seed):
    """Far more clusters than landmarks, each of one class."""
    rng, centres = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(250, 8))
    cluster = rng.integers(250, size=n)
    return centres[cluster] + 0.25 * rng.normal(size=(n, 8)), cluster % 4


@pytest.mark.parametrize("classes", [2, 5])
def test_the_arrays_of_trees_give_scikit_learns_scores(classes):
    X, y = blobs(500, classes)
    model = HistGradientBoostingClassifier(max_iter=12).fit(X[:, [3, 0, 2]], y)
    expected = list(model.staged_decision_function(X[:, [3, 0, 2]] + 0.1))[9].reshape(500, -1)
    scores = Trees.of(model, 10, np.array([3, 0, 2])).scores(X + 0.1, classes)
    assert_allclose(scores, np.pad(expected, [(0, 0), (classes == 2, 0)]), atol=1e-12)


def test_a_smooth_problem_keeps_its_few_landmarks_and_its_held_out_rows_are_honest():
    X, y = gaussian_rows([1200, 600, 200], np.random.default_rng(0))
    found, true = trained(X, y), gaussian_posterior(X, [0.6, 0.3, 0.1])
    assert max(len(member.centres) for member in found.ensemble.members) <= 60
    assert np.bincount(y[found.held_out_rows]).tolist() == [240, 120, 40]
    assert np.abs(found.held_out - true[found.held_out_rows]).mean() < 0.03
    assert np.abs(proba_of(found, X) - true).mean() < 0.03
    assert np.abs(found.refit(np.arange(0, 2000, 2), np.arange(1, 2000, 2)) - true[1::2]).mean() < 0.04


@pytest.mark.parametrize("make", [rules, clusters])
def test_boosting_does_not_beat_it(make):
    (X, y), (new, truth) = make(1500, 0), make(2000, 1)
    found, peer = (
        trained(X, y),
        HistGradientBoostingClassifier(l2_regularization=1, early_stopping=True, random_state=0),
    )
    ours, theirs = proba_of(found, new), peer.fit(X, y).predict_proba(new)
    assert np.mean(ours.argmax(axis=1) == truth) > np.mean(theirs.argmax(axis=1) == truth) - 0.005
    assert log_loss(truth, ours) < 1.03 * log_loss(truth, theirs)
    assert make is rules or len(found.ensemble.members[0].centres) == len(X)


def test_beyond_the_exact_size_a_model_has_landmarks_or_a_sample_of_the_rows(monkeypatch):
    for module in (landmarks, many_rows):
        monkeypatch.setattr(module, "EXACT_ROWS", 1200)
    monkeypatch.setattr(landmarks, "LANDMARKS", 100)
    found, (new, truth) = trained(*clusters(1500, 0)), clusters(500, 1)
    assert len(found.ensemble.members[0].centres) == 1200
    assert np.mean(proba_of(found, new).argmax(axis=1) == truth) > 0.9


@pytest.mark.parametrize("constant", [False, True])
def test_rare_classes_many_classes_and_constant_features(constant):
    X, y = blobs(600, 3 if constant else 110, features=6, spread=3)
    y[:3] = y.max() + np.array([1, 2, 2])
    found = trained(X * (not constant), y)
    assert set(y[found.held_out_rows]) == set(y) and (found.ensemble.trees is None or constant)
    accuracy = np.mean(found.held_out.argmax(axis=1) == y[found.held_out_rows])
    assert accuracy < 0.4 if constant else accuracy > 0.7


def test_trees_are_stored_and_keep_their_classes(tmp_path):
    (X, y), (new, truth), names = rules(1000, 0), rules(300, 1), np.array(["10", "2", "b"])
    model = PriorShiftClassifier().fit(pd.DataFrame(X), names[y], groups=np.arange(1000) % 2)
    assert model._model.ensemble.trees and model.score(new, names[truth]) > 0.9
    model.save(tmp_path / "m")
    for again in (priorshift.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(again.predict_proba(new), model.predict_proba(new))
    assert_allclose(model.predict_proba(new[:1]), model.predict_proba(new)[:1], atol=1e-6)
