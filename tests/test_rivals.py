"""The rivals of the long-tailed and the transfer scenario, each against an independent answer."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold
from studies import Planned, cell
from workflow_runner import ROOT

from priorshift import KernelLogisticRegression, KernelLogisticRegressionCV
from priorshift._utils.errors import InputError
from priorshift.adaptation.calibration import Calibration
from priorshift.adaptation.estimators import bbse, bcts, ccp
from priorshift.adaptation.evidence import Evidence
from priorshift.klr.training import Trainer
from priorshift.study.methods import batch_calibration, logit_adjustment, otter
from priorshift.study.models import klr
from priorshift.study.models._task import Task

QUICK = {"Cs": [30], "gamma_factors": [1]}


def tailed(counts, seed=0):
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(len(counts)), counts)
    return rng.normal(size=(len(y), 4)) + 1.5 * np.eye(4)[y], y


def posteriors(rng, rows, shares, bias=0):
    labels = rng.choice(len(shares), rows, p=shares)
    return softmax(1.2 * (rng.normal(size=(rows, len(shares))) + 1.2 * np.eye(len(shares))[labels]) + bias, 1), labels


def features(X, centres, gamma):
    """Whose inner products are the kernel with its intercept, within the span of the centres."""
    values, vectors = np.linalg.eigh(rbf_kernel(centres, gamma=gamma) + 1)
    return (rbf_kernel(X, centres, gamma=gamma) + 1) @ (vectors[:, values > 1e-9] / values[values > 1e-9] ** 0.5)


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 3, "b": 0.5}], ids=str)
@pytest.mark.parametrize("counts", [(90, 12), (90, 30, 6)], ids=str)
def test_class_weights_are_scikit_learns(counts, class_weight):
    X, y = tailed(counts)
    y, weights, F = np.array(list("abc"))[y], 1 + np.arange(len(y)) % 3, features(X, X, 0.2)
    ours = KernelLogisticRegression(10, gamma=0.2, class_weight=class_weight, tol=1e-10).fit(X, y, weights)
    theirs = LogisticRegression(C=10, fit_intercept=False, class_weight=class_weight, solver="newton-cg", tol=1e-10)
    assert_allclose(ours.predict_proba(X), theirs.fit(F, y, weights).predict_proba(F), atol=1e-4)


@pytest.mark.parametrize("class_weight", ["even", {"z": 2}, {0: -1}, {0: 0, 1: 0}], ids=str)
def test_wrong_class_weights(class_weight):
    with pytest.raises(ValueError, match=r"class_weight|weights are zero"):
        KernelLogisticRegression(class_weight=class_weight).fit(*blobs())


def test_the_search_trains_and_scores_with_the_weights():
    (X, y), cv = tailed((120, 40, 12)), StratifiedKFold(3)
    weights = (np.arange(len(y)) % 4) * (1 + 4 * y)
    search = KernelLogisticRegressionCV(Cs=[0.3, 3], gammas=[0.1], cv=cv).fit(X, y, sample_weight=weights)
    for C, loss in zip(search.cv_results_["C"], search.cv_results_["cross_entropy"], strict=True):
        proba, model = np.empty((len(y), 3)), KernelLogisticRegression(C, gamma=0.1)
        for rows, others in cv.split(X, y):
            proba[others] = model.fit(X[rows], y[rows], weights[rows]).predict_proba(X[others])
        assert loss == pytest.approx(log_loss(y, proba, sample_weight=weights), rel=0.02)
    final = KernelLogisticRegression(search.C_, gamma=0.1).fit(X, y, weights)
    assert_array_equal(search.dual_coef_, final.dual_coef_)


@pytest.mark.parametrize("landmarks", [None, 40])
@pytest.mark.parametrize("counts", [(90, 12), (90, 30, 6)], ids=str)
def test_balanced_softmax_minimises_its_objective(counts, landmarks):
    (X, y), K = tailed(counts), len(counts)
    trainer = Trainer(np.random.default_rng(0), "rbf", True, landmarks, 1e-10, 1000, False, balanced_softmax=True)
    found = trainer.fit(X, y, 3.0, 0.2)
    F, columns = features(X, found.centres, 0.2), found.dual_coef.shape[1]

    def objective(w):
        W = w.reshape(-1, columns)
        log_proba = log_softmax(np.pad(F @ W, [(0, 0), (K - columns, 0)]) + np.log(counts), axis=1)
        gradient = F.T @ (np.exp(log_proba) - np.eye(K)[y])[:, -columns:] + W / 3
        return -log_proba[np.arange(len(y)), y].sum() + w @ w / 6, gradient.ravel()

    best = minimize(objective, np.zeros(F.shape[1] * columns), jac=True, method="BFGS", tol=1e-8)
    assert found.objective == pytest.approx(best.fun, rel=1e-7)
    scores = (rbf_kernel(X, found.centres, gamma=0.2) + 1) @ found.dual_coef
    assert_allclose(scores, F @ best.x.reshape(-1, columns), atol=1e-3)


@pytest.mark.parametrize(("how", "total"), [("balanced", 42), ("oversampling", 90), ("undersampling", 6)])
def test_each_class_counts_alike_once_it_is_rebalanced(how, total):
    X, y = tailed((90, 30, 6))
    rows, weights = klr._rebalanced(Task(X, X[:, :0], y, 0), np.arange(len(y)), how)
    assert np.bincount(y[rows], weights) == pytest.approx([total] * 3)
    assert len(set(rows)) == len(rows)


def test_logit_adjustment():
    prior = np.array([0.9, 0.09, 0.01])
    evidence = Evidence(prior, None, None, None)
    assert_allclose(logit_adjustment.estimate(evidence, tau=1).weights, ccp.estimate(evidence).weights, rtol=1e-12)
    assert np.ptp(np.log(logit_adjustment.estimate(evidence, tau=1.5).weights) + 1.5 * np.log(prior)) < 1e-12
    assert logit_adjustment.estimate(Evidence(None, None, np.eye(3), np.arange(3))) is None


def test_batch_calibration_removes_any_bias():
    correction = batch_calibration.estimate(Evidence(np.full(3, 1 / 3), None, None, None)).correction
    logits = np.random.default_rng(0).normal(size=(50, 3))
    assert_allclose(correction(softmax(logits + np.array([4, 0, -9]), 1)), softmax(logits - logits.mean(axis=0), 1))
    assert np.isfinite(correction(np.eye(3))).all()


@pytest.mark.parametrize("scale", [0.03, 1, 8])
def test_otter_is_the_cheapest_assignment(scale):
    proba = softmax(scale * np.log(posteriors(np.random.default_rng(0), 120, [0.25] * 4, [2, 0, 0, -2])[0]), 1)
    correction = otter.estimate(Evidence(None, None, proba, None)).correction
    seats = np.repeat(np.arange(4), 30)
    expected = seats[linear_sum_assignment(-np.log(proba)[:, seats])[1]]
    assert_array_equal(correction(proba).astype(np.float32).argmax(axis=1), expected)


def test_bbse_only_zeroes_negative_shares_and_gives_otter_its_own():
    rng = np.random.default_rng(3)
    (proba, labels), (target, _) = (
        posteriors(rng, 300, [0.2] * 5),
        posteriors(rng, 400, [1, 0, 0, 0, 0], [1, 0, 0, 0, 0]),
    )
    joint = np.eye(5)[proba.argmax(axis=1)].T @ np.eye(5)[labels] / 300
    shares = (np.linalg.solve(joint, np.bincount(target.argmax(axis=1)) / 400) * joint.sum(axis=0)).clip(0)
    evidence = Evidence(joint.sum(axis=0), target, proba, labels)
    assert shares.max() > 1
    assert_allclose(bbse.estimate(evidence).target_prior, shares / shares.sum(), atol=1e-9)
    assigned = otter.estimate(evidence).correction(target).argmax(axis=1)
    assert_allclose(np.bincount(assigned, minlength=5) / 400, shares / shares.sum(), atol=0.006)


@pytest.mark.parametrize("with_bias", [True, False])
def test_temperature_scaling_is_plain_maximum_likelihood(with_bias):
    rng = np.random.default_rng(0)
    bias = 3 * rng.normal(size=6) * with_bias
    (proba, labels), (target, _) = (
        posteriors(rng, 150, [1 / 6] * 6, bias),
        posteriors(rng, 500, [0.5, *[0.1] * 5], bias),
    )
    proba, target, prior = softmax(np.log(proba) / 9, 1), softmax(np.log(target) / 9, 1), np.bincount(labels) / 150

    def scaled(x, own):
        return softmax(x[0] * np.log(own) + x[1:] * with_bias, 1)

    x = minimize(lambda x: log_loss(labels, scaled(x, proba)), np.r_[1.0, np.zeros(6)], method="BFGS", tol=1e-9).x
    assert_allclose(Calibration.temperature(proba, labels, prior, with_bias)(proba), scaled(x, proba), atol=1e-3)
    if with_bias:
        shares = prior
        for _ in range(2000):
            shares = softmax(np.log(scaled(x, target) * shares / prior), 1).mean(axis=0)
        assert_allclose(bcts.estimate(Evidence(prior, target, proba, labels)).shares, shares, atol=2e-3)


def long_tail(**settings):
    entry = {"repeats": 2, "protocol": {"imbalance_ratio": [10, 100]}} | settings
    return Planned({"datasets": ["letter"], "studies": {"long_tail": entry}, "model": QUICK}, "long_tail")


def test_the_long_tailed_table(tmp_path):
    study = long_tail(estimators=[{"use": "logit_adjustment", "tau": [0.5, 1]}]).run(tmp_path)
    scores = study.runs.query("imbalance_ratio == 100").pivot_table("few_shot", "model", "method")
    assert scores["logit_adjustment (tau=1)"].tolist() == pytest.approx(scores["ccp"].tolist())
    assert scores.loc["klr", "baseline"] + 0.1 < scores.loc["klr", "ccp"]
    assert scores.drop("klr")["ccp"].tolist() == scores.drop("klr")["baseline"].tolist()  # not corrected twice
    assert scores.drop(["klr", "klr (rebalance=undersampling)"])["baseline"].min() > scores.loc["klr", "baseline"]

    run = study.runs.query("imbalance_ratio == 100 and model == 'klr' and method == 'ccp' and repeat == 0").iloc[0]
    counts = pd.read_csv(tmp_path / "classes.csv").query("imbalance_ratio == 100 and model == 'klr' and repeat == 0")
    shots = np.bincount(np.digitize(counts["source"], [20, 101])) / 26
    assert shots @ run[["few_shot", "medium_shot", "many_shot"]] == pytest.approx(run["accuracy"])
    page = study.page("long_tail")
    assert [row[1] for row in page.tables[0].rows[4:7]] == [
        "KLR, Logit adjustment (tau=1)",
        "Class weights, Baseline",
        "Balanced softmax, Baseline",
    ]
    assert f"{counts['source'].max() / counts['source'].min():.0f} (Letter, Imbalance ratio 100)" in page.markdown()
    assert [len(axes.lines) for axes in study.figure("long_tail").axes] == [8] * 4


LINEAR = "sklearn.linear_model:LogisticRegression"


@pytest.mark.parametrize(
    ("model", "is_corrected"),
    [
        ({"use": LINEAR}, True),
        ({"use": LINEAR, "class_weight": "balanced"}, False),
        ({"use": LINEAR, "class_weight": "balanced", "source_prior": "counts"}, True),
        ({"use": "weighted"}, True),
        ({"use": "weighted", "source_prior": "uniform"}, False),
    ],
    ids=str,
)
def test_any_model_can_say_that_it_is_balanced(tmp_path, model, is_corrected):
    study = long_tail(repeats=1, models=[model], against=None, calibration=["none", "bcts"]).run(tmp_path)
    loss = study.runs.query("imbalance_ratio == 100").pivot_table("cross_entropy", "calibration", "method")
    assert (abs(loss["ccp"] - loss["baseline"]) > 1e-9).tolist() == [is_corrected] * 2
    if not is_corrected:  # a calibration keeps it balanced
        assert loss.loc["bcts", "baseline"] < 1.2 * loss.loc["none", "baseline"]


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ({"use": "klr", "class_weight": "balanced", "rebalance": "oversampling"}, "either one balances"),
        ({"use": "klr", "rebalance": "smote"}, "oversampling or undersampling"),
        ({"use": "linear", "source_prior": "equal"}, "uniform, or counts"),
    ],
    ids=str,
)
def test_wrong_ways_to_balance(model, said):
    with pytest.raises(InputError, match=said):
        long_tail(models=["klr", model])


def test_shots_of_stored_outputs_need_their_training_counts(tmp_path):
    proba, labels = posteriors(np.random.default_rng(0), 600, [1 / 3] * 3, [2, 0, -2])
    np.save(tmp_path / "p.npy", proba), np.save(tmp_path / "y.npy", labels)
    files = {"probabilities": str(tmp_path / "p.npy"), "labels": str(tmp_path / "y.npy")}
    data = {"counted": files | {"source_prior": [500, 50, 5]}, "shares": files | {"source_prior": [0.9, 0.09, 0.01]}}
    entry = {"datasets": list(data), "scenarios": ["long_tailed"], "repeats": 1, "bags": 1, "estimators": ["ccp"]}
    runs = Planned({"study": "mine", "studies": {"mine": entry}, "data": data}).run(tmp_path).runs
    shots = runs.query("calibration == 'none' and method == 'baseline'").set_index("dataset").filter(like="_shot")
    assert shots.loc["counted"].is_monotonic_decreasing and shots.loc["shares"].isna().all()


def test_the_pretrained_table(tmp_path):
    entry = {"repeats": 2, "bags": 1, "auxiliary_size": [24, 480]}
    study = Planned({"studies": {"pretrained": entry}}, "pretrained").run(tmp_path)
    scores = study.runs.pivot_table("accuracy", ["calibration", "method"], "auxiliary_size")
    assert scores.loc["ts", "bias"][480] > scores.loc["ts", "baseline"][480]
    assert scores.loc["none", "otter"].nunique() == 1  # it uses no auxiliary row
    shown = cell(study.page("pretrained"), "Debian's sections", "OTTER, no calibration", "Auxiliary size 24")
    assert float(shown.split()[0]) == pytest.approx(100 * scores.loc["none", "otter"][24], abs=0.006)
    assert len(study.figure("pretrained").axes) == 4 and not study.warnings


def test_deep_models_join_the_pretrained_study_where_they_are_at_hand(tmp_path):
    for part in ("pyx", "original_labels"):
        (tmp_path / f"mnist_test_set_{part}.npy").touch()
    given = [{}, {"local_data": str(tmp_path)}, {"local_data": str(tmp_path), "datasets": ["debian_sections"]}]
    assert [Planned(own, "pretrained").study.datasets[1:] for own in given] == [[], ["mnist"], []]


def test_the_manuals_way_from_a_new_method_to_the_long_tailed_table(tmp_path, monkeypatch):
    page = (ROOT / "docs/extending.md").read_text().split("## A long-tailed method")[1].split("\n## ")[0]
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tail.py").write_text(blocks["python"])
    config = yaml.safe_load(blocks["yaml"]) | {"model": QUICK, "repeats": 1}
    study = Planned(config).run(tmp_path)
    rows = [row[1] for row in study.page("long_tail").tables[0].rows[1:]]
    assert {"KLR, CCP", "KLR, Smoothed", "Equal priors, Baseline"} <= set(rows) and "Equal priors, CCP" not in rows
    assert not study.failures


def test_the_true_weights_stand_beside_the_posters_table_and_not_in_it(tmp_path):
    study = Planned({"datasets": ["satimage_uci"], "repeats": 2, "sweeps": [], "model": QUICK}).run(tmp_path)
    loss = study.runs.pivot_table("cross_entropy", "scenario", "method")
    assert loss.loc["long_tailed", "true"] == pytest.approx(loss.loc["long_tailed", "ccp"])
    shown = cell(study.page("ceiling"), "Satimage (UCI)", "True shares", "Transfer", 1)
    assert float(shown.split()[0]) == pytest.approx(loss.loc["transfer", "true"], abs=1e-3)
    assert "True shares" not in study.page("accuracy").markdown()
