import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from priorshift import KernelLogisticRegression, KernelLogisticRegressionCV
from priorshift.core.folds import stratified_folds
from priorshift.klr import estimators
from priorshift.klr.search import DEFAULT_CS, GAMMA_FACTORS


@pytest.mark.parametrize("classes", [2, 4])
def test_search_agrees_with_an_exhaustive_grid(classes):
    X, y = blobs(200, classes, spread=0.8)
    Cs, gammas, cv = [0.1, 1, 10, 100, 1000], [0.01, 0.04, 0.16, 0.64, 2.56], StratifiedKFold(4)
    grid = GridSearchCV(KernelLogisticRegression(), {"C": Cs, "gamma": gammas}, cv=cv, scoring="neg_log_loss").fit(X, y)
    results = grid.cv_results_
    expected = {(p["C"], p["gamma"]): -s for p, s in zip(results["params"], results["mean_test_score"], strict=True)}
    ours = KernelLogisticRegressionCV(Cs=Cs, gammas=gammas, cv=cv).fit(X, y)
    visited = list(zip(ours.cv_results_["C"], ours.cv_results_["gamma"], strict=True))
    assert len(visited) < len(expected)
    assert_allclose(ours.cv_results_["cross_entropy"], [expected[cell] for cell in visited], rtol=0.04)
    assert expected[ours.C_, ours.gamma_] <= 1.01 * min(expected.values())
    assert_array_equal(ours.dual_coef_, KernelLogisticRegression(ours.C_, gamma=ours.gamma_).fit(X, y).dual_coef_)


def test_folds_spread_small_classes_and_keep_single_rows():
    labels = np.repeat([0, 1, 2], [11, 2, 1])
    folds = stratified_folds(labels, 5, np.random.default_rng(0))
    assert folds.test.sum(axis=0).tolist() == [1] * 13 + [0]
    assert all(set(labels[train]) == {0, 1, 2} for train in folds.train)


@pytest.mark.parametrize("cv", [5, [(np.arange(60), np.arange(60, 91))]], ids=["ours", "given"])
def test_a_class_absent_from_a_fold_is_still_learnt(cv):
    X, y = blobs(90, spread=4)
    X, y = np.vstack([X, [[25, 25, 25, 25]]]), np.r_[y, 3]
    model = KernelLogisticRegressionCV(cv=cv).fit(X, y)
    assert np.isfinite(model.cv_results_["cross_entropy"]).all()
    assert model.predict_proba(X)[-1, 3] > 10 * model.predict_proba(X)[:-1, 3].mean()


def test_one_row_a_class_is_fitted_without_validation():
    assert KernelLogisticRegressionCV().fit([[0], [1], [2]], list("abc")).predict([[0], [2]]).tolist() == ["a", "c"]


@pytest.mark.parametrize("options", [{"max_classes": 4}, {"n_components": 60}, {"kernel": "linear"}], ids=str)
def test_cheaper_searches_fit_every_class_about_as_well(options):
    X, y = blobs(600, 10, features=6)
    full, cheap = (KernelLogisticRegressionCV(**o).fit(X[:300], y[:300]) for o in ({}, options))
    assert cheap.predict_proba(X).shape == (600, 10)
    assert cheap.score(X[300:], y[300:]) >= full.score(X[300:], y[300:]) - 0.03


@pytest.mark.parametrize("wrong", [{"Cs": 10}, {"gammas": [1, -1]}, {"cv": 1}, {"max_classes": 1}], ids=str)
def test_wrong_parameters_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        KernelLogisticRegressionCV(**wrong).fit(*blobs())


def test_a_search_goes_past_the_edge_of_a_default_grid_while_that_helps(monkeypatch):
    X, y = blobs(300, 4, spread=1.5)
    wide = KernelLogisticRegressionCV().fit(X, y)
    for Cs, factors in ((DEFAULT_CS[:2], GAMMA_FACTORS), (DEFAULT_CS[-2:], GAMMA_FACTORS), (DEFAULT_CS, (16, 64))):
        monkeypatch.setattr(estimators, "DEFAULT_CS", Cs)
        monkeypatch.setattr(estimators, "GAMMA_FACTORS", factors)
        narrow = KernelLogisticRegressionCV().fit(X, y)
        assert narrow.cv_results_["cross_entropy"].min() < 1.03 * wide.cv_results_["cross_entropy"].min()
    assert KernelLogisticRegressionCV(Cs=[1e-3, 1e-2]).fit(X, y).C_ == 1e-2


def test_on_separable_classes_the_search_stops_although_the_loss_still_falls():
    model = KernelLogisticRegressionCV().fit(*blobs(100, spread=20))
    assert DEFAULT_CS[-1] >= model.C_
    assert model.converged_
