"""A few known labels: what they teach, and which are refused."""

import pickle
import shlex
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian_posterior, gaussian_rows
from scipy.stats import binomtest

import priorshift
from priorshift.cli.main import main
from priorshift.core.measures import counted
from priorshift.study.methods.ppi import powered

EVEN = [0.5, 0.5]


def target(shares, seed=0, n=400, drift=0.0, labelled=20):
    """A group for each share of class 1, in random order."""
    rng = np.random.default_rng(seed)
    y = np.concatenate([rng.random(n) < share for share in shares]).astype(int)
    X = 1.3 * np.eye(2)[y] + rng.normal(size=(len(y), 2)) + [0, drift]
    group, place = np.divmod(np.arange(len(y)), n)
    return gaussian_posterior(X, EVEN, 1.3), y, group, np.where(place < labelled, y, np.nan)


def accuracy(proba, y):
    return np.mean(proba.argmax(axis=1) == y)


def test_labels_undo_a_drift_that_fools_the_unlabelled_estimate():
    proba, y, group, known = target([0.5] * 8, drift=1)
    fooled, taught = (priorshift.adapt(proba, EVEN, by=group, known=own, prior="estimate") for own in (None, known))
    assert accuracy(fooled.proba, y) < accuracy(proba, y) - 0.05
    assert accuracy(taught.proba, y) > accuracy(proba, y) + 0.02
    assert (taught.summary()["verdict"] == "no evidence").all()


@pytest.mark.parametrize("drift", [0, 1])
def test_a_group_without_labels_learns_from_the_others(drift):
    proba, _, group, known = target([0.5] * 9 if drift else [0.15, 0.85] * 4 + [0.85], drift=drift, labelled=40)
    last = priorshift.adapt(proba, EVEN, by=group, known=np.where(group < 8, known, np.nan)).summary().iloc[-1]
    assert last["known"] == 0
    assert last["step"] < 0.2 if drift else last["step"] > 0.6
    assert "other groups' labels" in last["reason"]


def test_with_every_label_the_shares_are_the_counts():
    proba, y, group, _ = target([0.1, 0.7], drift=1)
    found = priorshift.adapt(proba, EVEN, by=group, known=y).summary()
    for name in ("share", "low", "high"):
        assert_allclose(found[name], np.bincount(2 * group + y) / 400)
    assert_allclose(found["accuracy_before"][::2], [accuracy(proba[group == g], y[group == g]) for g in (0, 1)])


def test_a_label_does_not_score_itself():
    """With a single label, the correction fits that row. That is no sign that it helps."""
    proba, y, _, known = target([0.8])
    assert priorshift.adapt([[0.6, 0.4]] * 50, EVEN, known=[1, *[None] * 49]).effect["points"] <= 0
    assert priorshift.adapt(proba, EVEN, known=known, truth=y).findings.scores.rows == 380
    alone, twice = (priorshift.adapt(proba, EVEN, known=known, truth=truth).effect for truth in (None, known))
    assert alone == twice


def test_shares_and_accuracy_beat_counting_and_their_intervals_hold():
    shares = np.random.default_rng(0).uniform(0.1, 0.9, 80)
    proba, y, group, known = target(shares, drift=0.4)
    result = priorshift.adapt(proba, EVEN, by=group, known=known)
    found = result.summary().query("`class` == 1")
    right = [own.argmax(axis=1) == y for own in (proba, result.proba)]
    for name, values in {"share": y, "accuracy_before": right[0], "accuracy_after": right[1]}.items():
        truth, counted = (values.reshape(80, -1)[:, :size].mean(axis=1) for size in (400, 20))
        low, high = (found[end if name == "share" else f"{name}_{end}"] for end in ("low", "high"))
        errors = np.abs(found[name] - truth)
        assert errors.mean() < 0.7 * np.abs(counted - truth).mean()
        assert np.mean((low <= truth) & (truth <= high)) >= 0.9
        assert (high - low).mean() < 2 * 2 * np.quantile(errors, 0.95)


@pytest.mark.parametrize("model", ["constant", "random", "confidently wrong"])
def test_a_bad_model_does_no_worse_than_counting(model):
    errors, covered = [], []
    for seed in range(60):
        proba, y, _, known = target([0.1 + 0.01 * seed], seed, n=1000, labelled=100)
        wrong = proba[:, ::-1] ** 4 / (proba**4).sum(axis=1, keepdims=True)
        proba = {"constant": 0 * proba + 0.5, "random": np.roll(proba, 500, axis=0)}.get(model, wrong)
        found = priorshift.adapt(proba, EVEN, known=known).summary().iloc[1]
        errors.append(np.abs(np.array([found["share"], np.nanmean(known)]) - y.mean()))
        covered.append(found["low"] <= y.mean() <= found["high"])
    assert np.divide(*np.mean(errors, axis=0)) < 1.1
    assert np.mean(covered) >= 0.88


def test_a_class_that_the_model_lacks_gets_its_share_and_counts_as_an_error():
    labels = np.random.default_rng(0).permutation(np.resize(["cat", "dog", "fox"], 600))
    proba = pd.DataFrame({"cat": np.where(labels == "dog", 0.01, 0.99)}).eval("dog = 1 - cat")
    with pytest.warns(UserWarning, match="have the label 'fox'"):
        assert "66.7% -> 66.7%" in priorshift.adapt(proba, "uniform", truth=labels).findings.scores.cells[0]
        found = priorshift.adapt(proba, "uniform", known=pd.Series(labels).mask(proba.index >= 150)).summary()
    fox = found.iloc[2]
    assert (fox["class"], fox["source"], fox["verdict"]) == ("fox", 0, "drift")
    assert fox["low"] < 1 / 3 < fox["high"] < fox["low"] + 0.15
    assert fox["accuracy_after_low"] < 2 / 3 < fox["accuracy_after_high"] < 0.8
    assert found["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize("chosen", ["positives", "flagged", "unsure", "a few of each group"])
def test_labels_that_are_no_random_sample_are_not_counted(chosen):
    proba, y, group, _ = target([0.2] * 20)
    rows = {"positives": y == 1, "flagged": proba[:, 1] > 0.8, "unsure": proba.max(axis=1) < 0.6}
    labels = np.where(rows.get(chosen, (proba[:, 1] > 0.5) & (np.arange(len(y)) % 400 < 15)), y, np.nan)
    with pytest.raises(ValueError, match="not a random sample"):
        priorshift.adapt(proba, EVEN, by=group, known=labels)
    scored = priorshift.adapt(proba, EVEN, by=group, prior="estimate", truth=labels)
    assert scored.effect["verdict"] == "unmeasured" and "The truth gives no verdict" in str(scored)


def test_a_group_may_have_more_labels_and_a_skewed_one_is_left_out():
    proba, y, group, _ = target([0.5, 0.05, 0.9], n=2000)
    uneven = np.where(np.arange(6000) % np.array([1, 10, 10])[group] == 0, y, np.nan)
    assert priorshift.adapt(proba, EVEN, by=group, known=uneven).summary()["known"][::2].tolist() == [2000, 200, 200]
    adapt = partial(priorshift.adapt, proba, EVEN, by=group, prior="estimate")
    whole, part = (adapt(truth=own).effect for own in (y, uneven))
    assert part["low"] < whole["points"] < part["high"]
    skewed = adapt(truth=np.where((group > 0) | (y == 1), y, np.nan)).findings.scores
    assert (skewed.skewed, skewed.rows) == (["0"], 4000)


def test_missing_labels_may_be_spelt_in_any_way():
    proba, y, _, known = target([0.8])
    expected, seen = priorshift.adapt(proba, EVEN, known=known).proba, ~np.isnan(known)
    for labels in (
        pd.Series(known).astype("Int64"),
        pd.Series(known).astype("boolean"),
        np.ma.masked_array(y, ~seen),
        [label if own else None for label, own in zip(y, seen, strict=True)],
        np.where(seen, y.astype(str), ""),
    ):
        assert_array_equal(priorshift.adapt(proba, EVEN, known=labels).proba, expected)
    for arguments, message in [
        ({"known": known * np.nan}, "is empty"),
        ({"known": np.nan_to_num(known, nan=-1)}, "marks rows without a label"),
        ({"known": known[1:]}, "399 rows"),
        ({"known": known, "method": "em"}, "takes no known labels"),
        ({"known": known, "prior": "uniform"}, "Drop one"),
    ]:
        with pytest.raises(ValueError, match=message):
            priorshift.adapt(proba, EVEN, **arguments)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_classifier_and_predict_learn_alike_and_it_is_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    (X, y), (new, truth) = gaussian_rows([40, 40], rng), gaussian_rows([60, 240], rng, -1)
    known = np.where(rng.random(300) < 0.3, np.where(rng.random(300) < 0.1, 7, truth), np.nan)
    model = priorshift.PriorShiftClassifier().fit(X, y).adapt(new, known=known)
    assert model.score(new, truth) > 0.8
    pd.testing.assert_frame_equal(model.mixes(new, [0] * 300, known=known).iloc[:, 1:], model.summary())
    model.save("m")
    for again in (priorshift.load("m"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(again.predict_proba(new), model.predict_proba(new))
        pd.testing.assert_frame_equal(again.summary(), model.summary())
    pd.DataFrame(new).assign(seen=known).to_csv("new.csv", index=False)
    assert main(["predict", "m", "new.csv", "--known", "seen", "-o", "out.csv"]) == 0
    assert_allclose(pd.read_csv("out.csv").filter(like="p_"), model.predict_proba(new), atol=1e-6)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    proba, y, group, _ = target([0.5, 0.5], drift=1)
    pd.DataFrame({"id": [f"=0{i}" for i in range(800)], "p_1": proba[:, 1], "site": group, "y": y}).to_csv(
        "p.csv", index=False
    )
    Path("prior.csv").write_text("class,share\n0,0.5\n1,0.5\n")

    def command(line, status=0):
        assert main(shlex.split(f"adapt p.csv --source-prior prior.csv --by site {line} -o out.csv")) == status
        return "".join(capsys.readouterr())

    return command


def test_a_sheet_goes_out_and_comes_back(run):
    said = run("--prior estimate --truth y --to-label sheet.csv")
    assert "Correcting hurt" in said and "Keep the model's own" in said
    blank, sheet = Path("sheet.csv").read_text(), pd.read_csv("sheet.csv")
    assert sheet.groupby("site").size().tolist() == [20, 20]
    assert "p_1" not in sheet
    run("--to-label sheet.csv")
    assert Path("sheet.csv").read_text() == blank

    sheet.assign(known_label=sheet["y"]).sample(frac=1, random_state=0).to_csv("sheet.csv", index=False, sep=";")
    assert "would be lost" in run("--to-label sheet.csv", status=1)
    said = run("--known sheet.csv --to-label more.csv --per-group 30 --mixes by_sheet.csv --report page.html")
    assert "the 40 known labels" in said and "the 40 known labels" in Path("page.html").read_text()
    assert (
        pd.read_csv("more.csv").groupby("site")["known_label"].agg(["size", "count"]).to_numpy().tolist()
        == [[30, 20]] * 2
    )

    table = pd.read_csv("p.csv", dtype=str)
    table.assign(y=table["y"].where(("'" + table["id"]).isin(sheet["id"]))).to_csv("p.csv", index=False)
    run("--known y --mixes by_column.csv")
    assert Path("by_column.csv").read_text() == Path("by_sheet.csv").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--known site", "choose the groups"), ("--known y --prior uniform", "Drop one"), ("--known z", "no column 'z'")],
)
def test_a_mistaken_flag_is_named(run, flags, message):
    assert message in run(flags, status=1)


@pytest.mark.parametrize("model", ["good", "timid", "wrong"])
def test_ppi_agrees_with_ppi_python(model):
    """Its ppi_mean_pointestimate and ppi_mean_ci, of version 0.2.3, for each class."""
    stored = np.load(Path(__file__).parent / "stored/ppi.npz")
    assert_allclose(powered(stored["labels"], *np.split(stored[f"{model}/proba"], [40])), stored[model], atol=1e-9)


def test_counting_has_wilsons_interval():
    expected = [[k / 20, *binomtest(k, 20).proportion_ci(method="wilson")] for k in (17, 3, 0)]
    assert_allclose(counted(np.repeat([0, 1], [17, 3]), 3), expected, atol=1e-12)


@pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
@pytest.mark.parametrize("labels", [0, 10])
def test_a_reason_agrees_with_the_weights_and_explains_a_surprising_interval(labels):
    proba, _, group, known = target(np.linspace(0.2, 0.8, 40), n=100, labelled=labels)
    held_out = target([0.5], 1, n=200)[:2]
    found = priorshift.adapt(proba, EVEN, held_out, group, known if labels else None).summary()[::2]
    inside, said = found["source"].between(found["low"], found["high"]), found["reason"].str
    assert set(found["verdict"]) >= {"shifted", "no evidence"}
    assert (said.contains("No correction") == np.isclose(found["weight"], 1)).all()
    assert not (inside & (found["verdict"] == "shifted")).any()
    assert (said.contains("drift or the model's errors") == (found["verdict"] == "unclear")).all()
    puzzling = (~inside | (found["shift_pvalue"] < 0.05)) & (found["verdict"] == "no evidence")
    assert puzzling.any() and (said.contains("so few rows|this many groups") == puzzling).all()
