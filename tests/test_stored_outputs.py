"""A model's stored outputs, as people save them, and the faults that are named before any job."""

import hashlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import stored_outputs
from studies import Planned

from priorshift._utils.errors import InputError
from priorshift.study.data import datasets

PROBA, LABELS = stored_outputs((6, 5, 4))
NAMES = np.array(["cat", "NA", "007"])
FRAME = pd.DataFrame(PROBA, columns=NAMES).assign(truth=NAMES[LABELS])


def obtained(folder, **entry):
    """Arrays and frames are saved first."""
    for key, value in entry.items():
        if isinstance(value, np.ndarray):
            entry[key] = str(folder / f"{key}.npy")
            np.save(entry[key], value)
        elif isinstance(value, pd.DataFrame):
            entry[key] = str(folder / f"{key}.csv")
            value.to_csv(entry[key], index=key == "logits", header=entry.get("header", True))
    plan = Planned({"study": "news", "data": {"news": entry}}).checked().plan
    return datasets.obtain("news", plan.entry("news"), plan.data_files("news"), "", 5, folder)[0]


@pytest.mark.parametrize(
    "entry",
    [
        {"probabilities": PROBA, "labels": LABELS},
        {"probabilities": PROBA.astype(np.float16), "labels": LABELS[:, None].astype(float)},
        {"probabilities": PROBA * 1.00002, "labels": np.eye(3)[LABELS]},
        {"logits": np.log(PROBA) + 900, "labels": NAMES[LABELS], "classes": NAMES.tolist()},
        {"probabilities": FRAME[["007", "truth", "cat", "NA"]], "label": "truth", "classes": NAMES.tolist()},
        {"logits": pd.DataFrame(np.log(PROBA)).assign(label=LABELS)},
        {"probabilities": pd.DataFrame(PROBA), "labels": pd.DataFrame(LABELS), "header": False},
    ],
)
def test_every_way_of_saving_gives_the_same_data(tmp_path, entry):
    data = obtained(tmp_path, **entry)
    assert_allclose(data["proba"], PROBA, atol=1e-3)
    assert_array_equal(data["labels"], LABELS)


def test_one_column_is_the_second_class_and_a_prior_follows_the_names(tmp_path):
    data = obtained(tmp_path, probabilities=PROBA[:, 0], labels=LABELS == 0, source_prior={1: 30, 0: 10})
    assert_allclose(data["proba"], np.c_[1 - PROBA[:, 0], PROBA[:, 0]])
    assert data["source_prior"].tolist() == [10, 30]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"probabilities": PROBA, "labels": LABELS[1:]}, "15 rows of outputs and 14 labels"),
        ({"probabilities": np.log(PROBA), "labels": LABELS}, "row 0 .* is not probabilities.* use `logits`"),
        ({"probabilities": np.r_[PROBA[1:], [[np.nan] * 3]], "labels": LABELS}, "row 14 "),
        ({"logits": PROBA, "labels": LABELS}, "holds probabilities already"),
        ({"probabilities": PROBA, "labels": LABELS + 1}, "has the label '3'"),
        ({"probabilities": PROBA, "labels": LABELS.clip(0, 1)}, "under two rows of the class '2'"),
        ({"probabilities": PROBA, "labels": LABELS.astype(object)}, "holds Python objects"),
        ({"probabilities": PROBA}, "holds no labels"),
        ({"probabilities": PROBA, "labels": "gone.npy"}, "needs the file gone.npy"),
        ({"probabilities": PROBA, "labels": LABELS, "source_prior": [1, 2]}, "a share or count for each"),
        ({"probabilities": PROBA, "logits": PROBA, "labels": LABELS}, "Keep one"),
        ({"probabilities": PROBA, "labels": LABELS, "min_class_rows": 5}, "is for a table of features"),
        ({"probabilities": PROBA, "labels": LABELS, "group": "month"}, "Give the labels as a table"),
    ],
)
def test_bad_input_is_named(tmp_path, entry, message):
    with pytest.raises(InputError, match=message):
        obtained(tmp_path, **entry)


MANY, TRUTH = stored_outputs((100, 100), seed=1)
OUTPUTS = pd.DataFrame({"id": [f"r{row}" for row in range(200)], "p_pos": MANY[:, 1], "p_neg": MANY[:, 0]})
LABELLED = OUTPUTS[["id"]].assign(label=np.array(["neg", "pos"])[TRUTH])
SHUFFLED = LABELLED.sample(frac=1, random_state=0)


def in_parts(frame):
    return frame.assign(batch=frame.index // 20, item=frame.index % 20).drop(columns="id")


@pytest.mark.parametrize(
    ("outputs", "labels"),
    [
        (OUTPUTS, SHUFFLED),
        (OUTPUTS, SHUFFLED.rename(columns={"id": "ID"})),
        (OUTPUTS, pd.concat([SHUFFLED, pd.DataFrame({"id": ["other"], "label": "pos"})])),
        (OUTPUTS.assign(id=OUTPUTS.index), SHUFFLED.assign(id=SHUFFLED.index * 1.0)),
        (in_parts(OUTPUTS), in_parts(SHUFFLED)),
        (OUTPUTS, LABELLED[["label"]]),
        (OUTPUTS.assign(id="same"), LABELLED.assign(id="same")),
    ],
)
def test_labels_follow_a_shared_identifier(tmp_path, outputs, labels):
    data = obtained(tmp_path, probabilities=outputs, labels=labels, source_prior={"pos": 8, "neg": 2})
    assert_array_equal(data["labels"], TRUTH)
    assert_allclose(data["proba"], MANY)
    assert data["source_prior"].tolist() == [2, 8]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"labels": SHUFFLED[1:]}, "does not pair their rows one to one"),
        ({"labels": SHUFFLED.rename(columns={"id": "row"})}, "hold the same values in another order"),
        ({"labels": SHUFFLED[["label"]]}, "agree with the model no better than chance"),
        ({"labels": LABELLED, "source_prior": [0.8, 0.2]}, "the order of the classes 'neg', 'pos' is in doubt"),
        ({"labels": LABELLED.rename(columns={"label": "truth"})}, "needs `label`"),
    ],
)
def test_where_only_position_is_possible_and_in_doubt_it_stops(tmp_path, entry, message):
    with pytest.raises(InputError, match=message):
        obtained(tmp_path, probabilities=OUTPUTS, **entry)


def test_arrays_whose_labels_say_nothing_of_the_model_get_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="no better than chance"):
        obtained(tmp_path, probabilities=MANY, labels=np.random.default_rng(0).permutation(TRUTH))


def test_an_address_is_held_to_its_checksum(tmp_path, server, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    np.save(tmp_path / "served.npy", PROBA)
    server.files[9] = content = (tmp_path / "served.npy").read_bytes()
    address = {"url": f"{server.url}/file/9", "sha256": hashlib.sha256(content).hexdigest()}
    assert_allclose(obtained(tmp_path, probabilities=address, labels=LABELS)["proba"], PROBA)
    with pytest.raises(InputError, match="sha256 is"):
        obtained(tmp_path, probabilities=address | {"sha256": "0" * 64}, labels=LABELS)
