"""One model by either door, and the files of every release."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian_rows
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

import priorshift
from priorshift import PriorShiftClassifier
from priorshift._utils.files import read_arrays, write_arrays
from priorshift.adaptation.calibration import Calibration
from priorshift.cli.main import main
from priorshift.model.storage import FORMAT_VERSION

STORED = Path(__file__).parent / "stored"
ANSWERS = json.loads((STORED / "answers.json").read_text())  # of the release that wrote format 1
TARGET = pd.read_csv(STORED / "target.csv")
pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predicted(model, data, *arguments):
    assert main(["predict", str(model), str(data), *arguments, "-o", "out.csv"]) == 0
    return pd.read_csv("out.csv", dtype={"id": str, "prediction": str}, keep_default_na=False)


def write_table(path, counts, labels, seed):
    rng = np.random.default_rng(seed)
    X, y = gaussian_rows(counts, rng)
    frame = pd.DataFrame(X.round(3), columns=["x", "y", "z"]).assign(
        same=1,
        flag=np.where(rng.random(len(y)) < 0.2 + 0.3 * y, "TRUE", "FALSE"),
        town=np.array(["NA", "Saint  Ives", "Ely", ""])[y + rng.integers(2, size=len(y))],
        kind=np.array(labels)[y],
    )
    frame.loc[::9, "x"] = np.nan
    frame.to_csv(path, index=False)
    return pd.read_csv(path)


@pytest.mark.parametrize("labels", [["10", "2", "b"], [10, 2, -1]])
def test_the_same_table_gives_the_same_model_by_either_door(labels):
    train, new = write_table("train.csv", [40, 25, 15], labels, 0), write_table("new.csv", [10, 30, 60], labels, 1)
    model = PriorShiftClassifier(random_state=5).fit(train.drop(columns="kind"), train["kind"])
    model.save("python.npz")
    assert main(["fit", "train.csv", "--label", "kind", "--seed", "5", "-o", "shell.npz"]) == 0
    expected = model.adapt(new.drop(columns="kind")).predict_proba(new.drop(columns="kind"))
    for file in ("python.npz", "shell.npz"):
        loaded = priorshift.load(file)
        assert loaded.classes_.tolist() == sorted(labels)
        assert_allclose(loaded.adapt(new.iloc[:, ::-1]).predict_proba(new), expected, atol=1e-9)
        assert_allclose(loaded.target_prior_interval_, model.target_prior_interval_, atol=1e-9)
        out = predicted(file, "new.csv", "--prior", "estimate")
        assert list(out.columns[1:]) == (["p_2", "p_10", "p_b"] if "b" in labels else ["p_-1", "p_2", "p_10"])
        assert_allclose(out[[f"p_{label}" for label in model.classes_]], expected, atol=1e-6)
    with pytest.raises(ValueError, match="no column 'town'"):
        loaded.predict(new.drop(columns="town"))


def test_a_saved_model_keeps_its_adaptation_and_the_type_of_its_labels():
    X, y = gaussian_rows([30, 20], np.random.default_rng(0))
    for labels in (y == 1, y.astype(str).astype(object), 2.0 * y):
        model = PriorShiftClassifier().fit(X, labels).adapt(X[15:], method="em")
        model.save("m")
        loaded = priorshift.load("m")
        assert list(map(type, loaded.classes_.tolist())) == list(map(type, model.classes_.tolist()))
        for name in ("target_prior_", "target_prior_interval_", "shift_pvalue_", "label_shift_pvalue_", "weights_"):
            assert_array_equal(getattr(loaded, name), getattr(model, name))
        assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    assert read_arrays("m")["priorshift_version"] == priorshift.__version__
    pd.DataFrame(X, columns=["a", "b"]).to_csv("rows.csv", index=False)
    assert_allclose(
        predicted("m", "rows.csv", "--prior", "source").iloc[:, 1:],
        model.adapt(prior="source").predict_proba(X),
        atol=1e-9,
    )
    with pytest.raises(ValueError, match=r"joblib\.dump"):
        PriorShiftClassifier(LogisticRegression()).fit(X, y).save("other")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_file_of_each_format_predicts_what_it_did(version):
    assert read_arrays(STORED / f"format_{version}.npz")["priorshift_format"] == version
    expected = pd.read_csv(
        STORED / f"format_{version}_predictions.csv", dtype={"id": str, "prediction": str}, keep_default_na=False
    )
    out = predicted(STORED / f"format_{version}.npz", STORED / "rows.csv", "--prior", "uniform")
    pd.testing.assert_frame_equal(out, expected, atol=1e-8)


def test_a_stored_pickle_with_trees_predicts_what_its_file_does():
    pickled, loaded = pickle.loads((STORED / "format_5.pickle").read_bytes()), priorshift.load(STORED / "format_5.npz")
    assert loaded._model.ensemble.trees
    assert_array_equal(pickled.predict_proba(TARGET), loaded.predict_proba(TARGET))


def test_a_tree_that_loops_is_refused():
    arrays = read_arrays(STORED / "format_5.npz")
    write_arrays("looped", arrays | {"model/ensemble/trees/children": 0 * arrays["model/ensemble/trees/children"]})
    with pytest.raises(ValueError, match="damaged"):
        priorshift.load("looped")


@pytest.mark.parametrize("method", ["cpm", "em", "bbse", "kdey"])
def test_format_1_estimates_what_it_did(method):
    priorshift.load(STORED / "format_1.npz").save("again")
    for model in (priorshift.load(STORED / "format_1.npz"), priorshift.load("again")):
        assert model.adapt(TARGET, method=method).classes_.tolist() == ["007", "=1+1", "NA"]
        assert_allclose(model.target_prior_, ANSWERS[method]["target_prior"], atol=1e-6)
        assert_allclose(model.target_prior_interval_, ANSWERS[method]["intervals"], atol=1e-6)


def test_what_groups_taught_in_format_2_still_sets_the_step():
    arrays, steps = read_arrays(STORED / "format_2.npz"), []
    for step in (0.0, 0.5, 1.0):
        write_arrays("old", arrays | {"model/lessons/step": step, "model/lessons/weight": 0.95})
        steps.append(priorshift.load("old").adapt(pd.concat([TARGET] * 3)).summary()["step"][0])
    assert steps[0] < 0.1 < steps[1] < steps[2]


def test_format_1_still_compares_features_with_its_stored_rows():
    model = priorshift.load(STORED / "format_1.npz")._model
    rows = pd.read_csv(STORED / "rows.csv")[model.columns.features]
    assert_allclose(model.space(*model.table(rows)), model.source.reference.values)


def test_a_pickle_of_the_first_release_opens():
    model = pickle.loads((STORED / "release_0_1.pickle").read_bytes())
    rows = TARGET.replace("north", "True")
    assert_allclose(model.predict_proba(rows)[0], ANSWERS["pickle"], atol=1e-8)
    assert model.adapt(rows, method="em").target_prior_.argmax() == 2


def stored_models():
    for path in sorted(STORED.glob("pickles_*.pickle")):
        for name, stored in pickle.loads(path.read_bytes()).items():
            if isinstance(stored, tuple):
                yield pytest.param(*stored, id=f"{path.stem}-{name}")


class PublicOnly(pickle.Unpickler):
    def find_class(self, module, name):
        assert not module.startswith("priorshift") or module in ("priorshift", "priorshift.weights")
        return super().find_class(module, name)


def repickled(thing):
    return PublicOnly(io.BytesIO(pickle.dumps(thing))).load()


@pytest.mark.parametrize(("content", "target", "answers"), list(stored_models()))
def test_a_stored_pickle_opens_whole_and_is_as_good_as_new(content, target, answers):
    target, answers = pd.DataFrame(target), dict(answers)
    proba, em = answers.pop("proba"), answers.pop("em", None)
    for model in (pickle.loads(content), repickled(pickle.loads(content))):
        assert_allclose(model.predict_proba(target), proba, atol=1e-7)
        np.testing.assert_equal({name: getattr(model, name) for name in answers}, answers)
        if em is not None:
            assert_allclose(model.summary()["weight"].dropna(), answers["weights_"])
            assert_allclose(model.adapt(target, method="em").weights_, em, atol=1e-6)
            assert model.adapt(target).summary()["share"].sum() == pytest.approx(1)
            has_reference = not isinstance(model.estimator, FrozenEstimator) and "10" in model.classes_  # enough rows
            assert (model.label_shift_pvalue_ is not None) == has_reference
    labels = model.classes_[np.arange(len(target)) % 3]
    assert_allclose(
        clone(model).fit(target, labels).predict_proba(target), model.fit(target, labels).predict_proba(target)
    )


@pytest.mark.parametrize("path", sorted(STORED.glob("pickles_*.pickle")), ids=lambda path: path.stem)
def test_the_other_public_classes_open_too(path):
    stored = repickled(pickle.loads(path.read_bytes()))
    assert stored["estimate"].weights.tolist() == [2 / 3, 2]
    assert isinstance(stored["warning"], priorshift.weights.PriorShiftWarning)
    assert clone(stored["unfitted"]).get_params() == PriorShiftClassifier(random_state=3).get_params()


def test_old_pickles_open_where_nothing_was_imported():
    code = "import pickle, sys; print([len(pickle.loads(s[0]).classes_) for s in pickle.load(sys.stdin.buffer)])"
    contents = [case.values[:1] for case in stored_models()]
    done = subprocess.run([sys.executable, "-c", code], input=pickle.dumps(contents), capture_output=True, check=True)
    assert json.loads(done.stdout) == [3] * len(contents)


def test_a_pickle_holds_its_calibration_and_what_the_file_holds(monkeypatch):
    X, y = gaussian_rows([60, 40], np.random.default_rng(0))
    timid, recipe = (PriorShiftClassifier(own).fit(X, y).adapt(X[30:]) for own in (LogisticRegression(C=1e-3), None))
    expected = timid.predict_proba(X)
    monkeypatch.setattr(Calibration, "if_needed", None)
    assert_array_equal(repickled(timid).predict_proba(X), expected)
    assert np.abs(expected - timid.estimator_.predict_proba(X)).max() > 0.3
    recipe.save("m")
    in_file = {key for key, array in read_arrays("m").items() if array.ndim}
    assert in_file == {key for key, value in recipe.__getstate__()["_stored"].items() if np.ndim(value)}


def test_a_new_file_has_the_keys_of_its_format():
    priorshift.load(STORED / f"format_{FORMAT_VERSION}.npz").save("again")
    again, stored = read_arrays("again"), read_arrays(STORED / f"format_{FORMAT_VERSION}.npz")
    assert {key: array.shape for key, array in again.items() if not key.startswith("adapted/")} == {
        key: array.shape for key, array in stored.items()
    }


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_file_can_be_cloned_and_refitted(version):
    rows = pd.read_csv(STORED / "rows.csv", keep_default_na=False)
    model = priorshift.load(STORED / f"format_{version}.npz")
    scores = [
        own.fit(rows[list(TARGET)], rows["kind"]).score(rows[list(TARGET)], rows["kind"])
        for own in (clone(model), model)
    ]
    assert scores[0] == scores[1] > 0.7


def damaged_arrays(arrays):
    for key, array in arrays.items():
        if key == "priorshift_version":
            continue
        yield {name: value for name, value in arrays.items() if name != key}
        yield arrays | {key: array[None]}
        yield arrays | {key: np.array([{}], object)}
        if array.ndim and key not in ("model/ids", "model/dates"):
            yield arrays | {key: array[..., 1:]}
        if array.dtype.kind == "f":
            yield arrays | {key: array * np.nan}
        if array.dtype.kind == "i":
            yield arrays | {key: array - 9999}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_any_missing_misshapen_or_meaningless_array_is_refused(version):
    arrays = read_arrays(STORED / f"format_{version}.npz")
    for damaged in damaged_arrays(arrays):
        np.savez("bad.npz", **damaged)
        with pytest.raises(ValueError, match="damaged"):
            priorshift.load("bad.npz")


@pytest.mark.parametrize("compression", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_damaged_bytes_are_refused_or_change_nothing(compression):
    with zipfile.ZipFile(STORED / "format_1.npz") as source, zipfile.ZipFile("whole", "w", compression) as copy:
        for name in source.namelist():
            copy.writestr(name, source.read(name))
    content, expected, refused = Path("whole").read_bytes(), priorshift.load("whole").predict_proba(TARGET), 0
    for place in range(0, len(content), 211):
        for damaged in (content[:place], content[:place] + bytes([content[place] ^ 0x55]) + content[place + 1 :]):
            Path("bad").write_bytes(damaged)
            try:
                assert_array_equal(priorshift.load("bad").predict_proba(TARGET), expected)
            except ValueError as error:
                assert "cut off, damaged or not a priorshift model" in str(error)
                refused += 1
    assert refused > len(content) / 211


def test_a_newer_format_asks_for_an_upgrade(capsys):
    write_arrays("newer", read_arrays(STORED / "format_1.npz") | {"priorshift_format": FORMAT_VERSION + 1})
    assert main(["predict", "newer", str(STORED / "rows.csv"), "-o", "out.csv"]) == 1
    assert "Upgrade" in capsys.readouterr().err
