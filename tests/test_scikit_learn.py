"""Any of scikit-learn's classifiers can be wrapped, with its fit parameters."""

from inspect import signature

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils import all_estimators

from priorshift import PriorShiftClassifier

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
Y = np.arange(240) % 2
X = RNG.binomial(2, np.where(Y[:, None] == np.arange(4) % 2, 0.7, 0.15))  # counts, which every classifier takes
LABELS, GROUPS, WEIGHTS = np.array(["no", "yes"], object)[Y], np.arange(240) // 80, 1 + 4 * Y
# These predict several labels a row, or wrap a model that is fitted already.
OTHERS = ("ClassifierChain", "MultiOutputClassifier", "FrozenEstimator")


def built(kind):
    usual = {"estimator": LogisticRegression(), "estimators": [("a", LogisticRegression())]}
    usual |= {"n_estimators": 10, "max_iter": 100, "radius": 3, "random_state": 0}
    taken = signature(kind).parameters
    is_wrapper = "estimator" in taken and "n_estimators" not in taken
    return kind(**{key: own for key, own in usual.items() if key in taken and (key != "estimator" or is_wrapper)})


@pytest.mark.parametrize("name", [name for name, _ in all_estimators("classifier") if name not in OTHERS])
def test_every_classifier(name):
    estimator = built(dict(all_estimators("classifier"))[name])
    model = PriorShiftClassifier(estimator).fit(X, LABELS, groups=GROUPS)
    if name != "DummyClassifier":
        assert model.score(X, LABELS) > clone(estimator).fit(X, LABELS).score(X, LABELS) - 0.08
        target = X[(Y == 1) | (np.arange(240) % 8 == 0)]
        assert model.adapt(target, prior="estimate").summary()["share"][1] == pytest.approx(0.8, abs=0.12)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_a_search_around_adaboost_gets_its_groups():
    search = GridSearchCV(AdaBoostClassifier(), {"n_estimators": [2, 4]}, cv=GroupKFold(3))
    assert PriorShiftClassifier(search).fit(X, Y, groups=GROUPS).estimator_.n_splits_ == 3


class Recording(LogisticRegression):
    seen = []  # noqa: RUF012

    def fit(self, X, y, extra=None):
        self.seen.append((len(y), extra))
        return super().fit(X, y)


@pytest.mark.parametrize("extra", [[(X[:9], Y[:9])], (X[:9], Y[:9]), {"a": X}, "x" * 240, len, 3], ids=type)
def test_a_parameter_that_is_not_one_value_a_row_is_passed_on_whole(extra):
    Recording.seen.clear()
    PriorShiftClassifier(Recording()).fit(X, Y, extra=extra)
    assert [own is extra for _, own in Recording.seen] == [True] * 6


@pytest.mark.parametrize("extra", [X, Y.tolist(), pd.Series(Y), [[1] * (i % 3) for i in range(240)]], ids=type)
def test_one_value_a_row_follows_its_rows(extra):
    Recording.seen.clear()
    PriorShiftClassifier(Recording()).fit(X, Y, extra=extra)
    assert [len(own) for _, own in Recording.seen] == [rows for rows, _ in Recording.seen] == [240] + [192] * 5


@pytest.mark.parametrize("name", ["sample_weight", "importance"])
@pytest.mark.parametrize("layout", ["plain", "pipeline", "search", "scores"])
def test_routed_weights_reach_the_model_and_the_source_mix(name, layout):
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = LinearSVC() if layout == "scores" else LogisticRegression()
        estimator.set_fit_request(sample_weight=name).set_score_request(sample_weight=False)
        if layout == "pipeline":
            estimator = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), estimator)
        if layout == "search":
            estimator = GridSearchCV(estimator, {"C": [1, 2]}, cv=2)
        model = PriorShiftClassifier(estimator).set_score_request(sample_weight=False)
        found = cross_validate(model, X, Y, params={name: WEIGHTS}, cv=2, return_estimator=True, error_score="raise")
        with pytest.raises(TypeError, match="misspelt"):
            model.fit(X, Y, misspelt=WEIGHTS)
    fitted = found["estimator"][0]
    assert_allclose(fitted.source_prior_, [1 / 6, 5 / 6])
    assert np.average(fitted.predict_proba(X)[:, 1], weights=WEIGHTS) == pytest.approx(5 / 6, abs=0.04)


def test_a_scalers_weights_change_no_class_mix():
    model = PriorShiftClassifier(make_pipeline(StandardScaler(), LogisticRegression()))
    assert_allclose(model.fit(X, Y, standardscaler__sample_weight=WEIGHTS).source_prior_, [1 / 2, 1 / 2])
    assert_allclose(model.fit(X, Y, logisticregression__sample_weight=WEIGHTS).source_prior_, [1 / 6, 5 / 6])


def test_a_frozen_models_named_columns_decide():
    inner = LogisticRegression().fit(X, LABELS)

    class Service:
        fit = BaseEstimator.get_params  # which FrozenEstimator looks for

        def predict_proba(self, X):
            return pd.DataFrame(inner.predict_proba(X), columns=inner.classes_)[["yes", "no"]]

    model = PriorShiftClassifier(FrozenEstimator(Service()), source_prior={"no": 1, "yes": 1}).fit()
    assert_allclose(model.predict_proba(X), inner.predict_proba(X))
