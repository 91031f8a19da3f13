"""One effect, findings that allow for chance, and advice that can be followed."""

import pickle
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian_posterior
from scipy.special import softmax
from scipy.stats import false_discovery_control
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import priorshift
from priorshift.adaptation.uncertainty import discoveries
from priorshift.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
EVEN = [0.5, 0.5]


def target(shares, n=200, seed=0, drift=0.0, distance=1.3):
    """A group for each share of class 1: features, a calibrated model's probabilities, labels and groups."""
    rng = np.random.default_rng(seed)
    y = (rng.random(len(shares) * n) < np.repeat(shares, n)).astype(int)
    X = distance * np.eye(2)[y] + rng.normal(size=(len(y), 2)) + [0, drift]
    return X, gaussian_posterior(X, EVEN, distance), y, np.arange(len(y)) // n


def stores(group):
    return np.char.add("Store ", group.astype(str))


def first(labels, n=200, count=20):
    return np.where(np.arange(len(labels)) % n < count, labels, np.nan)


def change(result, proba, y):
    return 100 * (np.mean(result.proba.argmax(axis=1) == y) - np.mean(proba.argmax(axis=1) == y))


@pytest.mark.parametrize(("share", "drift", "gains"), [(0.5, 0, False), (0.7, 0, False), (0.3, 1.3, True)])
def test_the_effects_interval_holds_the_true_change_and_finds_a_large_one(share, drift, gains):
    rows = []
    for seed in range(40):
        _, proba, y, group = target([share] * 5, seed=seed, drift=drift)
        result = priorshift.adapt(proba, EVEN, by=stores(group), known=first(y))
        rows.append({**result.effect, "true": change(result, proba, y)})
    found = pd.DataFrame(rows)
    assert found["true"].between(found["low"] - 1e-9, found["high"] + 1e-9).mean() >= 0.9
    assert (found["high"] - found["low"]).mean() < 2 * 2 * (found["points"] - found["true"]).abs().quantile(0.95)
    assert found.eval("verdict == 'helped' and true <= 0").mean() <= 0.05
    assert (found["true"].mean() > 10) == gains == ((found["verdict"] == "helped").mean() > 0.5)


def test_the_effect_runs_from_the_input_to_the_output_calibration_included():
    (_, proba, y, _), (_, held_out, labels, _) = target([0.8], 2000), target([0.5], 1000, seed=1)
    biased, also_biased = (softmax(np.log(own) - [0, 3], axis=1) for own in (proba, held_out))
    result = priorshift.adapt(biased, EVEN, (also_biased, labels), truth=y)
    assert result.effect["points"] == pytest.approx(change(result, biased, y)) and result.effect["points"] > 30
    assert len(result.story.helped) == 1 and result.story.next[0] == "Use the corrected predictions."
    unmeasured = priorshift.adapt(biased, EVEN, (also_biased, labels))
    assert unmeasured.effect == {"points": None, "low": None, "high": None, "verdict": "unmeasured"}
    assert_array_equal(unmeasured.proba, result.proba)


def misleading(n):
    """A model that is right where it is unsure, and wrong where it is sure. A fit to the log loss turns it round."""
    rng = np.random.default_rng(0)
    y, sure = rng.integers(2, size=n), rng.random(n) < 0.2
    return (np.where(sure, -6, 0.05) * (2 * y - 1))[:, None], y


def test_where_known_labels_show_harm_the_output_is_the_input():
    X, y = misleading(1000)
    model = LogisticRegression().fit([[-1], [1]], [0, 1])
    model.coef_[:], known = 1, first(y, 1000, 200)
    proba = model.predict_proba(X)
    result = priorshift.adapt(proba, EVEN, known=known)
    assert_allclose(result.proba, proba)
    assert result.effect["points"] == 0 and "made the predictions clearly worse" in str(result)
    assert_allclose(result.summary()[["scale", "offset", "weight"]], [[1, 0, 1]] * 2)
    adapted = priorshift.PriorShiftClassifier(FrozenEstimator(model)).fit().adapt(X, known=known)
    assert_allclose(pickle.loads(pickle.dumps(adapted)).predict_proba(X), proba)


def test_through_time_harm_stops_later_corrections_and_changes_no_earlier_one():
    (X, y), month = misleading(2000), np.arange(2000) // 200
    proba, known = softmax(np.c_[0 * X, X], axis=1), first(y)
    whole, early = (priorshift.adapt(proba[:n], EVEN, by=month[:n], known=known[:n]).proba for n in (2000, 400))
    assert_array_equal(whole[:400], early)
    assert_allclose(whole[1000:], proba[1000:])


def test_discoveries_are_benjamini_and_hochbergs_until_half_a_false_one_is_expected():
    pvalues = np.random.default_rng(0).random(40) * np.repeat([0.01, 1], [8, 32])
    assert_array_equal(discoveries([*pvalues, None]), [*(false_discovery_control(pvalues) < 0.05), False])
    assert not discoveries([0.04] * 60).any()


@pytest.mark.parametrize("labels", ["held out", "known"])
def test_unshifted_groups_are_no_news_and_real_moves_among_them_are(labels):
    false, real = [], []
    for seed in range(8):
        (_, proba, y, group), source = target([0.85] * 4 + [0.5] * 56, seed=seed), target([0.5], 1000, seed=9 + seed)
        given = {"known": first(y)} if labels == "known" else {"labelled": source[1:3]}
        result = priorshift.adapt(proba, [500, 500], by=stores(group), **given)
        verdicts = result.summary()["verdict"][::2].to_numpy()
        false.append((verdicts[4:] != "no evidence").sum() + len(result.warnings))
        real.append((verdicts[:4] == "shifted").sum())
    assert np.mean(false) <= 1 and real == [4] * 8


def test_many_unshifted_groups_do_not_teach_that_no_shift_is_real():
    _, proba, y, group = target([0.85] * 4 + [0.5] * 396)
    found = priorshift.adapt(proba, EVEN, by=stores(group), known=first(y)).summary().query("`class` == 1")[:4]
    assert found["share"].mean() == pytest.approx(y[:800].mean(), abs=0.04) and set(found["verdict"]) == {"shifted"}


WEEKS = pd.date_range("2024-01-01", periods=20, freq="7D").strftime("%Y-%m-%d").to_numpy()


@pytest.mark.parametrize(
    ("shares", "names", "said"),
    [
        ([0.5] * 9 + [0.8] * 11, WEEKS, "since 2024-03-04:"),
        ([0.5] * 9 + [0.8] * 4 + [0.5] * 7, WEEKS, "from 2024-03-04 to 2024-03-25:"),
        ([0.5] * 9 + [0.8] * 10 + [0.5], np.array([*WEEKS[:19], "unknown"]), "since 2024-03-04:"),
        ([0.5] * 9 + [0.8] + [0.5] * 10, WEEKS, "In group '2024-03-04'"),
        ([0.5] * 9 + [0.8] * 11, np.arange(20), "In group "),
    ],
)
def test_a_lasting_change_is_dated(shares, names, said):
    _, proba, _, group = target(shares, 400)
    moved = priorshift.adapt(proba, EVEN, by=names[group], prior="estimate").story.moved
    assert said in moved[0] and (len(moved) == 1 or names is not WEEKS)


def test_a_lasting_change_comes_before_a_higher_spike():
    _, proba, _, group = target([0.5, 0.5, 0.05] + [0.5] * 6 + [0.75] * 11, 400)
    lasting, spike = priorshift.adapt(proba, EVEN, by=WEEKS[group], prior="estimate").story.moved[:2]
    assert "2024-03-04" in lasting and "2024-01-15" in spike


def test_a_lasting_change_of_one_place_names_it():
    _, proba, _, group = target([0.5] * 29 + [0.8] * 11, 400)
    by = pd.DataFrame({"site": np.where(group < 20, "North", "South"), "week": WEEKS[group % 20]})
    (said,) = priorshift.adapt(proba, EVEN, by=by, prior="estimate").story.moved
    assert said.startswith("In site 'South', class") and "since 2024-03-04:" in said


def test_more_labels_are_asked_for_where_the_intervals_are_widest():
    _, proba, y, group = target([0.5] * 6, distance=0.5)
    known = np.where(np.isin(group, [1, 2, 4]), first(y, count=10), first(y, count=150))
    said = priorshift.adapt(proba, EVEN, by=stores(group), known=known).story.next[-1]
    assert "('Store 1', 'Store 2', 'Store 4')" in said and "20 rows a group" in said


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, (X, _, y, _) = tmp_path_factory.mktemp("advice"), target([0.5])
    priorshift.PriorShiftClassifier().fit(pd.DataFrame(X, columns=["u", "v"]), y).save(folder / "model")
    for name, (shares, drift) in {"shift": ([0.9, 0.1], 0), "drift": ([0.5, 0.5], 1.5)}.items():
        X, proba, y, group = target(shares, seed=1, drift=drift)
        table = pd.DataFrame(
            {"u": X[:, 0], "v": X[:, 1], "p_0": proba[:, 0], "p_1": proba[:, 1], "site": stores(group)}
        )
        table.assign(**{"true class": y}, few=first(y)).to_csv(folder / f"{name}.csv", index=False)
    return folder


@pytest.mark.parametrize("truth", ["", "--truth 'true class'"])
@pytest.mark.parametrize("asked", ["", "--prior estimate", "--known few"])
@pytest.mark.parametrize("start", ["adapt drift.csv --source-prior uniform", "predict model shift.csv"])
def test_each_flag_that_is_advised_works_when_it_is_added(folder, monkeypatch, capsys, start, asked, truth):
    monkeypatch.chdir(folder)
    command = f"{start} --by site {asked} {truth} -o out.csv"
    assert main(shlex.split(command)) == 0
    advised = re.findall(r"add ((?:--[\w-]+ (?:'.*?'|\w+(?:\.csv)?) ?)+)", capsys.readouterr().out)
    assert advised
    for flags in advised:
        assert main(shlex.split(f"{command} {flags}")) == 0
        if "--to-label" in flags:
            (back,) = re.findall(r"add (--known (\S+\.csv))", capsys.readouterr().out)
            sheet = pd.read_csv(back[1])
            sheet.assign(known_label=sheet["true class"]).to_csv(back[1], index=False)
            assert main(shlex.split(f"{command} {flags} {back[0]}")) == 0
            Path(back[1]).unlink()
