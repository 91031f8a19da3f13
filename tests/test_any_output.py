"""Scores, predicted labels, and labels with their scores: what is read, what is corrected, and the two columns."""

import json
import pickle
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian_rows
from scipy.special import softmax
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import priorshift
from priorshift.cli.main import main

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
CLASSES = np.array(["ant", "bee", "cat", "dog"])


def cosines(n, seed, mix=(0.55, 0.25, 0.12, 0.08)):
    """They rank the classes well, but are nearly flat, and one prompt scores too high."""
    rng = np.random.default_rng(seed)
    y = rng.choice(4, n, p=mix)
    return pd.DataFrame(
        0.3 + 0.1 * np.eye(4)[y] + rng.normal(0, 0.05, (n, 4)) + [0, 0, 0, 0.06], columns=CLASSES
    ), CLASSES[y]


(SCORES, TRUTH), (HELD, HELD_TRUTH) = cosines(1200, 0), cosines(400, 1, [0.25] * 4)
KNOWN, SITE = pd.Series(TRUTH).where(np.arange(1200) < 80), pd.Series(np.resize(["north", "south"], 1200), name="site")


def as_form(scores, form):
    """The outputs, whether they are logits, and their z."""
    proba = pd.DataFrame(softmax(20 * scores, axis=1), columns=CLASSES)
    label, own = scores.idxmax(axis=1), proba.max(axis=1)
    chosen = label.to_numpy()[:, None] == CLASSES
    spread = np.where(chosen, own.to_numpy()[:, None], (1 - own.to_numpy()[:, None]) / 3)
    return {
        "probabilities": (proba, False, np.log(proba.to_numpy())),
        "scores": (scores, True, scores.to_numpy()),
        "huge scores": (1e5 * scores, True, 1e5 * scores.to_numpy()),
        "labels": (label, False, chosen),
        "0 and 1": (pd.DataFrame(chosen.astype(float), columns=CLASSES), False, chosen),
        "label and score": (pd.DataFrame({"label": label, "score": own}), False, np.log(spread)),
        "label and log score": (pd.DataFrame({"score": np.log(own), "label": label}), False, np.log(spread)),
        "label and points": (pd.DataFrame({"label": label, "score": 7 * own}), True, 7 * spread * chosen),
    }[form]


FORMS = ["probabilities", "scores", "huge scores", "labels", "0 and 1", "label and score", "label and log score"]


def accuracy(proba):
    return np.mean(proba.idxmax(axis=1)[80:] == TRUTH[80:])


@pytest.mark.parametrize("form", [*FORMS, "label and points"])
@pytest.mark.parametrize("evidence", ["known", "labelled", "both", "a prior", "none"])
def test_the_correction_is_two_columns(form, evidence):
    outputs, logits, z = as_form(SCORES, form)
    labelled = as_form(HELD, form)[0], HELD_TRUTH
    arguments = {
        "known": {"known": KNOWN},
        "labelled": {"labelled": labelled},
        "both": {"known": KNOWN, "labelled": labelled, "source_prior": "uniform"},
        "a prior": {"source_prior": "mean", "prior": dict(zip(CLASSES, [5, 2, 2, 1], strict=True))},
        "none": {"source_prior": "uniform"},
    }[evidence]
    result = priorshift.adapt(outputs, by=SITE, logits=logits, **arguments)
    assert result.proba.columns.tolist() == CLASSES.tolist()
    for site, own in result.summary().groupby("site"):
        served = softmax(own["scale"].to_numpy() * z[site == SITE] + own["offset"].to_numpy(), axis=1)
        assert_allclose(served, result.proba[site == SITE], atol=1e-9)
        truth = np.mean(TRUTH[site == SITE, None] == CLASSES, axis=0)
        if evidence in ("known", "labelled", "both"):
            assert np.abs(own["share"] - truth).max() < 0.12
    before = np.mean(SCORES.idxmax(axis=1)[80:] == TRUTH[80:])
    if evidence == "none":
        assert accuracy(result.proba) == before
    elif evidence != "a prior":
        assert accuracy(result.proba) > before + (0.1 if form in FORMS[:3] else -0.015)


def test_the_classifiers_two_columns_include_its_calibration():
    rng = np.random.default_rng(0)
    (X, y), (new, _) = gaussian_rows([300, 200, 100], rng), gaussian_rows([50, 100, 300], rng)
    model = priorshift.PriorShiftClassifier(LogisticRegression(C=0.002)).fit(X, y).adapt(new)
    scale, offset = model.summary()[["scale", "offset"]].to_numpy().T
    assert scale[0] > 2
    assert_allclose(softmax(scale * model.estimator_.predict_log_proba(new) + offset, axis=1), model.predict_proba(new))


def test_a_frozen_model_that_is_always_certain_needs_only_known_labels():
    rng = np.random.default_rng(0)
    (X, y), (new, truth) = gaussian_rows([200, 200], rng), gaussian_rows([450, 50], rng)
    tree, known = DecisionTreeClassifier(random_state=0).fit(X, y), np.where(np.arange(500) % 5, np.nan, truth)
    model = priorshift.PriorShiftClassifier(FrozenEstimator(tree)).fit()
    with pytest.raises(ValueError, match="mix that the model was trained on"):
        model.adapt(prior="uniform")
    found = pickle.loads(pickle.dumps(model.adapt(new, known=known))).summary()
    served = softmax(found["scale"][0] * tree.predict_proba(new) + found["offset"].to_numpy(), axis=1)
    assert_allclose(served, model.predict_proba(new))
    assert_allclose(found["share"], [0.9, 0.1], atol=0.04)


def test_a_label_that_is_a_number_may_have_a_score_too():
    frame, codes = as_form(SCORES, "label and score")[0], dict(zip(CLASSES, range(4), strict=True))
    numbered = priorshift.adapt(frame.assign(label=frame["label"].map(codes)), known=KNOWN.map(codes))
    assert_allclose(numbered.proba, priorshift.adapt(frame, known=KNOWN).proba)


def test_scores_give_the_same_on_any_scale():
    found = [priorshift.adapt(scale * SCORES + 3, known=KNOWN, logits=True).proba for scale in (1e-4, 1, 1e6)]
    assert np.ptp([accuracy(own) for own in found]) < 0.005


def test_without_a_label_nothing_is_corrected_unless_asked():
    proba = as_form(SCORES, "probabilities")[0]
    result = priorshift.adapt(proba, "uniform", by=SITE)
    pd.testing.assert_frame_equal(result.proba, proba)
    assert_allclose(result.summary()["share"], proba.groupby(SITE).mean().to_numpy().ravel())
    assert set(result.summary()["verdict"]) == {"untested"}
    assert repr(result).startswith("The model's outputs are left") and 'prior="estimate"' in repr(result)
    for arguments in ({"prior": "estimate"}, {"method": "em"}):
        asked = priorshift.adapt(proba, "uniform", **arguments)
        assert asked.summary()["weight"].max() > 1.5
        assert repr(asked).startswith("The model's probabilities are taken on trust")


def test_labels_keep_their_type_and_index_and_a_class_that_is_never_predicted_has_a_column():
    predicted = pd.Series([10, 2] * 50, index=np.arange(100)[::-1])
    known = pd.Series([10, 2, 10, 3] * 10 + [np.nan] * 60, index=predicted.index)
    result = priorshift.adapt(predicted, known=known)
    assert result.proba.columns.tolist() == [2, 3, 10]
    assert_array_equal(result.proba.index, predicted.index)
    assert_allclose(result.summary()["share"], [0.25, 0.25, 0.5], atol=0.05)
    assert_array_equal(priorshift.adapt(predicted.to_numpy(), known=known.to_numpy()).proba, result.proba)


def test_predicted_labels_raise_no_false_alarm():
    found = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=1300)
        said = np.where(rng.random(1300) < 0.82, y, 1 - y)
        found.append(priorshift.adapt(said[300:], labelled=(said[:300], y[:300])).summary().iloc[0])
    assert all(own["verdict"] != "drift" and abs(own["source"] - 0.5) < 0.15 for own in found)


@pytest.mark.parametrize(
    ("outputs", "arguments", "message"),
    [
        (SCORES["ant"], {}, "these are no labels"),
        (SCORES.idxmax(axis=1).where(SCORES.index != 4), {}, "lacks a label or a score in row 5"),
        (SCORES.idxmax(axis=1), {"logits": True}, "labels without scores"),
        (SCORES.idxmax(axis=1), {"source_prior": {"ant": 1, "bee": 1}}, "has the label 'cat', 'dog'"),
        (SCORES.idxmax(axis=1).str.replace("^", "LABEL_", regex=True), {}, "no label in common"),
        (pd.DataFrame({"label": TRUTH, "score": 80.0}), {}, "on another scale, use logits=True"),
        (pd.DataFrame({"label": TRUTH, "score": 0.9 * (TRUTH == "ant")}), {}, "always one class's"),
        (pd.DataFrame({"label": TRUTH, "score": SCORES["ant"] - 0.35}), {"logits": True}, "not above 0"),
        (SCORES, {}, "logits=True"),
        (softmax(SCORES, axis=1), {"logits": True, "known": [0] + [None] * 1199}, "probabilities already"),
    ],
)
def test_a_mistaken_output_is_named(outputs, arguments, message):
    with pytest.raises(ValueError, match=message):
        priorshift.adapt(outputs, **{"known": KNOWN} | arguments)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(table, flags, status=0):
        pd.DataFrame(table).assign(id=range(1200), checked=KNOWN, site=SITE).to_csv("in.csv", index=False)
        assert main(shlex.split(f"adapt in.csv {flags} -o out.csv")) == status
        return "".join(capsys.readouterr())

    return command


@pytest.mark.parametrize(
    ("form", "prefix", "flags"),
    [
        ("probabilities", "", ""),
        ("probabilities", "prob_", ""),
        ("scores", "p_", "--logits"),
        ("scores", "", "--logits"),
        ("labels", "", "--predicted 0"),
        ("label and score", "", "--predicted label --score score"),
    ],
)
@pytest.mark.parametrize("evidence", ["--known checked", "--labelled held.csv --label y --source-prior uniform"])
def test_the_command_takes_every_form_as_python_does(run, form, prefix, flags, evidence):
    (outputs, logits, _), held = as_form(SCORES, form), as_form(HELD, form)[0]
    pd.DataFrame(held).add_prefix(prefix).assign(y=HELD_TRUTH).to_csv("held.csv", index=False)
    run(pd.DataFrame(outputs).add_prefix(prefix), f"{flags} {evidence} --by site --mixes mixes.json")
    arguments = {"known": KNOWN} if "known" in evidence else {"labelled": (held, HELD_TRUTH), "source_prior": "uniform"}
    expected = priorshift.adapt(outputs, by=SITE, logits=logits, **arguments)
    assert_allclose(pd.read_csv("out.csv").filter(like="p_"), expected.proba, atol=1e-6)
    north = json.loads(Path("mixes.json").read_text())["groups"][0]
    columns = [[north["scale"], own["offset"]] for own in north["classes"]]
    assert_allclose(columns, expected.summary()[["scale", "offset"]][:4], atol=1e-5)


def test_the_commands_advice_works(run):
    proba = as_form(SCORES, "probabilities")[0]
    said = run(proba, "--source-prior mean --method auto")
    assert "outputs are left as they are" in said and "--prior estimate" in said
    assert_allclose(pd.read_csv("out.csv").filter(like="p_"), proba, atol=1e-9)
    assert "taken on trust" in run(proba, "--source-prior uniform --prior estimate")
    assert "--logits" in run(SCORES, "--known checked", status=1)
    run({"said": SCORES.idxmax(axis=1)}, "--predicted said --to-label sheet.csv")
    assert "said" not in pd.read_csv("sheet.csv")


def test_one_score_needs_no_source_mix_but_a_labels_score_is_not_taken_for_it(run):
    chance = softmax(20 * SCORES, axis=1)[:, 0]
    table = {"score": chance, "seen": KNOWN.mask(KNOWN.isin(CLASSES[1:]), "other")}
    run(table, "--score score --positive ant --known seen --mixes mixes.csv")
    assert pd.read_csv("mixes.csv")["share"][0] == pytest.approx(np.mean(TRUTH == "ant"), abs=0.06)
    table |= {"score": np.maximum(chance, 1 - chance), "label": np.where(chance > 0.5, "ant", "other")}
    assert "--predicted label" in run(table, "--score score --positive ant --known seen", status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--logits --known checked", "unclear which columns"),
        ("--predicted said --score price --positive ant --known checked", "Drop --positive"),
        ("--predicted said --known said", "a column that the predictions rest on"),
        ("--predicted id --known checked", "1,204 different values"),
        ("--predicted said --labelled in.csv --label said", "a column of the model's outputs"),
        ("--predicted said --to-label sheet.csv --prior estimate", "needs the mix that the model was trained on"),
    ],
)
def test_a_mistaken_flag_is_named(run, flags, message):
    assert message in run(SCORES.assign(price=100 * SCORES["ant"], said=TRUTH), flags, status=1)


def test_drift_that_holds_a_correction_back_names_its_column():
    rng = np.random.default_rng(0)
    (X, y), (new, _) = gaussian_rows([300, 300], rng), gaussian_rows([900, 150], rng)
    source = pd.DataFrame(X, columns=["a", "b"]).assign(kind=rng.choice(["x", "y"], 600), booked=rng.random(600))
    target = pd.DataFrame(new, columns=["a", "b"]).assign(kind=rng.choice(["x", "y"], 1050), booked=rng.random(1050))
    model = priorshift.PriorShiftClassifier().fit(source, y)
    assert "(most of all 'booked')" in model.adapt(target.eval("booked = booked + 2")).summary()["reason"][0]
    assert "(most of all 'kind')" in model.adapt(target.assign(kind="x")).summary()["reason"][0]
