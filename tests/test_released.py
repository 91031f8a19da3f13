"""What the user docs of release 0.3 show, and nothing else. Take from it only with an upgrade step in CHANGELOG.md."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from samples import blobs, table
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from workflow_runner import ROOT, Workflow

import priorshift
from priorshift import KernelLogisticRegression, KernelLogisticRegressionCV, PriorShiftClassifier, weights
from priorshift.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
X, y = blobs(90, spread=2)
MONTHS = np.resize(["Jan", "Feb"], 90)
METHODS = ("auto", "cpm", "ccp", "em", "bias", "bcts", "bbse", "acc", "pacc", "rlls", "kdey")
MIXES = "class rows source share low high weight verdict step explained shift_pvalue label_shift_pvalue"
WITH_LABELS = "reason known accuracy_before accuracy_before_low accuracy_before_high accuracy_after accuracy_after_low"
SHARED = {"kernel": "rbf", "fit_intercept": True, "tol": 1e-3, "max_iter": 1000, "truncation": 1e-8}
SHARED |= {"n_components": None, "random_state": 0, "verbose": False}
FITTED = "X_fit_ dual_coef_ objective_ duality_gap_ classes_ gamma_ converged_ n_iter_"
ADAPTED = (
    "classes_ source_prior_ target_prior_ weights_ target_prior_interval_ shift_pvalue_ label_shift_pvalue_ estimator_"
)


@pytest.mark.parametrize(
    ("public", "defaults", "attributes"),
    [
        (KernelLogisticRegression, {"C": 1.0, "gamma": "scale"} | SHARED, FITTED),
        (
            KernelLogisticRegressionCV,
            {"Cs": None, "gammas": None, "cv": 5, "max_classes": 100} | SHARED,
            f"{FITTED} C_ cv_results_",
        ),
        (PriorShiftClassifier, {"estimator": None, "source_prior": None, "random_state": 0, "verbose": False}, ADAPTED),
    ],
)
def test_what_help_shows_of_each_class(public, defaults, attributes):
    assert defaults.items() <= public().get_params().items()
    model = public(**defaults).fit(X=X, y=y)
    assert [attribute for attribute in attributes.split() if not hasattr(model, attribute)] == []
    assert (model.predict(X=X) == model.predict_proba(X=X).argmax(axis=1)).all()
    assert model.score(X, y) > 0.8


def test_the_parts_alone():
    assert KernelLogisticRegression(3).fit(X, y, sample_weight=1 + y).decision_function(X).shape == (90, 3)
    search = KernelLogisticRegressionCV().fit(X, y, groups=MONTHS)
    assert {"C", "gamma", "cross_entropy", "converged"} <= set(search.cv_results_)


@pytest.mark.parametrize("estimator", [LogisticRegression(), FrozenEstimator(LogisticRegression().fit(X, y))], ids=repr)
def test_adapt(estimator):
    model = PriorShiftClassifier(estimator).fit(X, y, groups=MONTHS)
    for method in METHODS:
        assert model.adapt(X_target=X[y > 0], method=method).target_prior_.argmin() == 0
    assert model.adapt(prior="uniform").target_prior_ == pytest.approx([1 / 3] * 3)
    assert model.adapt(prior="source").weights_ == pytest.approx([1, 1, 1])
    assert model.adapt(prior={0: 2, 1: 1, 2: 1}).target_prior_[0] == 0.5


def test_a_deployed_model_and_a_function_as_method():
    def mine(evidence):
        assert evidence.labelled_proba is evidence.labels is None
        return evidence.target_proba.mean(axis=0) / evidence.source_prior

    deployed = LogisticRegression().fit(X, y)
    model = PriorShiftClassifier(FrozenEstimator(deployed), source_prior={0: 30, 1: 30, 2: 30}).fit()
    assert model.adapt(X[:9], method=mine).target_prior_ == pytest.approx(deployed.predict_proba(X[:9]).mean(axis=0))


def test_save_load_summary_and_mixes(tmp_path):
    frame = pd.DataFrame(X).add_prefix("x")
    model = PriorShiftClassifier().fit(frame, y).adapt(frame[y > 0])
    model.save(tmp_path / "model.npz")
    loaded = priorshift.load(tmp_path / "model.npz")
    assert list(model.summary())[:12] == MIXES.split()
    pd.testing.assert_frame_equal(loaded.summary(), model.summary())
    for by in ("month", ["month"], pd.Series(MONTHS, name="month")):
        assert list(loaded.mixes(frame.assign(month=MONTHS), by=by))[:13] == ["month", *MIXES.split()]


def test_known_labels_in_the_classifier():
    known = np.where(np.arange(90) < 30, y, np.nan)
    model = PriorShiftClassifier(LogisticRegression()).fit(X, y, sample_weight=np.ones(90))
    for mixes in (model.adapt(X, known=known).summary(), model.mixes(X, by=MONTHS, method="auto", known=known)):
        assert set(WITH_LABELS.split()) <= set(mixes)
    assert np.exp(model.predict_log_proba(X)) == pytest.approx(model.predict_proba(X))


def test_any_models_probabilities(tmp_path):
    proba, known = LogisticRegression().fit(X, y).predict_proba(X), np.where(np.arange(90) < 30, y, np.nan)
    for source_prior in ({0: 5000, 1: 5000, 2: 5000}, pd.Series([1, 1, 1]), "uniform", "mean"):
        assert (
            priorshift.adapt(proba[y > 0], source_prior=source_prior, prior="estimate").summary()["share"].argmin() == 0
        )
    assert priorshift.adapt(proba, "uniform", prior={0: 2, 1: 1, 2: 1}).summary()["weight"][0] == 1.5
    result = priorshift.adapt(
        pd.DataFrame(proba),
        None,
        (pd.DataFrame(proba), y),
        MONTHS,
        known,
        "auto",
        truth=y,
        features=X,
        labelled_features=X,
        labelled_groups=MONTHS,
        random_state=0,
    )
    assert result.proba.sum(axis=1).to_numpy() == pytest.approx(1)
    assert set(f"{MIXES} {WITH_LABELS}".split()) <= set(result.summary())
    assert result.plot().axes
    result.report(tmp_path / "page.html")
    assert str(result).splitlines()[0][:20] in (tmp_path / "page.html").read_text()


def test_weights():
    proba, prior = LogisticRegression().fit(X, y).predict_proba(X), [1, 1, 1]
    for found in (
        weights.long_tailed(source_prior=prior),
        weights.class_probability_matching(target_proba=proba, source_prior=prior),
        weights.expectation_maximization(target_proba=proba, source_prior=prior),
        weights.stationary(auxiliary_proba=proba, auxiliary_labels=y),
    ):
        assert isinstance(found, weights.Estimate)
        assert found.weights == pytest.approx(found.target_prior / found.source_prior)
        assert found.converged and found.n_iter >= 0 and found.residual < 1e-6
        assert weights.reweight(proba=proba, w=found.weights) == pytest.approx(proba, abs=0.02)
    assert issubclass(weights.PriorShiftWarning, UserWarning)


def test_flags(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table(90).assign(id=range(90), code=[1, 2] * 45, month=MONTHS).to_csv("train.csv", index=False)
    Path("prior.csv").write_text("class,count\nc0,1\nc1,1\nc2,1\n")
    Path("two.csv").write_text("class,count\nyes,1\nno,1\n")
    lines = [
        "fit train.csv --label class --id id --text code --number x0 --group month --seed -3 -o model",
        "predict model train.csv --encoding utf-8 --spellings keep -o -",
        "predict model train.csv --by month --to-label sheet.csv --per-group 5 -o out.csv",
        "predict model train.csv --by month --known class --mixes mixes.json -o out.csv",
        *(f"predict model train.csv --prior {prior} -o out.csv" for prior in ("estimate", "uniform", "prior.csv")),
        "predict model train.csv --by month --truth class --mixes mixes.csv --report page.html -o out.tsv.gz",
        f"predict model train.csv --method {ROOT}/examples/mine.py:one_step -o out.parquet",
        "predict model train.csv --id class --prior source -o proba.csv",
        "adapt proba.csv --source-prior prior.csv --prior uniform -o out.csv",
        "adapt proba.csv --labelled proba.csv --label class -o out.csv",
        "adapt train.csv --source-prior two.csv --logits --score x0 --positive yes -o out.csv",
    ]
    for method in METHODS:
        lines.append(f"predict model train.csv --method {method} -o out.csv")
        lines.append(
            f"adapt proba.csv --source-prior prior.csv --labelled proba.csv --label class --method {method} -o out.csv"
        )
    assert [line for line in lines if main(shlex.split(line))] == []
    assert list(pd.read_csv("proba.csv")) == ["id", "class", "prediction", "p_c0", "p_c1", "p_c2"]
    assert list(pd.read_csv("mixes.csv"))[:13] == ["month", *MIXES.split()]
    assert pd.read_csv("sheet.csv")["known_label"].isna().tolist() == [True] * 10
    found = json.loads(Path("mixes.json").read_text())
    assert (found["schema_version"], len(found["groups"][0]["classes"]), bool(found["findings"])) == (1, 3, True)
    assert main(["study", "--help"]) == 0
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])


RULES = "fetch split fit fit_model draw weigh score aggregate table verdict figures provenance"
STUDY = """runs.csv classes.csv provenance.json verdict.md verdict.csv verdict.html accuracy.md accuracy.csv
    accuracy.tex accuracy.html sample_size.png sample_size.pdf class_mixes.png class_mixes.pdf weights.png
    weights.pdf fit/letter/0-skewed.npz"""
BOARD = "runs.csv leaderboard.md leaderboard.tex leaderboard.csv leaderboard.png provenance.json"
FILES = {
    **dict.fromkeys(["paper", "quickstart", "many_classes"], STUDY),
    **dict.fromkeys(["leaderboard", "quick_leaderboard"], BOARD),
    "survey": "survey.md survey.tex survey.png datasets.md runs.csv provenance.json",
    "field": "field.md field.tex field.png labels.md labels.tex labels.png runs.csv provenance.json",
    "quantification": "quantification.md quantification.tex quantification.png mae.csv provenance.json",
    "comparison": "runs.csv comparison.md comparison.png provenance.json",
    "diagnostics": "diagnostics.md diagnostics.tex diagnostics.png provenance.json",
    "theory": "rates.csv rates.png provenance.json",
    "benchmark": "benchmark.md benchmark.png provenance.json",
}


def test_the_whole_config_and_its_rules_targets_and_files(tmp_path):
    config = yaml.safe_load((ROOT / "tests/stored/config_0_3.yaml").read_text())
    config["data"]["letter"]["group"] = 500
    output = Workflow(tmp_path, config | {"datasets": ["letter"], "repeats": 1}).run(*FILES, "--dry-run")
    assert [rule for rule in RULES.split() if f"rule {rule}:" not in output] == []
    files = [f"results/{folder}/{name}" for folder, names in FILES.items() for name in names.split()]
    assert [file for file in files if file not in output] == []


MINE = """
DATA_FILES = ["plants.csv"]
def blend(evidence, alpha): ...
def two_classes(source_prior, rng): ...
def largest(outcome): ...
largest.higher_is_better = True
"""
OWN = """
study: plants
studies:
  plants: {sweeps: [n_q, shift], scenarios: [domain_adaptation], calibration: [ts], sweep_repeats: 1, repeats: 1,
           models: [klr, "sklearn.naive_bayes:GaussianNB"]}
  months: {datasets: [months], known: [0, 5], draws: 1, repeats: 1}
  board:
    kind: leaderboard
    datasets: [news, scores, plants]
    repeats: 1
    bags: 100
    shifts: [{dirichlet: [0.1, 1]}, {tweak_one: [0.9]}, none, "mine.py:two_classes"]
    calibration: [none, ts, bcts]
    estimators: [em, {use: rlls, alpha: 0.1}, {use: kdey, bandwidth: [0.1, 1]}, {use: "mine.py:blend", title: B, alpha: [0]}]
    metrics: [accuracy, balanced_accuracy, cross_entropy, calibration_error, mae, prior_error, weight_mse, "mine.py:largest"]
    against: em
data:
  plants: {file: plants.csv, title: T, label: class, ignore: [month], text: [x3], numbers: [x0], classes: [c0, c1],
           min_class_rows: 5, header: true, encoding: utf-8, spellings: keep, sizes: {n_p: 40}}
  months: {file: plants.csv, group: month}
  news: {probabilities: proba.npy, labels: labels.npy, classes: [0, 1, 2], source_prior: [1, 1, 1]}
  scores: {logits: scores.csv, label: label, source_prior: uniform}
"""  # noqa: E501


def test_a_users_own_files_studies_and_functions(tmp_path):
    table().assign(month=np.arange(240) % 4).to_csv(tmp_path / "plants.csv", index=False)
    model = LogisticRegression().fit(X, y)
    np.save(tmp_path / "proba.npy", model.predict_proba(X))
    np.save(tmp_path / "labels.npy", y)
    pd.DataFrame(model.decision_function(X)).assign(label=y).to_csv(tmp_path / "scores.csv", index=False)
    (tmp_path / "mine.py").write_text(MINE)
    output = Workflow(tmp_path, yaml.safe_load(OWN)).run("all", "months", "board", "--dry-run")
    assert all(f"results/{file}.md" in output for file in ("plants/accuracy", "months/field", "board/leaderboard"))
