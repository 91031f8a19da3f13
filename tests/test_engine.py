"""What a method sees and how it is scored, and what would tilt a study towards one method."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import blobs, stored_outputs, table
from studies import Planned, cell
from test_docs import block
from workflow_runner import ROOT

from priorshift import KernelLogisticRegressionCV
from priorshift._utils.errors import InputError
from priorshift._utils.registry import Registry
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.study import designs, metrics
from priorshift.study.digests import covered
from priorshift.study.engine import storage
from priorshift.study.engine.answers import Answer
from priorshift.study.engine.drawing import draw_splits, draw_targets
from priorshift.study.engine.fitting import fit
from priorshift.study.engine.predicting import Samples
from priorshift.study.engine.scoring import score
from priorshift.study.engine.weighing import weigh
from priorshift.study.models import MODELS
from priorshift.study.samples import Dataset, Split
from priorshift.tables.encoding import encoded

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
MINE = """
import json, numpy as np
from sklearn.naive_bayes import GaussianNB
from priorshift.adaptation.calibration import Calibration
from priorshift.weights import expectation_maximization as em, reweight

def own_em(evidence):
    return em(evidence.target_proba, evidence.source_prior)

def own_bcts(evidence):
    scale = Calibration.temperature(evidence.labelled_proba, evidence.labels, evidence.source_prior)
    weights = em(scale(evidence.target_proba), evidence.source_prior).weights
    return lambda proba: reweight(scale(proba), weights)

def online(evidence):
    seen = []
    return lambda proba: seen.append(1) or (proba if len(seen) == 1 else proba[:, ::-1])

def spy(evidence):
    shapes = {name: value.shape for name, value in vars(evidence).items() if isinstance(value, np.ndarray)}
    with open("seen.txt", "a") as file:
        print(json.dumps(shapes), file=file)

def counts(evidence):
    known = [] if evidence.known is None else evidence.known[evidence.known >= 0]
    return (np.bincount(np.array(known, int), minlength=3) + 1) / evidence.source_prior

def sometimes(evidence):
    return own_em(evidence) if evidence.target_proba[0, 0] > 0.5 else None

def raises(evidence):
    raise KeyError("oops")

def patchy(outcome):
    return float("nan") if outcome.true_shares[0] > 0.3 else outcome.shares[0]

def wordy(outcome):
    return "high"

def no_shares(source_prior, rng):
    return [0, 0, 0]

class Blank(GaussianNB):
    def predict_proba(self, X):
        return np.nan * super().predict_proba(X)

class Narrow(GaussianNB):
    def predict_proba(self, X):
        return super().predict_proba(X)[:, :2]

def nothing():
    return None
"""
DATA = {
    "plain": {"file": "plain.csv", "group": "month", "sizes": {"n_p": 60, "n_q": 20, "n_s": 9, "test_balanced": 60}},
    "scores": {"probabilities": "scores.csv", "label": "label", "group": "month"},
}
BOARD = {"datasets": ["scores"], "bags": 4, "bag_size": 300, "shifts": [{"dirichlet": [1]}], "calibration": ["none"]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("engine")
    table(300).assign(month=np.arange(300) % 6).to_csv(folder / "plain.csv", index=False)
    proba, labels = stored_outputs((400, 400, 400), power=3)
    pd.DataFrame(proba).assign(label=labels, month=np.arange(1200) % 6).to_csv(folder / "scores.csv", index=False)
    (folder / "methods.py").write_text(MINE)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)
    Path("seen.txt").write_text("")


def planned(kind, **settings):
    entry = {"kind": kind, "datasets": ["plain"], "repeats": 1} | settings
    config = {"data": DATA, "protocol": {"targets": 2}, "model": {"Cs": [10], "gamma_factors": [1]}}
    return Planned({"study": "mine", "studies": {"mine": entry}} | config)


def seen():
    return [json.loads(line) for line in set(Path("seen.txt").read_text().splitlines())]


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("paper", {"sweeps": [], "calibration": ["bcts"], "estimators": ESTIMATORS.names()}),
        (
            "leaderboard",
            {"datasets": ["scores"], "scenarios": ["transfer", "long_tailed"], "bags": 2, "estimators": ["auto"]},
        ),
        ("field", {"datasets": ["scores"], "known": [5], "draws": 1}),
    ],
)
def test_the_labels_that_score_a_method_never_reach_it(kind, settings):
    study = planned(kind, **settings)
    plan, [data] = study.study, study.data.values()
    setups, others = (
        list(plan.setups(plan.jobs()[0])),
        data._replace(labels=np.roll(data.labels, len(data.labels) // 3 + 1)),
    )
    splits, targets = draw_splits(plan.kind.design, data, setups), draw_targets(plan.kind.design, data, setups)
    answers, accuracies = [], []
    for own in (data, others):
        fits = {name: fit(model, own, splits, True) for name, model in plan.models.items()}
        samples = Samples(own, splits, targets, plan.settings["calibration"], list(fits), fits.get)
        answers.append([answer._replace(seconds=0) for answer in weigh(samples, plan.method_jobs["built_in"], True)])
        accuracies.append(
            np.mean([run["accuracy"] for run in score(samples, answers[-1], **plan.scoring("built_in"))["runs"]])
        )
    np.testing.assert_equal(*answers)
    assert accuracies[0] > 0.65 > 0.5 > accuracies[1]


def test_in_transfer_no_label_but_the_auxiliary_rows_reaches_a_method_or_its_calibration():
    study = planned("leaderboard", **BOARD | {"scenarios": ["transfer"], "shifts": None, "estimators": ["ccp", "auto"]})
    plan, data = study.study, study.data["scores"]
    setups = list(plan.setups(plan.jobs()[0]))
    [split], targets = draw_splits("bags", data, setups), draw_targets("bags", data, setups)
    wrong = split._replace(source_labels=np.sort(split.source_labels // 2 + (split.source % 7 == 0)))
    found = [
        weigh(Samples(data, [own], targets, ["bcts"], [], None), plan.method_jobs["built_in"], False)
        for own in (split, wrong)
    ]
    np.testing.assert_equal(*([answer.weights for answer in answers] for answers in found))


def test_each_scenario_shows_an_estimator_its_own_evidence(tmp_path):
    planned("paper", sweeps=[], estimators=["methods.py:spy"]).run(tmp_path)
    source = {"source_prior": [3], "labelled_proba": [60, 3], "labels": [60]}
    expected = [{"labelled_proba": [9, 3], "labels": [9]}, source, source | {"target_proba": [20, 3]}]
    assert sorted(seen(), key=len) == expected


def test_an_own_estimator_on_real_groups_gets_what_ours_get_and_is_in_every_table(tmp_path):
    settings = {
        "datasets": ["scores"],
        "known": [0, 20],
        "draws": 1,
        "estimators": ["methods.py:counts", "methods.py:spy"],
    }
    study = planned("field", **settings).run(tmp_path)
    further = {tuple(sorted(set(own) - {"source_prior", "target_proba", "labelled_proba", "labels"})) for own in seen()}
    assert further == {(), ("known",), ("group_labels", "group_proba", "groups")}
    errors = study.runs.query("known == 20").pivot(index="group", columns="method", values="mae")
    assert errors["counts"].to_numpy() == pytest.approx(errors["counting"].to_numpy(), abs=0.03)
    assert "counts, trained with groups" in study.page("field").markdown()
    found = cell(study.page("labels"), "20", "counts", "Mean error of a share (points)")
    assert float(found) == pytest.approx(100 * errors["counts"].mean(), abs=0.006)
    assert "spy has no result." in study.page("labels").notes


def test_a_copy_of_a_built_in_estimator_scores_as_it_does(tmp_path):
    copies = []
    for name in ESTIMATORS.names():
        shutil.copy(ESTIMATORS.entry(name).file, tmp_path / f"copy_of_{name}.py")
        copies.append({"use": f"{tmp_path}/copy_of_{name}.py:estimate", "title": f"copy of {name}"})
    runs = (
        planned("leaderboard", **BOARD | {"bags": 1, "estimators": [*ESTIMATORS.names(), *copies]}).run(tmp_path).runs
    )
    scores = runs.set_index("method")[["mae", "cross_entropy"]]
    for name in ESTIMATORS.names():
        assert scores.loc[f"copy of {name}"].tolist() == pytest.approx(scores.loc[name].tolist()), name


def test_every_estimator_has_the_same_calibration_or_its_own_correction(tmp_path):
    estimators = ["em", "bcts", "methods.py:own_em", "methods.py:own_bcts", "methods.py:online", "methods.py:sometimes"]
    runs = (
        planned("leaderboard", **BOARD | {"calibration": ["none", "bcts"], "estimators": estimators}).run(tmp_path).runs
    )
    plain, after = (own.groupby("method")["cross_entropy"].mean() for _, own in runs.groupby("calibration", sort=False))
    assert after["em"] < 0.8 * plain["em"]
    assert [after["own_em"], plain["own_bcts"], plain["bcts"]] == pytest.approx([after["em"]] * 3, rel=0.01)
    assert plain["online"] == pytest.approx(
        plain["baseline"], rel=1e-3
    )  # a returned function passes once over the rows
    each = runs.query("calibration == 'none'").pivot(index="target", columns="method", values="mae")
    assert set(np.where(each["sometimes"] == each["baseline"], "baseline", "em")) == {"baseline", "em"}


def test_a_perfect_count_has_no_error_and_baselines_shares_are_its_mean_probabilities(tmp_path):
    labels = np.arange(300) % 3
    for name, array in {"hard": np.eye(3)[labels], "flat": np.full((300, 3), 1 / 3), "labels": labels}.items():
        np.save(tmp_path / f"{name}.npy", array)
    data = {
        name: {"probabilities": f"{tmp_path}/{name}.npy", "labels": f"{tmp_path}/labels.npy"}
        for name in ("hard", "flat")
    }
    entry = BOARD | {"kind": "leaderboard", "datasets": list(data), "repeats": 1, "estimators": ["pacc"]}
    runs = Planned({"study": "mine", "studies": {"mine": entry}, "data": data}).run(tmp_path).runs
    assert runs.query("dataset == 'hard'")["prior_error"].max() < 1e-6
    flat = runs.query("dataset == 'flat' and method == 'baseline'")
    assert flat["prior_error"].tolist() == pytest.approx(flat["strength"].tolist())


def test_a_metric_that_is_undefined_on_some_targets_is_counted_and_a_fault_costs_no_other_result(tmp_path):
    settings = {
        "bags": 8,
        "estimators": ["em", "methods.py:raises"],
        "metrics": ["methods.py:patchy", "methods.py:wordy"],
    }
    study = planned("leaderboard", **BOARD | settings).run(tmp_path)
    assert "The method 'methods.py:raises' raised KeyError at line 32 of methods.py: 'oops'" in study.failures["raises"]
    assert "returned 'high'. Return one number." in study.failures["wordy"]
    values, page = study.runs.query("method == 'em'")["patchy"], study.page("leaderboard")
    assert 0 < values.isna().sum() < 8
    assert float(cell(page, "scores", "EM", "dirichlet=1")) == pytest.approx(values.mean(), abs=0.006)
    assert (
        f"For EM, patchy is undefined on {values.isna().sum()} of 8 targets, which its means leave out." in page.notes
    )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"models": ["methods.py:Blank"]}, "The model 'methods.py:Blank' predicted NaN"),
        ({"models": ["methods.py:Narrow"]}, r"predicted the shape \(\d+, 2\)"),
        ({"models": ["methods.py:nothing"]}, "Return an unfitted scikit-learn classifier"),
        ({"shifts": ["methods.py:no_shares"]}, "Return 3 shares"),
        ({"models": [{"use": "klr", "truncation": 0.5}]}, "must be below 1 / classes"),
    ],
)
def test_a_model_or_a_shift_that_fails_is_named(settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        planned("paper", sweeps=[], **settings).run(tmp_path)


def test_a_classifier_without_probabilities_is_calibrated(tmp_path):
    runs = planned("leaderboard", bags=2, models=["sklearn.svm:LinearSVC"], estimators=["em"]).run(tmp_path).runs
    assert runs["accuracy"].mean() > 0.7


def klr_fit(X, labels, split, **settings):
    [model] = planned("paper", models=[{"use": "klr"} | settings]).study.models.values()
    data = Dataset(np.unique(labels), numbers=X, text=np.empty((len(X), 0), str))
    return data, *fit(model, data, [split._replace(source_labels=labels[split.source], seed=7)], False)


@pytest.mark.parametrize(("classes", "landmarks"), [(2, None), (4, None), (4, 30)])
def test_klr_is_stored_as_the_public_estimators_coefficients(classes, landmarks):
    (X, labels), split = blobs(200, classes), Split(np.arange(100), np.arange(100, 200))
    data, stored = klr_fit(X, labels, split, n_components=landmarks)
    assert not stored.proba.size
    [(predictor, _)] = Samples(
        data, [split._replace(source_labels=labels[:100])], [], ["none"], ["klr"], lambda _: [stored]
    ).predictors("test")
    source, others = encoded(data._asdict(), split.source, split.pool)
    public = KernelLogisticRegressionCV(Cs=[stored.C], gammas=[stored.gamma], n_components=landmarks, random_state=7)
    difference = public.fit(source, labels[:100]).predict_proba(others) - predictor._as_given(split.pool)
    assert np.abs(difference).max() < (0.05 if landmarks else 1e-5)


def test_the_search_leaves_a_grid_that_is_too_short_and_sees_no_other_row():
    (X, labels), split = blobs(), Split(np.arange(140), np.arange(140, 150))
    first, second = (klr_fit(own, labels, split, Cs=[0.001, 0.01])[1] for own in (X, np.vstack([X[:-1], [[1e6] * 4]])))
    assert first.C > 0.5
    assert_array_equal(first.coef, second.coef)


def test_the_files_between_the_stages_give_back_what_was_saved(tmp_path):
    answers = [
        Answer("a", np.ones(2), proba=np.eye(2, dtype=np.float32), place=["m", 1]),
        Answer("b", proba=np.eye(3) / 3),
    ]
    storage.save(tmp_path / "saved.npz", answers)
    loaded = storage.load(tmp_path / "saved.npz", Answer)
    np.testing.assert_equal([own[:6] for own in loaded], [own[:6] for own in answers])
    assert [(own.proba.dtype, own.place) for own in loaded] == [(np.float32, ["m", 1]), (np.float64, [])]


DEVELOPMENT = (ROOT / "docs/development.md").read_text()


def test_the_documented_design_and_metric_take_one_file_each(tmp_path, monkeypatch):
    (tmp_path / "halves.py").write_text(block(DEVELOPMENT, "python", "SCENARIOS"))
    monkeypatch.setattr(designs, "names", lambda: ["halves"])
    monkeypatch.setattr(designs, "__path__", [*designs.__path__, str(tmp_path)])
    monkeypatch.setitem(sys.modules, "priorshift.study.designs.halves", None)
    del sys.modules["priorshift.study.designs.halves"]
    added = eval(f"{{{block(DEVELOPMENT, 'python', 'Metric(')}}}", vars(metrics))
    for name, metric in added.items():
        monkeypatch.setitem(metrics.METRICS, name, metric)
    study = planned("halves", datasets=["scores"], estimators=["em"], target_rows=[50, 200], metrics=list(added)).run(
        tmp_path
    )
    runs = study.runs.query("method == 'em' and calibration == 'none'").set_index("target_rows")
    assert runs["n_q"].to_dict() == {50: 50, 200: 200}
    found = cell(study.page("leaderboard"), "scores", "EM", "target_rows 200")
    assert float(found) == pytest.approx(100 * runs.loc[200, name], abs=0.006)
    assert all(study.figure(name).axes for name in study.study.kind.figures)


@pytest.mark.parametrize("registry", [ESTIMATORS, MODELS])
def test_one_new_file_is_one_new_built_in(registry, tmp_path, monkeypatch):
    assert all(callable(registry.entry(name).load()) for name in registry.names())
    (tmp_path / "novel.py").write_text('TITLE = "Novel"\nNEEDS = ("held_out",)\n')
    monkeypatch.setattr(Registry, "_folder", tmp_path)
    assert registry.names() == ["novel"]
    assert (registry.entry("novel").title, registry.entry("novel").needs) == ("Novel", ("held_out",))


@pytest.mark.parametrize("model", MODELS.names())
def test_no_estimator_summary_or_other_model_is_behind_a_fit(model):
    files = covered(*(ROOT / f"scripts/{name}.py" for name in ("fetch", "split", "fit")), MODELS.entry(model).file)
    behind = {file.parent.name for file in files if file.name != "__init__.py"}
    assert not {"adaptation", "estimators", "methods", "summaries", "cli"} & behind
    assert {file.stem for file in files if file.parent.name == "models"} & set(MODELS.names()) == {model}
