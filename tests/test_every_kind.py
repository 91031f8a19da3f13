"""A small study of each kind: it gives the numbers of release 0.3, and its tables show the numbers of its runs."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy.stats import ttest_rel
from studies import Planned, cell
from workflow_runner import ROOT

CONFIG = yaml.safe_load((ROOT / "tests/stored/studies_0_3.yaml").read_text())
RELEASED = pd.read_csv(ROOT / "tests/stored/studies_0_3.csv", dtype={"shift": str})
METRICS = ["accuracy", "balanced_accuracy", "cross_entropy", "mae", "covered", "width"]
KINDS = [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in RELEASED["study"].unique()]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    done = {}

    def study(name):
        if name not in done:
            done[name] = Planned(CONFIG, name).checked().run(tmp_path_factory.mktemp(name))
        return done[name]

    return study


def number(text):
    return float(text.split()[0])


def percent(values):
    return pytest.approx(100 * values.mean(), abs=0.006)


@pytest.mark.parametrize("name", KINDS)
def test_it_gives_the_numbers_of_release_0_3(finished, name):
    """Within a few rows of the test set, since a fit may end anywhere inside its tolerance. Other splits are not."""
    released = RELEASED[RELEASED["study"] == name].dropna(axis=1, how="all").drop(columns="study")
    keys, runs = [key for key in released if key not in METRICS], pd.read_csv(finished(name).files["runs"])
    runs = runs.query("scenario != 'transfer' or repeat == 1" if name == "diagnostics" else "repeat == 0")
    runs = runs.astype({key: released[key].dtype for key in keys})
    both = released.merge(runs.groupby(keys, dropna=False).mean(numeric_only=True).reset_index(), "left", keys)
    for metric in released.columns.drop(keys):
        compared = both.dropna(subset=f"{metric}_x")
        gaps = (compared[f"{metric}_y"] - compared[f"{metric}_x"]).abs()
        assert gaps.median() < 0.003 and (gaps < 0.04).all(), metric


@pytest.mark.parametrize("name", KINDS)
def test_each_page_has_every_method_and_each_figure_shows_something(finished, name):
    study = finished(name)
    for page in set(study.study.kind.pages) - {"verdict"}:
        text = study.page(page).markdown()
        titles = [own.title for key, own in study.study.listed.items() if key != "baseline"]
        if page == "field":  # which reveals no label
            titles = ["auto", "BCTS + EM"]
        if name == "comparison" and page == "differences":
            titles.remove("CCP")
        assert [title for title in titles if title not in text] == []
    for figure in map(study.figure, study.study.kind.figures):
        assert all(axes.has_data() for axes in figure.axes)
    assert re.search(r"Baseline (runs from|in \d+ of \d+ cases)", study.opening()[0])


@pytest.mark.xdist_group("poster")
def test_the_columns_that_release_0_3_documented(finished):
    study = finished("poster")
    first = "dataset repeat scenario method sweep n_p n_q n_s accuracy cross_entropy converged residual C gamma"
    assert list(study.runs)[:14] == first.split()
    assert set(study.runs["method"]) == {"baseline", "ccp", "em", "true"}
    first = "dataset repeat scenario target class source auxiliary unlabelled test true_weight estimated_weight"
    assert list(pd.read_csv(study.files["classes"]))[:11] == first.split()
    numbers = study.page("accuracy").numbers
    assert numbers["method"].tolist() == ["baseline", "ccp", "gain"]
    assert list(numbers)[:5] == ["dataset", "origin", "method", "long_tailed_mean", "long_tailed_sd"]


@pytest.mark.xdist_group("survey")
def test_the_surveys_ratio(finished):
    study = finished("survey")
    errors = 1 - study.runs.query("scenario == 'long_tailed'").set_index("method")["accuracy"]
    found = cell(study.page("survey"), "All", "KLR, CCP", "Long-tailed")
    assert number(found) == pytest.approx(errors["ccp"] / errors["baseline"], abs=0.006)


@pytest.mark.xdist_group("comparison")
def test_the_comparison_has_a_column_for_each_shift(finished):
    study = finished("comparison")
    accuracy = study.runs.query("scenario == 'domain_adaptation'").set_index(["shift", "model", "method"])["accuracy"]
    for shift in (0.5, 1):
        column, own = f"Domain adaptation, shift {shift}", accuracy[shift, "linear", "em"]
        assert number(cell(study.page("comparison"), "made, Linear", "EM", column)) == percent(own)
        difference = cell(study.page("differences"), "made, Linear", "EM over KLR, CCP", column)
        assert number(difference) == percent(own - accuracy[shift, "klr", "ccp"])


@pytest.mark.xdist_group("field")
def test_the_field_tables_have_intervals_over_groups(finished):
    study = finished("field")
    runs = study.runs.query("not training_groups").set_index(["known", "method", "group"]).sort_index()
    accuracy, page = runs["accuracy"], study.page("field")
    low, high = 100 * np.array(ttest_rel(accuracy[0, "bcts"], accuracy[0, "baseline"]).confidence_interval())
    assert cell(page, "Computing jobs", "BCTS + EM", "Accuracy (%) over Baseline").endswith(
        f"[{low:+.2f}, {high:+.2f}]"
    )
    assert number(cell(page, "Computing jobs", "auto", "Covered (%)")) == percent(runs["covered"][0, "auto"])
    assert number(cell(study.page("labels"), "5", "PPI++", "Mean error of a share (points)")) == percent(
        runs["mae"][5, "ppi"]
    )
    assert len(accuracy[5, "auto"]) == 11


@pytest.mark.xdist_group("leaderboard")
def test_the_leaderboard_has_a_column_for_each_shift(finished):
    study = finished("leaderboard")
    runs, page = study.runs.query("calibration == 'bcts' and method == 'pacc'"), study.page("leaderboard")
    for shift, own in [*runs.groupby("shift"), ("All shifts", runs)]:
        assert number(cell(page, "made, BCTS calibration", "PACC", shift)) == percent(own["mae"])
    pooled = page.numbers.query("shift == 'all' and metric == 'mae' and calibration == 'bcts' and method == 'pacc'")
    assert pooled["mean"].item() == pytest.approx(runs["mae"].mean())
    assert r"bag\_size 100" in page.latex("mine").partition(r"\label")[0]


@pytest.mark.xdist_group("quantification")
def test_the_errors_of_quantification(finished):
    study = finished("quantification")
    errors = study.runs.groupby("method")["mae"].mean()
    assert study.page("mae").numbers.set_index("method")["mae"].to_dict() == pytest.approx(errors.to_dict())
    assert number(cell(study.page("quantification"), "Error", "made", "Linear, EM")) == percent(errors["em"])


@pytest.mark.xdist_group("diagnostics")
def test_the_diagnostics_tables(finished):
    study = finished("diagnostics")
    page, runs = study.page("diagnostics"), study.runs.query("model == 'recipe'").set_index("method")
    auto, baseline = runs.loc["auto"], runs.loc["baseline"]
    for trial, metric, column in [
        ("shifted", "covered", "Shift, Covered (%)"),
        ("shifted", "width", "Shift, Width (points)"),
        ("unshifted", "shift_test", "No shift, Shift test fires (%)"),
        ("novel", "warning", "New class, Warned (%)"),
    ]:
        assert number(cell(page, "made", "auto", column)) == percent(auto.loc[auto["trial"] == trial, metric])
    change = (
        runs.loc["ccp"].query("batch_size == 10")["accuracy"].mean() - baseline.query("batch_size == 10")["accuracy"]
    )
    assert number(cell(page, "All data sets", "CCP, batch_size 10", "Accuracy (%) over Baseline", 1)) == percent(change)
    transfer = auto.query("scenario == 'transfer' and population == 'skewed'")["balanced_accuracy"]
    assert number(cell(page, "made", "auto", "Transfer, A skewed mix, Balanced accuracy (%)", 2)) == percent(transfer)
    losses = study.runs.query("trial == 'deployed' and model == 'weighted'").groupby("method")["cross_entropy"].mean()
    found = cell(page, "made, Class-weighted", "Platt", "Cross-entropy (nats)", 3)
    assert number(found) == pytest.approx(losses["platt"], abs=0.006)
    assert auto.query("trial == 'shifted'")["covered"].mean() > 0.8
    assert auto.query("trial == 'shifted'")["width"].mean() < 0.8  # from 150 source rows
