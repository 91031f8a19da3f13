"""The survey, the field study, quantification and the diagnostics, each end to end on made-up data."""

import json

import numpy as np
import pandas as pd
import pytest
from priorshift.study.data.natural import draw_bags
from priorshift.study.leaderboard.shifts import Shift
from samples import gaussian_rows, table
from workflow_runner import QUICK, Workflow

from priorshift.core.arrays import stream
from priorshift.study.data import natural

MONTHS = {"Mar": 20, "Jan": 100, "Feb": 60, "Apr": 110, "May": 10, "Jun": 30}
shares_a_run = pytest.mark.xdist_group("evidence")


def assert_summaries(folder, name):
    assert (folder / f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert rf"\label{{tab:{name}" in (folder / f"{name}.tex").read_text()
    page = (folder / f"{name}.md").read_text()
    assert "nan" not in page
    return page


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Every kind of study from one config, in two runs: the paper's table, then all others."""
    folder = tmp_path_factory.mktemp("evidence")
    for seed, name in enumerate(["first", "second"]):
        table(seed=seed).to_csv(folder / f"{name}.csv", index=False)
    table(600).to_csv(folder / "yeast.csv", index=False)
    rng = np.random.default_rng(0)
    parts = [(month, *gaussian_rows([120 - count, count], rng, 1.2)) for month, count in MONTHS.items()]
    rows = [pd.DataFrame(X, columns=["a", "b"]).assign(month=month, **{"class": y}) for month, X, y in parts]
    pd.concat(rows).to_csv(folder / "months.csv", index=False)
    data = {name: {"file": f"{name}.csv"} for name in ["first", "second", "yeast"]}
    data["months"] = {"file": "months.csv", "group": "month"}
    data["made"] = {"generated": {"rows": 900, "classes": 3, "numbers": 3, "categories": 1}}
    studies = {
        "paper": {"datasets": ["first"]},
        "survey": {"kind": "survey", "datasets": ["first", "second"], "models": ["klr"]},
        "mine": {"datasets": ["months"]},
        "quantification": {"kind": "quantification", "datasets": ["yeast"], "models": ["linear"], "bags": 30},
    }
    config = {key: QUICK[key] for key in ("protocol", "model")} | {"data": data}
    config["studies"] = {name: study | {"repeats": 1} for name, study in studies.items()}
    config["comparison"] = {"datasets": ["first"], "repeats": 1, "strengths": [0], "models": ["klr", "recipe", "svc"]}
    config["diagnostics"] = {"datasets": ["made"], "repeats": 2}
    workflow = Workflow(folder, config)
    workflow.run("results/paper/accuracy.csv")
    (folder / "stamps.json").write_text(json.dumps(workflow.stamps()))
    workflow.run("survey", "mine", "quantification", "comparison", "diagnostics")
    return folder / "results"


@shares_a_run
def test_survey(results):
    runs = pd.read_csv(results / "survey/runs.csv").query("scenario == 'long_tailed'")
    errors = (1 - runs.pivot(index="dataset", columns="method", values="accuracy")).clip(lower=0.001)
    ratio = np.exp(np.log(errors["ccp"] / errors["baseline"]).mean())
    assert f"| {ratio:.2f} [" in assert_summaries(results / "survey", "survey")


@shares_a_run
def test_a_group_in_ones_own_entry_gives_the_field_study(results):
    runs, shares = (pd.read_csv(results / f"mine/{name}.csv") for name in ("runs", "classes"))
    assert set(runs["group"]) == set(MONTHS)
    assert not runs.duplicated(["scenario", "method", "group"]).any()
    accuracy = runs.groupby("method")["accuracy"].mean()
    assert accuracy["auto"] > accuracy["baseline"] + 0.02
    truth = shares[shares["class"] == 1].groupby("group")["true"].first()
    assert (120 * truth).round().to_dict() == MONTHS
    assert "True shares" in assert_summaries(results / "mine", "field")


@shares_a_run
def test_the_field_study_sweeps_the_number_of_known_labels(results):
    runs = pd.read_csv(results / "mine/labels.csv")
    errors = runs.pivot_table("share_error", "labels", "method")
    assert errors.index.tolist() == [0, 5, 20, 100]
    assert errors["counting"].dropna().is_monotonic_decreasing
    assert errors["auto"][5] < errors["counting"][5] and errors["counting"][100] > 0
    assert set(runs["group"]) == set(MONTHS)
    assert "PPI++" in assert_summaries(results / "mine", "labels")


@shares_a_run
def test_quantification(results):
    errors = pd.read_csv(results / "quantification/mae.csv").set_index(["dataset", "model", "method"])["mae"]
    assert errors["yeast", "linear", "em"] < errors["yeast", "linear", "baseline"] / 2
    assert "another split" in assert_summaries(results / "quantification", "quantification")


@shares_a_run
def test_diagnostics(results):
    runs = pd.read_csv(results / "diagnostics/runs.csv")
    assert set(runs["kind"]) >= {"shifted", "unshifted", "novel", "batch", "transfer", "overconfident"}
    assert set(runs["source"]) == {"natural", "skewed"}
    assert "Platt" in assert_summaries(results / "diagnostics", "diagnostics")


COLUMNS = {
    "paper/runs.csv": "dataset repeat scenario method sweep n_p n_q n_s accuracy cross_entropy converged residual "
    "C gamma duality_gap",
    "paper/classes.csv": "dataset repeat scenario target class source auxiliary unlabelled test true_weight "
    "estimated_weight",
    "paper/accuracy.csv": "dataset origin method "
    + " ".join(
        f"{a}_{b}" for a in ("long_tailed", "domain_adaptation", "transfer") for b in ("mean", "sd", "low", "high")
    ),
    "comparison/runs.csv": "dataset repeat model scenario strength seconds method accuracy balanced_accuracy "
    "cross_entropy calibration_error prior_error",
    "diagnostics/runs.csv": "dataset repeat kind shift_test warning present covered width withheld",
}


@shares_a_run
def test_columns_and_values_and_that_the_comparison_reuses_the_papers_work(results):
    before = json.loads((results.parent / "stamps.json").read_text())
    assert before.items() <= Workflow(results.parent, {}).stamps().items()
    assert not [*results.glob("comparison/split/*/*.npz"), *results.glob("comparison/fit/*/*.npz")]
    tables = {name: pd.read_csv(results / name) for name in COLUMNS}
    for name, columns in COLUMNS.items():
        assert list(tables[name].columns[: len(columns.split())]) == columns.split()
    paper, runs = tables["paper/runs.csv"], tables["comparison/runs.csv"]
    assert set(paper["method"]) == {"baseline", "ccp", "em"}
    assert tables["paper/accuracy.csv"]["method"].tolist() == ["baseline", "ccp", "gain"]
    assert set(runs["model"]) == {"klr", "recipe", "svc"}
    assert set(runs["method"]) >= {"baseline", "ccp", "em", "bcts", "bbse", "kdey", "auto", "true", "class_weight"}
    assert not runs.duplicated(["model", "scenario", "strength", "method"]).any()
    assert set(tables["diagnostics/runs.csv"]["kind"]) >= {"shifted", "unshifted", "novel"}

    ours = runs.query("model == 'klr' and strength == 1 and scenario != 'domain_adaptation'").merge(
        paper.query("sweep == 'table'"), on=["scenario", "method"]
    )
    assert len(ours) == 4
    assert np.allclose(ours["cross_entropy_x"], ours["cross_entropy_y"], atol=1e-6)
    assert runs.groupby("model")["accuracy"].mean().between(0.5, 1).all()  # chance is 1/3
    assert "With no shift, adapting by auto" in (results / "comparison/comparison.md").read_text()


def test_each_group_is_a_target_once_and_never_in_its_own_source():
    groups = np.arange(700) % 7
    data = {"labels": np.arange(700) % 2, "groups": groups, "group_names": np.arange(7)}
    folds = [natural.by_group(data, fold, 100, stream(0), "made") for fold in range(3)]
    assert sorted(np.concatenate([fold["targets"] for fold in folds])) == list(range(700))
    for fold in folds:
        assert len(fold["source"]) == 100
        assert not set(groups[fold["source"]]) & set(groups[fold["targets"]])


def test_bags_have_shares_uniform_on_the_simplex_whatever_the_data_has():
    labels = np.repeat([0, 1, 2], [900, 90, 10])
    shares = (
        labels[draw_bags(labels, Shift("dirichlet", 1).shares(np.ones(3), 2000, stream(0)), 500, stream(1))] == 2
    ).mean(axis=1)
    assert (shares.mean(), shares.var()) == pytest.approx((1 / 3, 1 / 18), rel=0.08)  # Beta(1, 2)
