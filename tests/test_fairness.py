"""What would tilt a study towards one method."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from priorshift.study.leaderboard.estimating import scored, stored_fit
from priorshift.study.leaderboard.shifts import Shift
from priorshift.study.stages import scoring
from priorshift.study.stages.calibrating import calibrated
from priorshift.study.stages.weighing import Weighing
from samples import stored_outputs
from test_config import checked
from workflow_runner import ROOT

from priorshift.adaptation.calibration import Calibration
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.core.arrays import class_shares, stream
from priorshift.study.data import natural, splits
from priorshift.study.metrics import METRICS
from priorshift.study.summaries import comparison, departures, figures, quantification, survey
from priorshift.study.summaries.pages import as_markdown
from priorshift.study.tidy import SCENARIOS, read_records
from priorshift.weights import expectation_maximization as em
from priorshift.weights import reweight

PROBA, LABELS = stored_outputs((400, 400, 400), power=3)
DATA = {"numbers": np.empty((1200, 0)), "text": np.empty((1200, 0), str), "classes": np.arange(3)}
DATA |= {"proba": PROBA, "labels": LABELS}
SIZES = {"n_p": 600, "n_q": 200, "test_shifted": 200}
PROTOCOL = {"targets": 10, "class_fraction": 1, "concentration": 0.1}
SPLIT = splits.balanced(LABELS, SIZES, PROTOCOL, stream(0))
pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")


def own_em(evidence):
    return em(evidence.target_proba, evidence.source_prior)


def own_bcts(evidence):
    scale = Calibration.temperature(evidence.labelled_proba, evidence.labels, evidence.source_prior)
    weights = em(scale(evidence.target_proba), evidence.source_prior).weights
    return lambda proba: reweight(scale(proba), weights)


def study_scores(estimators, calibration="none", proba=PROBA):
    fit = {"rows": np.arange(1200), "proba_600": proba, "held_out_600": proba[SPLIT["source"]], "seconds_600": 0}
    fit = calibrated(fit, SPLIT, {}, calibration)
    records = Weighing(SPLIT, fit, DATA, [*map(ESTIMATORS.entry, estimators)], fit.copy).records({})
    return {run["method"]: run["cross_entropy"] for run in scoring.runs(DATA, SPLIT, fit, records, 1e-8)}, records, fit


def board_scores(estimators, calibration="none"):
    split = natural.with_pool(LABELS, 0.5, None, stream(0))
    fit = calibrated(stored_fit(DATA, split), split, {}, calibration)
    targets = Shift("dirichlet", 1).targets(LABELS, split, np.ones(3) / 3, 5, 300, stream(1))
    found = {entry.name: list(scored(entry, DATA, split, fit, targets)) for entry in map(ESTIMATORS.entry, estimators)}
    return {name: np.mean([row["cross_entropy"] for _, row in rows]) for name, rows in found.items()}, found


@pytest.mark.parametrize("scores", [study_scores, board_scores])
def test_1_every_estimator_has_the_same_calibration_or_its_own_correction(scores):
    plain, after = scores(["em", "bcts", own_bcts])[0], scores(["em", own_em], "bcts")[0]
    assert after["em"] < 0.8 * plain["em"]
    assert [after["own_em"], plain["own_bcts"], plain["bcts"]] == pytest.approx([after["em"]] * 3, rel=0.01)


def test_2_targets_have_the_shift_that_was_asked_for():
    def reached(split):
        return np.array([class_shares(LABELS[rows], 3) for rows in np.hstack([split["unlabelled"], split["test"]])])

    assert reached(SPLIT).max() <= 0.5 < SPLIT["requested"].max(axis=1).min()
    full = splits.as_requested(LABELS, SPLIT, stream(0))
    assert_allclose(reached(full), SPLIT["requested"], atol=1 / 400)
    for unlabelled, test in zip(full["unlabelled"], full["test"], strict=True):
        assert not set(test) & {*unlabelled, *full["source"]}

    recorded = pd.DataFrame(scoring.classes(LABELS, np.arange(3), SPLIT, study_scores(["ccp"])[1]))
    assert_allclose(recorded["reached_share"], reached(SPLIT).ravel())
    assert_allclose(recorded["requested_share"], SPLIT["requested"].ravel())

    pool = natural.with_pool(LABELS, 0.9, None, stream(0))
    for rows in Shift("tweak_one", 0.9).targets(LABELS, pool, np.ones(3) / 3, 5, 500, stream(0)):
        assert sorted(np.bincount(LABELS[rows])) == [25, 25, 450]
        assert set(rows) <= set(pool["pool"])


def test_3_a_perfect_count_has_no_error():
    _, records, fit = study_scores(["pacc"], proba=np.eye(3)[LABELS])
    errors = {run["method"]: run["prior_error"] for run in scoring.runs(DATA, SPLIT, fit, records, 1e-8, ceiling=True)}
    assert errors["baseline"] > 0.1
    assert [errors["pacc"], errors["true"]] == pytest.approx([0, 0], abs=1e-6)


def test_4_a_users_estimator_on_a_users_model_is_shown_and_no_metric_is_dropped():
    models, methods = {"klr": "KLR", "bayes": "bayes"}, {"baseline": "Baseline", "ccp": "CCP", "step": "step"}
    runs = pd.DataFrame(product(models, methods, [0, 1]), columns=["model", "method", "repeat"])
    runs = runs.assign(dataset="a", scenario="domain_adaptation", strength=1, seconds=1, **dict.fromkeys(METRICS, 0.5))
    assert "bayes + step" in as_markdown(
        comparison.tables(runs, {"dataset": {"a": "A"}, "model": models, "method": methods})
    )
    _, records, fit = study_scores(["em"])
    computed = set(next(scoring.runs(DATA, SPLIT, fit, records, 1e-8))) & set(METRICS)
    assert len(computed) == 7
    assert all(computed <= set(study.columns()) for study in checked({}).studies.values() if study.kind.splits)


def test_5_the_survey_sets_apart_the_data_that_was_tuned_on():
    plan = checked({})
    flagged, runs = plan.flagged("survey"), read_records(ROOT / "results/reference/survey/runs.csv")
    assert {"letter", "satimage", "nursery", "obesity"} <= set(flagged["tuned"])
    others = [name for name in plan.studies["survey"].datasets if name not in flagged["tuned"]]

    def row(runs):
        lines = as_markdown(survey.tables(runs, plan.titles("survey"), flagged)).splitlines()
        return next(line.split() for line in lines if f"Not tuned on ({len(others)})" in line)

    ours = runs["model"] == "recipe"
    assert row(runs.assign(accuracy=runs["accuracy"].mask(ours & ~runs["dataset"].isin(others), 1))) == row(runs)
    assert row(runs.assign(accuracy=runs["accuracy"].mask(ours & (runs["dataset"] == others[0]), 1))) != row(runs)


def test_6_published_errors_are_also_compared_where_our_run_of_their_baseline_agrees():
    published = pd.DataFrame({"dataset": list("abc"), "em": 0.02, "best_of_8": 0.01})
    runs = pd.DataFrame({"dataset": list("abc"), "mae": [0.02, 0.02, 0.01]}).assign(
        model="linear", method="em", calibration="none"
    )
    runs = pd.concat([runs, runs.assign(method="baseline")])
    titles = {"dataset": {name: name.upper() for name in "abc"}, "model": {"linear": "L"}, "method": {"em": "EM"}}
    page = as_markdown(quantification.tables(runs, published, titles, {"tuned": [], "repeats_rows": []}))
    cells = {
        line.split("|")[1].strip(): line.split("|")[-2].split()[0]
        for line in page.splitlines()
        if "[" in line and "|" in line
    }
    assert cells == {"All (3)": "1.59", "Where our run of theirs agrees (2)": "2.00"}
    assert "or more on C." in page


def test_scenarios_decide_the_splits_and_the_cells():
    study = checked({"datasets": "letter", "repeats": 1, "scenarios": "transfer"}).studies["paper"]
    assert (study.results(), study.scenarios_in("skewed")) == (
        ["results/paper/score/letter/0-skewed.json"],
        ["transfer"],
    )
    assert Weighing(SPLIT, {}, DATA, [], dict).records({}, ["transfer"]) == []


def test_the_verdict_names_other_levels_and_far_weights_and_the_figure_shows_each_repeat():
    titles = {"dataset": {"gas_sensor": "Gas"}, "model": {"klr": "KLR"}, "method": {"baseline": "B", "ccp": "CCP"}}
    runs = pd.DataFrame(product(SCENARIOS, ["baseline", "ccp"], range(3)), columns=["scenario", "method", "repeat"])
    runs = runs.assign(
        dataset="gas_sensor", model="klr", sweep="table", n_p=900, accuracy=0.999 - 0.001 * runs["repeat"]
    )
    classes = pd.DataFrame({"estimated_weight": [1, 30], "true_weight": 1, "unlabelled": 0})
    errors = departures.weight_errors(classes.assign(dataset="gas_sensor", scenario="transfer"))
    text = " ".join(
        departures.headlines(departures.levels(runs, read_records(ROOT / "workflow/poster.csv")), errors, titles)
    )
    assert all(
        words in text for words in ("in 6 of 6 cells", "Baseline is above the poster's CCP on Gas", "at worst 30.0")
    )
    drawn = {
        round(float(line.get_ydata()[0]), 2)
        for line in figures.sample_size(runs, titles).axes[0].lines
        if len(line.get_ydata())
    }
    assert drawn == {99.9, 99.8, 99.7}
