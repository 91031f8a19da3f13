"""The default correction on the models and targets that people really bring."""

import copy
import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import estimated_prior, gaussian_posterior, gaussian_rows
from scipy.special import softmax
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_moons
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import priorshift
from priorshift import KernelLogisticRegressionCV, PriorShiftClassifier, weights
from priorshift.adaptation.calibration import implied_prior
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.weights import PriorShiftWarning

pytestmark = pytest.mark.filterwarnings("error::priorshift.weights.PriorShiftWarning")


def rows(counts, seed=0, distance=1.3):
    return gaussian_rows(counts, np.random.default_rng(seed), distance)


class Undersampled(LogisticRegression):
    def fit(self, X, y):
        kept = np.concatenate([np.flatnonzero(y == k)[: np.bincount(y).min()] for k in np.unique(y)])
        return super().fit(X[kept], y[kept])


class Overconfident(LogisticRegression):
    def decision_function(self, X):
        return 4 * super().decision_function(X)


FAULTY = [Undersampled(), LogisticRegression(class_weight="balanced"), Overconfident()]


@pytest.mark.parametrize("estimator", FAULTY, ids=repr)
def test_a_faulty_model_is_measured_and_corrected_once(estimator):
    model, (X, _) = PriorShiftClassifier(estimator).fit(*rows([2700, 300])), rows([1400, 600], 1)
    assert_allclose(model.source_prior_, [0.9, 0.1])
    for arguments in ({"prior": {0: 7, 1: 3}}, {"X_target": X}):
        assert np.abs(model.adapt(**arguments).predict_proba(X) - gaussian_posterior(X, [0.7, 0.3], 1.3)).mean() < 0.04
    assert_allclose(model.weights_, model.target_prior_ / model.source_prior_)
    assert_allclose(model.predict_proba(X).mean(axis=0), model.summary()["share"], atol=1e-4)
    with pytest.warns(PriorShiftWarning, match="'em' trusts the model's probabilities"):
        textbook = weights.expectation_maximization(model.estimator_.predict_proba(X), model.source_prior_)
        assert_allclose(model.adapt(X, method="em").weights_, textbook.weights, atol=1e-6)


@pytest.mark.parametrize("source_prior", [None, {0: 1, 1: 1}, {0: 95, 1: 5}])
@pytest.mark.parametrize("estimator", FAULTY, ids=repr)
def test_a_frozen_model_does_as_well_as_platt_scaling(estimator, source_prior):
    frozen = FrozenEstimator(copy.deepcopy(estimator).fit(*rows([1900, 100], distance=2)))
    labelled, (X, y) = rows([1900, 100], 1, 2), rows([4750, 250], 2, 2)
    ours = PriorShiftClassifier(frozen, source_prior=source_prior).fit(*labelled).adapt(X)
    platt = CalibratedClassifierCV(frozen).fit(*labelled)
    assert log_loss(y, ours.predict_proba(X)) < 1.02 * log_loss(y, platt.predict_proba(X))


def test_a_frozen_model_that_implies_an_absurd_mix_is_still_corrected():
    class Biased(Overconfident):
        def decision_function(self, X):
            return super().decision_function(X) + 25

    frozen, (X, y) = FrozenEstimator(Biased().fit(*rows([900, 100]))), rows([1800, 200], 2)
    model = PriorShiftClassifier(frozen).fit(*rows([900, 100], 1))
    assert model.source_prior_[0] < 0.05
    for size in (20, 2000):
        assert model.adapt(X[:: 2000 // size]).score(X, y) > 0.89
    assert model.summary()["share"][0] == pytest.approx(0.9, abs=0.03)


def test_a_study_calibrates_as_the_tool_does_however_extreme_the_probabilities():
    (X, y), new = rows([300, 200, 100]), rows([100, 100, 100], 1)[0]
    held_out, proba = (softmax(30 * np.log(gaussian_posterior(own, [0.5, 0.3, 0.2], 1.3)), axis=1) for own in (X, new))
    source = Source.of(np.arange(3), None, (Outputs(held_out), y))
    assert_allclose(source.calibration(proba), source.corrected(Outputs(proba), source.prior), atol=2e-3)


def test_a_sound_models_probabilities_stay_as_they_are():
    for seed in range(10):
        X, y = rows([300, 150, 50], seed)
        model = PriorShiftClassifier(LogisticRegression()).fit(X, y)
        assert_allclose(model.predict_proba(X), model.estimator_.predict_proba(X))


def test_a_deployed_model_needs_only_its_source_prior():
    trained, (X, _) = LogisticRegression().fit(*rows([800, 200])), rows([400, 600], 1)
    model = PriorShiftClassifier(FrozenEstimator(trained), source_prior={0: 800, 1: 200}).fit()
    with pytest.warns(PriorShiftWarning, match='No label has checked the model.*prior="estimate"'):
        assert_allclose(model.adapt(X).predict_proba(X), trained.predict_proba(X))
    assert model.mixes(X, [0] * 1000, prior="estimate")["step"][0] > 0.9
    model.adapt(X, prior="estimate")
    assert_allclose(model.source_prior_, [0.8, 0.2])
    assert_allclose(model.target_prior_, [0.4, 0.6], atol=0.06)
    assert (model.target_prior_interval_, model.label_shift_pvalue_) == (None, None)
    for estimator, prior, message in [
        (trained, {0: 1, 1: 1}, "for a FrozenEstimator"),
        (FrozenEstimator(trained), {0: 1}, "no share for '1'"),
        (FrozenEstimator(trained), [0.5, 0.5], "mapping"),
    ]:
        with pytest.raises(ValueError, match=message):
            PriorShiftClassifier(estimator, source_prior=prior).fit(*rows([9, 9]))
    with pytest.warns(PriorShiftWarning, match="fitted already.*FrozenEstimator"):
        PriorShiftClassifier(trained).fit(*rows([50, 50]))


def test_what_cannot_be_cloned_points_to_freezing():
    class Copying(LogisticRegression):
        def get_params(self, deep=True):
            return copy.deepcopy(super().get_params(deep))

    with pytest.raises(TypeError, match="FrozenEstimator"):
        PriorShiftClassifier(Copying(class_weight={0: 1, 1: 1})).fit(*rows([20, 20]))


def test_the_fitted_bias_beats_eq_5_on_four_rows_a_class():
    prior, errors = np.array([0.6, 0.25, 0.1, 0.05]), []
    for seed in range(60):
        X, y = rows([4] * 4, seed, 2.5)
        proba = gaussian_posterior(X, prior, 2.5)
        estimates = implied_prior(proba, y), weights.stationary(proba, y).source_prior
        errors.append([np.log(estimate / prior).std() for estimate in estimates])
    assert np.divide(*np.mean(errors, axis=0)) < 0.8


def test_a_smoothed_rare_class_does_not_take_over_but_a_real_outbreak_is_followed():
    prior = np.array([0.6, 0.394, 0.006])
    source, X = Source(np.array(list("abe")), prior), rows([1200, 788, 12])[0]
    with pytest.warns(PriorShiftWarning, match="'e': the likeliest share is many times"):
        assert estimated_prior(0.97 * gaussian_posterior(X, prior, 1.3) + 0.01, source).target_prior[2] < 0.03
    outbreak = gaussian_posterior(rows([1000, 600, 400], 0, 2)[0], prior, 2)
    assert estimated_prior(outbreak, source).target_prior[2] == pytest.approx(0.2, abs=0.03)


def test_a_few_rows_move_little_and_none_are_an_error():
    model, X = PriorShiftClassifier(LogisticRegression()).fit(*rows([830, 170], 0, 2)), rows([0, 60], 1, 2)[0]
    for row in X[:5]:
        assert_array_equal(model.adapt([row]).weights_, [1, 1])
        assert_allclose(model.summary()["share"], model.predict_proba([row])[0], atol=1e-6)
    assert model.adapt(X[:2]).target_prior_[1] < 0.5
    assert model.adapt(X).target_prior_[1] > 0.9
    with pytest.raises(ValueError, match="no rows"):
        model.adapt(pd.DataFrame(X)[:0])


def test_useless_features_move_nothing():
    rng = np.random.default_rng(2)
    with pytest.warns(PriorShiftWarning):
        model = (
            PriorShiftClassifier()
            .fit(rng.normal(size=(200, 3)), [0] * 140 + [1] * 60)
            .adapt(rng.normal(size=(5000, 3)))
        )
    assert_allclose(model.target_prior_, [0.7, 0.3], atol=0.02)


def test_the_line_search_does_not_overflow():
    assert KernelLogisticRegressionCV().fit(*make_moons(500, noise=0.35, random_state=0)).converged_


@pytest.mark.parametrize("kind", ["wide", "categories"])
def test_both_tests_hold_their_level_on_two_samples_of_one_population(kind):
    pvalues = []
    for seed in range(60 if kind == "wide" else 20):
        rng = np.random.default_rng(seed)
        y, width = rng.integers(2, size=500), 100 if kind == "wide" else 2
        X = pd.DataFrame(rng.normal(size=(500, width)) + 3 * np.eye(width)[y]).add_prefix("x")
        estimator = GaussianNB()
        if kind == "categories":
            X["town"] = rng.integers(100, size=500).astype(str)
            estimator = make_pipeline(
                make_column_transformer((CountVectorizer(), "town"), remainder="passthrough"), LogisticRegression()
            )
        with warnings.catch_warnings(action="ignore"):
            model = PriorShiftClassifier(estimator).fit(X[:200], y[:200]).adapt(X[200:])
        pvalues.append([model.shift_pvalue_, model.label_shift_pvalue_])
    assert (np.mean(np.array(pvalues) < 0.05, axis=0) <= 0.15).all()


@pytest.mark.filterwarnings("ignore:.*never predicted")
def test_intervals_allow_for_a_class_with_few_rows_or_say_that_they_cannot():
    prior, target, covered = np.array([0.99, 0.01]), np.array([0.5, 0.5]), []
    for seed in range(100):
        (X, y), new = rows([396, 4], seed, 3), rows([500, 500], seed + 100, 3)[0]
        source = Source(np.arange(2), prior, Labelled(gaussian_posterior(X, prior, 3), y))
        low, high = estimated_prior(gaussian_posterior(new, prior, 3), source).intervals.T
        covered.append((low <= target) & (target <= high))
    assert np.mean(covered) > 0.9
    with pytest.warns(PriorShiftWarning, match="'1': under 10 labelled rows"):
        estimated_prior(gaussian_posterior(new, prior, 3), source, "bcts")


def test_a_pipelines_columns_are_its_own_business():
    def table(counts, seed):
        X, y = rows(counts, seed, 2)
        return pd.DataFrame(X, columns=["a", "b"]).assign(id=1000 * seed + np.arange(len(y)), tags=[[1]] * len(y)), y

    (source, y), target = table([150, 100], 0), table([40, 160], 1)[0]
    model = PriorShiftClassifier(
        make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), LogisticRegression())
    )
    expected = model.fit(source, y).adapt(target).summary()
    assert expected["label_shift_pvalue"][0] > 0.05
    for variant in (target.iloc[:, ::-1], target[["b", "a"]], target.assign(id="x", more=np.inf)):
        pd.testing.assert_frame_equal(model.adapt(variant).summary(), expected)

    texts = pd.DataFrame({"text": [f"{'good' if i % 2 else 'bad'} number{i}" for i in range(80)]})
    reader = make_pipeline(make_column_transformer((CountVectorizer(), "text")), LogisticRegression())
    assert PriorShiftClassifier(reader).fit(texts, np.arange(80) % 2).adapt(texts).label_shift_pvalue_ is None


def group(kind, amount, rng, n=300):
    """Under label shift the mix changes. Under drift the features move, and P(y | x) stays."""
    if kind == "label shift":
        y = (rng.random(n) < 0.5 + 0.35 * amount).astype(int)
        return rng.normal(size=(n, 3)) + np.outer(y - 0.5, [1.5, 0, 0]), y
    X = rng.normal(size=(n, 3)) + amount * np.array([0.5, 1.0 if kind == "drift" else 0, 0])
    return X, (rng.random(n) < 1 / (1 + np.exp(-1.5 * X[:, 0]))).astype(int)


def trained(kind, estimator, amounts, n=150):
    rng = np.random.default_rng(0)
    X, y = map(np.concatenate, zip(*(group(kind, amount, rng, n) for amount in amounts), strict=True))
    return PriorShiftClassifier(estimator).fit(X, y, np.arange(len(y)) // n), rng


def test_without_groups_label_shift_is_followed_and_drift_is_held_back():
    rng = np.random.default_rng(0)
    model = PriorShiftClassifier(LogisticRegression()).fit(*group("drift", 0, rng, 1500))
    X = group("drift", 1, rng, 1000)[0]
    with pytest.warns(PriorShiftWarning, match="Label shift does not explain"):
        held = model.adapt(X).summary()
    assert "No correction was made: the features have drifted (most of all '1')" in held["reason"][0]
    assert held["explained"][0] < 0.3
    assert_allclose(held["weight"], 1)
    with pytest.warns(PriorShiftWarning, match="Label shift does not explain"):
        assert model.adapt(X, method="bcts").weights_[1] > 1.5
    model.fit(*group("label shift", 0, rng, 1500))
    assert model.adapt(group("label shift", 1, rng, 1000)[0]).summary()["step"][0] > 0.99


def test_groups_teach_what_the_features_cannot_show():
    """A move along the class boundary's normal looks like label shift, and is none."""
    with warnings.catch_warnings(action="ignore"):
        steps = {}
        for kind in ("hidden drift", "label shift"):
            model, rng = trained(kind, LogisticRegression(), np.linspace(-1, 1, 20))
            steps[kind] = model.adapt(group(kind, 1, rng)[0]).summary()["step"][0]
    assert steps["hidden drift"] < 0.25 < 0.6 < steps["label shift"]


def test_groups_that_never_shifted_do_not_forbid_a_later_correction():
    model, rng = trained("label shift", LogisticRegression(), np.zeros(12))
    assert model.adapt(group("label shift", 1, rng, 1000)[0]).summary()["step"][0] > 0.6


def test_groups_stop_a_correction_that_they_do_not_support_unless_it_is_asked_for():
    model, rng = trained("hidden drift", LogisticRegression(), np.linspace(-1, 1, 6))
    X = group("hidden drift", 0.6, rng, 500)[0]
    assert_array_equal(model.adapt(X).weights_, [1, 1])
    assert (
        "in the 6 groups that the model was trained on, correcting did not reliably help"
        in model.summary()["reason"][0]
    )
    assert 0 < model.adapt(X, prior="estimate").summary()["step"][0] < 0.5


@pytest.mark.parametrize("kind", ["label shift", "hidden drift"])
def test_the_groups_errors_give_intervals_that_neither_miss_nor_are_needlessly_wide(kind):
    amounts = np.random.default_rng(1).uniform(-1, 1, 130)
    with warnings.catch_warnings(action="ignore"):
        model, rng = trained(kind, LogisticRegression(), amounts[:30], n=300)
        X, y = map(np.concatenate, zip(*(group(kind, amount, rng) for amount in amounts[30:]), strict=True))
        found = model.mixes(X, np.arange(len(y)) // 300).query("`class` == 1")
    truth = y.reshape(100, -1).mean(axis=1)
    assert np.mean((found["low"] <= truth) & (truth <= found["high"])) >= 0.9
    assert (found["high"] - found["low"]).mean() < 1.4 * 2 * np.quantile(np.abs(found["share"] - truth), 0.95)


def test_what_groups_taught_is_saved_and_one_group_teaches_nothing(tmp_path):
    model, rng = trained("label shift", None, [-1, -0.3, 0.3, 1], n=60)
    model.save(tmp_path / "m")
    X = group("label shift", 1, rng)[0]
    pd.testing.assert_frame_equal(priorshift.load(tmp_path / "m").adapt(X).summary(), model.adapt(X).summary())
    with pytest.warns(PriorShiftWarning, match="not two groups"):
        trained("label shift", LogisticRegression(), [0])
    with pytest.raises(ValueError, match="3 values for 40 rows"):
        model.fit(*rows([20, 20]), groups=[1, 2, 3])


def test_twins_that_differ_by_a_fits_noise_are_warned_of():
    X, y = rows([150] * 3, 0, 2)
    X[y == 2] += [0, 2, -2]
    with pytest.warns(PriorShiftWarning, match="told apart"):
        weights.expectation_maximization(LogisticRegression().fit(X, y).predict_proba(X), [1, 1, 1])


def test_a_wider_spread_holds_the_correction_back():
    rng = np.random.default_rng(0)
    model = PriorShiftClassifier(LogisticRegression()).fit(*group("label shift", -0.5, rng, 1500))
    with pytest.warns(PriorShiftWarning, match="Label shift does not explain"):
        assert_allclose(model.adapt(1.5 * group("label shift", -0.5, rng, 2000)[0] + [0.7, 0, 0]).weights_, 1)


@pytest.mark.parametrize("size", [1, 2, 5, 10, 25, 300])
def test_without_a_shift_accuracy_and_log_loss_stay(size):
    prior, rng = np.array([0.6, 0.3, 0.1]), np.random.default_rng(size)
    X, y = gaussian_rows(rng.multinomial(min(400 * size, 6000), prior), rng, 1.3)
    proba = gaussian_posterior(X, prior, 1.3)
    after = priorshift.adapt(proba, dict(enumerate(prior)), by=rng.permutation(len(y)) // size, prior="estimate").proba
    assert log_loss(y, after) < 1.02 * log_loss(y, proba)
    assert np.mean(after.argmax(axis=1) == y) > np.mean(proba.argmax(axis=1) == y) - 0.003


@pytest.mark.parametrize("method", ["auto", "bcts"])
def test_intervals_neither_miss_nor_are_needlessly_wide(method):
    prior, rng, found, truth = np.array([0.5, 0.3, 0.2]), np.random.default_rng(0), [], []
    for _ in range(60):
        (X, y), counts = gaussian_rows([500, 300, 200], rng), rng.multinomial(400, rng.dirichlet([4, 4, 4]))
        target = gaussian_posterior(gaussian_rows(counts, rng)[0], prior)
        with warnings.catch_warnings(action="ignore"):
            result = priorshift.adapt(target, prior, (gaussian_posterior(X, prior), y), method=method)
        found.append(result.summary())
        truth += list(counts / 400)
    found = pd.concat(found)
    assert np.mean((found["low"] <= truth) & (truth <= found["high"])) >= 0.92
    needed = 2 * np.quantile(np.abs(found["share"] - truth), 0.95)
    assert (found["high"] - found["low"]).mean() < (1.5 if method == "auto" else 2) * needed
