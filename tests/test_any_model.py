"""Probabilities from anywhere, and the kinds of model that people deploy."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian_posterior, gaussian_rows
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import priorshift
from priorshift import KernelLogisticRegression, PriorShiftClassifier, weights
from priorshift.cli.main import main
from priorshift.weights import PriorShiftWarning

pytestmark = pytest.mark.filterwarnings("error::priorshift.weights.PriorShiftWarning")
RNG, COUNTS, NAMES = np.random.default_rng(1), {0: 2500, 1: 1500, 2: 1000}, np.array(["z", "10", "$a$"])
(X, Y), (NEW, TRUTH) = gaussian_rows([150, 90, 60], RNG), gaussian_rows([40, 80, 280], RNG)
PRIOR, MONTH = np.array([0.5, 0.3, 0.2]), np.resize(["Feb", "Jan"], 400)
HELD, P = gaussian_posterior(X, PRIOR), gaussian_posterior(NEW, PRIOR)


class Plain:
    def predict_proba(self, rows):
        return gaussian_posterior(np.asarray(rows), PRIOR)


def test_every_door_gives_the_same_answer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(P).assign(month=MONTH).to_csv("p.csv", index=False)
    pd.DataFrame(HELD).assign(y=Y).to_csv("held.csv", index=False)
    pd.Series(COUNTS, name="count").to_csv("prior.csv", index_label="class")
    line = "adapt p.csv --source-prior prior.csv --labelled held.csv --label y --by month --mixes mixes.csv -o out.csv"
    assert main(line.split()) == 0
    result = priorshift.adapt(P, COUNTS, (HELD, Y), by=pd.Series(MONTH, name="month"))
    pd.testing.assert_frame_equal(result.summary(), pd.read_csv("mixes.csv"), check_dtype=False)
    assert_allclose(result.proba, pd.read_csv("out.csv").filter(like="p_"), atol=1e-9)

    model = PriorShiftClassifier(FrozenEstimator(Plain()), source_prior=COUNTS).fit(X, Y).adapt(NEW)
    result = priorshift.adapt(P, COUNTS, (HELD, Y), features=NEW, labelled_features=X)
    pd.testing.assert_frame_equal(result.summary(), model.summary())
    assert_allclose(result.proba, model.predict_proba(NEW))
    assert_allclose(result.summary()["share"], [0.1, 0.2, 0.7], atol=0.04)


def test_a_frame_keeps_its_rows_and_columns_and_the_input_stays():
    frame, given = pd.DataFrame(P, np.arange(400)[::-1], NAMES), P.copy()
    held = pd.DataFrame(HELD, columns=NAMES).iloc[:, ::-1], NAMES[Y]
    result = priorshift.adapt(frame, pd.Series(COUNTS.values(), NAMES).sort_index(), held)
    expected = pd.DataFrame(priorshift.adapt(given, COUNTS, (HELD, Y)).proba, frame.index, NAMES)
    pd.testing.assert_frame_equal(result.proba, expected)
    assert_array_equal(frame, P)
    assert_array_equal(given, P)


def test_the_scale_of_a_source_prior_does_not_matter():
    found = [priorshift.adapt(P, dict(enumerate(scale * PRIOR)), prior="estimate").proba for scale in (1, 10, 100)]
    assert_allclose(found[1:], found[:2], atol=0.005)
    assert_allclose(priorshift.adapt(P, "mean", prior="estimate").proba, P, atol=1e-6)
    assert_allclose(priorshift.adapt(P, "uniform", prior=COUNTS).proba, weights.reweight(P, PRIOR))


@pytest.mark.parametrize("by", [None, MONTH])
def test_a_result_draws_and_reports_itself(by, tmp_path):
    result = priorshift.adapt(pd.DataFrame(P, columns=NAMES), labelled=(HELD, NAMES[Y]), by=by, truth=NAMES[TRUTH])
    figure = result.plot()
    figure.savefig(tmp_path / "shares.png")
    drawn = np.concatenate([dots.get_xdata() for dots in figure.axes[0].lines if dots.get_label() != "True share"])
    assert_allclose(np.sort(drawn), np.sort(100 * result.summary()["share"]))
    result.report(tmp_path / "page.html")
    assert "Correcting helped" in (tmp_path / "page.html").read_text()
    assert "Correcting helped" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"source_prior": None}, "Give source_prior"),
        ({"source_prior": "balanced"}, '"uniform", "mean"'),
        ({"source_prior": {0: 1, 1: 1}}, "no share for '2'"),
        ({"labelled": HELD}, "must be a pair"),
        ({"labelled": (HELD, Y[1:])}, "299 rows"),
        ({"labelled": (HELD, Y + 1)}, "has the label '3'"),
        ({"labelled": (HELD[:200], Y[:200])}, "no row of the class '2'"),
        ({"by": MONTH[1:]}, "399 values"),
        ({"features": NEW}, "together with labelled_features"),
        ({"prior": "uniform", "method": "em"}, "Drop one"),
        ({"proba": NEW}, "proba"),
        ({"proba": pd.DataFrame(P).assign(id="x")}, "and no other"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        priorshift.adapt(**{"proba": P, "source_prior": COUNTS} | arguments)


def test_shuffled_pandas_objects_are_never_paired_by_position():
    frame, proba, y = pd.DataFrame(X), pd.DataFrame(HELD), pd.Series(Y).sample(frac=1, random_state=0)
    model = PriorShiftClassifier(LogisticRegression()).fit(frame, Y)
    for call in (
        lambda: priorshift.adapt(proba, COUNTS, by=y),
        lambda: priorshift.adapt(proba, COUNTS, truth=y),
        lambda: priorshift.adapt(P, labelled=(proba, y)),
        lambda: model.mixes(frame, y),
        lambda: model.score(frame, y),
        lambda: model.fit(frame, y),
        lambda: model.fit(frame, Y, groups=y),
        lambda: KernelLogisticRegression().fit(frame, y),
        lambda: weights.stationary(proba, y),
    ):
        with pytest.raises(ValueError, match="different pandas indexes"):
            call()
    assert model.fit(frame.loc[y.index], y).score(frame, Y) > 0.8


def test_sparse_rows_and_a_search_over_groups():
    dense = PriorShiftClassifier(LogisticRegression()).fit(X, Y).adapt(NEW)
    model = PriorShiftClassifier(LogisticRegression()).fit(sparse.coo_array(X), Y).adapt(sparse.csr_array(NEW))
    pd.testing.assert_frame_equal(model.summary(), dense.summary())
    search = GridSearchCV(LogisticRegression(), {"C": [0.5, 1]}, cv=GroupKFold(3))
    model = PriorShiftClassifier(search).fit(X, Y, groups=np.arange(300) % 3).adapt(NEW, prior="estimate")
    assert model.target_prior_.argmax() == 2


def test_drift_that_could_not_be_checked_is_said_to_be():
    kernel = PriorShiftClassifier(SVC(kernel="precomputed")).fit(X @ X.T, Y)
    words = [pd.Series([f"w{k} and" for k in rows.argmax(axis=1)]) for rows in (X, NEW)]
    text = PriorShiftClassifier(make_pipeline(CountVectorizer(), LogisticRegression())).fit(words[0], Y)
    for model, target in [(kernel, NEW @ X.T), (text, words[1])]:
        with pytest.warns(PriorShiftWarning, match="Drift could not be checked"):
            assert_allclose(model.adapt(target).target_prior_, [0.1, 0.2, 0.7], atol=0.1)


def test_sample_weight_reaches_the_model_and_sets_the_sources_mix():
    balancing, pipeline = 1 / PRIOR[Y], make_pipeline(StandardScaler(), LogisticRegression())
    model = PriorShiftClassifier(pipeline).fit(X, Y, sample_weight=balancing)
    assert_allclose(
        model.estimator_[-1].coef_, pipeline.fit(X, Y, logisticregression__sample_weight=balancing)[-1].coef_
    )
    assert_allclose(model.source_prior_, 1 / 3)
    assert_allclose(model.adapt(NEW).target_prior_, [0.1, 0.2, 0.7], atol=0.06)
    with pytest.raises(TypeError, match="sample_weight"):
        PriorShiftClassifier().fit(X, Y, sample_weight=balancing)
