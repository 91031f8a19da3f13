import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian_posterior, gaussian_rows
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from priorshift import KernelLogisticRegression, KernelLogisticRegressionCV, PriorShiftClassifier, weights
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.weights import PriorShiftWarning

rng = np.random.default_rng(0)
NAMES = np.array(["a", "b", "c"])
SOURCE, TARGET = np.array([0.6, 0.3, 0.1]), np.array([0.1, 0.3, 0.6])
X, y = gaussian_rows([1440, 720, 240], rng)
X_target, y_target = gaussian_rows([200, 600, 1200], rng)


@pytest.fixture
def model():
    return PriorShiftClassifier(LogisticRegression()).fit(X, NAMES[y])


@pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
@parametrize_with_checks(
    [
        KernelLogisticRegression(),
        KernelLogisticRegressionCV(),
        PriorShiftClassifier(),
        PriorShiftClassifier(LogisticRegression(solver="newton-cholesky")),
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_a_known_prior_applies_eq_2_and_never_compounds(model):
    plain = LogisticRegression().fit(X, y).predict_proba(X_target)
    assert_allclose(model.predict_proba(X_target), plain)
    assert model.adapt(prior="uniform").adapt(X_target).adapt(prior={"c": 60, "a": 10, "b": 30}) is model
    assert_allclose(model.weights_, TARGET / SOURCE)
    assert_allclose(model.predict_proba(X_target), weights.reweight(plain, TARGET / SOURCE))
    assert model.target_prior_interval_ is None
    assert_allclose(model.adapt(prior="source").predict_proba(X_target), plain)


@pytest.mark.parametrize("method", ESTIMATORS.names())
def test_every_method_finds_the_target_and_gains(model, method):
    before = model.score(X_target, NAMES[y_target])
    model.adapt(X_target, method=method)
    assert_allclose(model.target_prior_, TARGET, atol=0.06)
    assert np.all((model.target_prior_interval_[:, 0] < TARGET) & (model.target_prior_interval_[:, 1] > TARGET))
    assert model.shift_pvalue_ < 1e-6 < 0.05 < model.label_shift_pvalue_
    assert model.score(X_target, NAMES[y_target]) > before + 0.05


def test_a_frozen_model_gets_its_source_prior_from_its_probabilities_not_from_counts():
    trained = LogisticRegression().fit(X, y)
    model = PriorShiftClassifier(FrozenEstimator(trained)).fit(X_target, y_target)
    assert_allclose(model.source_prior_, SOURCE, atol=0.07)
    assert_allclose(model.adapt(prior="uniform").weights_, 1 / (3 * model.source_prior_))
    assert_allclose(model.adapt(X).target_prior_, SOURCE, atol=0.07)
    assert model.shift_pvalue_ is None
    with pytest.raises(ValueError, match="no row of class '2'"):
        clone(model).fit(X[y < 2], y[y < 2])
    with pytest.raises(ValueError, match="has no class '3'"):
        clone(model).fit(X, y + 1)


def test_the_recipe_comes_near_the_true_posterior_on_unscaled_rows():
    scale = np.array([1e-3, 1, 1e6])
    model = PriorShiftClassifier().fit(X[::4] * scale + 5, y[::4]).adapt(X_target * scale + 5)
    assert np.abs(model.predict_proba(X_target * scale + 5) - gaussian_posterior(X_target, TARGET)).mean() < 0.04


def test_frames_may_hold_text_dates_and_gaps():
    labels = np.arange(90) % 3
    frame = pd.DataFrame(
        {
            "colour": np.array(["red", "blue", "blue"])[labels],
            "code": pd.Categorical(np.array([1, 1, 2])[labels]),
            "size": pd.array([None, *np.arange(89) % 7], dtype="Int64"),
            "when": pd.date_range("2020-01-01", periods=90),
        }
    )
    model = PriorShiftClassifier().fit(frame, labels)
    later = frame.assign(code=frame["code"].astype(float), size=np.nan)
    assert_array_equal(model.predict(later), labels)
    with pytest.raises(ValueError, match="'size' holds numbers"):
        model.predict(frame.assign(size="big"))
    with pytest.raises(ValueError, match="'size' has an infinite"):
        model.predict(frame.assign(size=np.inf))


def test_pipelines_searches_and_pickles():
    pipeline = make_pipeline(StandardScaler(), PriorShiftClassifier(LogisticRegression()))
    best = GridSearchCV(pipeline, {"priorshiftclassifier__estimator__C": [1e-5, 1]}, cv=2).fit(X, y).best_estimator_
    assert best[-1].estimator_.C == 1
    best[-1].adapt(best[:-1].transform(X_target))
    assert_array_equal(pickle.loads(pickle.dumps(best)).predict_proba(X), best.predict_proba(X))
    assert not hasattr(clone(best[-1]), "weights_")


def test_classifiers_of_documents_and_without_probabilities():
    documents = ["good fine"] * 20 + ["bad poor"] * 20
    model = PriorShiftClassifier(make_pipeline(CountVectorizer(), LinearSVC())).fit(documents, [1] * 20 + [0] * 20)
    model.adapt(["bad poor"] * 45 + ["good fine"] * 5)
    assert_allclose(model.target_prior_, [0.9, 0.1], atol=0.02)
    assert model.label_shift_pvalue_ is None


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_a_class_with_one_row_works_with_a_warning(estimator):
    with pytest.warns(PriorShiftWarning, match="'d': only one training row"):
        model = PriorShiftClassifier(estimator).fit(np.vstack([X[::24], [9, 9, 9]]), [*NAMES[y[::24]], "d"])
    assert model.adapt(prior="uniform").predict([[9, 9, 9]]) == ["d"]


def test_only_a_zero_makes_a_class_absent(model):
    assert_allclose(model.adapt(prior=pd.Series({"a": 3, "b": 0, "c": 1})).target_prior_, [0.75, 0, 0.25])
    with pytest.raises(ValueError, match="leaves out 'b'"):
        model.adapt(prior={"a": 3, "c": 1})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either X_target"),
        ({"X_target": X, "prior": "uniform"}, "not both"),
        ({"X_target": X, "method": "emm"}, "Did you mean 'em'"),
        ({"prior": [0.2, 0.3, 0.5]}, "mapping from label"),
        ({"prior": {"a": 1, "z": 1}}, "unknown class 'z'"),
        ({"prior": {"a": 0.5, "b": 0.2}}, "leaves out 'c'"),
        ({"prior": {"a": -1, "b": 1, "c": 1}}, "not negative"),
    ],
)
def test_wrong_adaptations_are_explained(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.adapt(**arguments)


def test_a_function_is_a_method_and_cannot_harm_the_model(model):
    def one_step(evidence):
        assert evidence.labelled_proba.shape == (len(evidence.labels), 3)
        found = 7 * evidence.target_proba.mean(axis=0) / evidence.source_prior
        evidence.source_prior[:] = 0
        return found

    expected = model.predict_proba(X_target).mean(axis=0)
    assert_allclose(model.adapt(X_target, method=one_step).target_prior_, expected)
    assert_allclose(model.source_prior_, SOURCE)
    model.adapt(X_target, method=lambda e: weights.expectation_maximization(e.target_proba, e.source_prior))
    assert_allclose(model.weights_, clone(model).fit(X, NAMES[y]).adapt(X_target, method="em").weights_)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda: 1 / 0, r"raised ZeroDivisionError at line \d+ of test_classifier.py"),
        (lambda: [1, 2], r"returned the shape \(2,\)"),
        (lambda: [1, np.nan, 1], "returned NaN"),
        (lambda: [1, -1, 1], "returned a negative weight"),
        (lambda: [0, 0, 0], "returned only zeros"),
        (lambda: {"a": 1}, "returned a dict"),
        (lambda: None, "does not apply"),
    ],
)
def test_a_faulty_function_is_named(model, result, message):
    def mine(evidence):
        return result()

    with pytest.raises(ValueError, match=f"'mine' {message}"):
        model.adapt(X_target, method=mine)


@pytest.mark.parametrize("cell", ["?", " n/a", 1e9, -1e30])
def test_one_wild_cell_does_not_cost_its_column(cell):
    frame = pd.DataFrame(X[::8]).astype(object)
    frame.iloc[0, 1] = cell
    model = PriorShiftClassifier().fit(frame if cell in (1e9, -1e30) else frame.astype({1: str}), y[::8])
    assert np.abs(model.predict_proba(X) - gaussian_posterior(X, SOURCE)).mean() < 0.05


def test_the_recipe_finds_a_threshold_on_one_column_among_many():
    rows = np.random.default_rng(0).lognormal(size=(2400, 20))
    labels = (rows[:, 7] > 1.3) & (rows[:, 2] < 3)
    assert PriorShiftClassifier().fit(rows[:400], labels[:400]).score(rows[400:], labels[400:]) > 0.98


def test_other_libraries_frames_and_missing_marks_give_the_same_model():
    frame = pd.DataFrame(X[::40], columns=list("abc")).assign(shop=["north", "south", None] * 20)
    frame.loc[3, "a"] = np.nan
    expected = PriorShiftClassifier().fit(frame, y[::40]).predict_proba(frame)
    for other in (pa.table(frame), frame.convert_dtypes(), frame.astype(object).where(frame.notna(), pd.NA)):
        assert_allclose(PriorShiftClassifier().fit(other, y[::40]).predict_proba(other), expected)


def test_an_unused_category_at_zero_is_no_unknown_class(model):
    counts = pd.Series(pd.Categorical(list("abcc"), list("abcz"))).value_counts()
    assert_allclose(model.adapt(prior=counts).target_prior_, [0.25, 0.25, 0.5])


@pytest.mark.parametrize("landmarks", [None, 10_000])
def test_a_sample_weight_is_that_many_copies(landmarks):
    rows, labels, counts = X[::30], y[::30], np.arange(80) % 4
    model = KernelLogisticRegression(20, tol=1e-10, n_components=landmarks)
    expected = clone(model).fit(rows.repeat(counts, axis=0), labels.repeat(counts))
    model.fit(rows, labels, sample_weight=counts)
    assert model.objective_ == pytest.approx(expected.objective_)
    assert_allclose(np.exp(model.predict_log_proba(X_target)), expected.predict_proba(X_target), atol=1e-5)


@pytest.mark.parametrize("cv", [3, LeaveOneGroupOut()])
def test_the_search_keeps_groups_together(cv):
    """Each group is copies of one row, with a label of chance: only a leak can predict it."""
    groups = np.arange(120) // 6
    rows, labels = np.random.default_rng(0).normal(size=(20, 3))[groups], groups % 2
    leaky = KernelLogisticRegressionCV().fit(rows, labels).cv_results_["cross_entropy"].min()
    assert (
        leaky
        < 0.1
        < 0.5
        < KernelLogisticRegressionCV(cv=cv).fit(rows, labels, groups).cv_results_["cross_entropy"].min()
    )


def test_the_search_warns_of_a_class_that_no_fold_can_score():
    with pytest.warns(PriorShiftWarning, match="'3': only one training row"):
        KernelLogisticRegressionCV().fit(X[::40], [*y[::40][:-1], 3])
