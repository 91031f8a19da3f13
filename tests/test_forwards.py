"""A field study that goes forwards in time, and retraining as a rival."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from samples import gaussian_rows, stored_outputs
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from studies import Planned, cell

from priorshift._utils.errors import MethodError
from priorshift.study.choices import Choice
from priorshift.study.engine.drawing import draw_splits, draw_targets
from priorshift.study.engine.fitting import fit
from priorshift.study.engine.predicting import Samples
from priorshift.study.engine.weighing import weigh
from priorshift.study.methods import ALL_PERIODS
from priorshift.study.samples import EMPTY

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
MINE = """
import numpy as np
from sklearn.linear_model import LogisticRegression
TRAINED = []

class Logistic(LogisticRegression):
    def fit(self, X, y):
        TRAINED.append(len(y))
        return super().fit(X, y)

class Small(LogisticRegression):
    def fit(self, X, y):
        assert len(y) <= 90, "too many rows"
        return super().fit(X, y)

def counts(evidence):
    if evidence.batch is not None:
        labels = evidence.cached("labels", lambda: np.hstack([own.known for own in evidence.batch]))
        return np.bincount(labels[labels >= 0], minlength=3) + 1
"""
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun"]
LOGISTIC = "timely.py:Logistic"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The rows are in no order. In the second file, a class appears in April."""
    folder, rng = tmp_path_factory.mktemp("forwards"), np.random.default_rng(0)
    X, y = gaussian_rows([120, 120, 120], rng)
    frame = pd.DataFrame(X).add_prefix("x").assign(month=rng.permutation(MONTHS * 60), **{"class": y})
    frame.to_csv(folder / "log.csv", index=False)
    frame[(y > 0) | frame["month"].isin(MONTHS[3:])].to_csv(folder / "new.csv", index=False)
    pd.DataFrame(stored_outputs([120] * 3)[0]).assign(label=y, month=frame["month"]).to_csv(
        folder / "scores.csv", index=False
    )
    (folder / "timely.py").write_text(MINE)
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def planned(**settings):
    data = {name: {"file": f"{name}.csv", "group": "month"} for name in ("log", "new")}
    data["scores"] = {"probabilities": "scores.csv", "label": "label", "group": "month"}
    entry = {"kind": "field", "forwards": True, "datasets": ["log"], "models": [LOGISTIC], "source_rows": 90}
    entry |= {"repeats": 1, "known": [10], "draws": 1, "estimators": ["retraining"]} | settings
    return Planned({"study": "mine", "studies": {"mine": entry}, "data": data})


def samples_of(study):
    """Of the first job: the data without its labels, and the targets that have known labels."""
    plan, [data] = study.study, study.data.values()
    setups = list(plan.setups(plan.jobs()[0]))
    splits, targets = draw_splits("groups", data, setups), draw_targets("groups", data, setups)
    data, targets = data._replace(labels=EMPTY), [target for target in targets if len(target.known)]
    fits = {name: fit(model, data, splits, True) for name, model in plan.models.items()}
    return Samples(data, splits, targets, plan.settings["calibration"], list(fits), fits.get)


def answers_of(study, samples, *names):
    """By method, in the order of the targets."""
    plan = study.study
    return {
        name: [own._replace(seconds=0) for own in weigh(samples, [plan.methods[name]], True, [*plan.models.values()])]
        for name in names or plan.methods
    }


def test_the_first_third_is_the_source_and_each_later_group_is_a_period():
    study = planned()
    samples, data = samples_of(study), study.data["log"]
    [split], months = samples.splits, data.group_names[data.groups]
    assert [job.split for job in study.study.jobs()] == ["forwards"]
    assert (set(months[split.source]), len(split.source)) == ({"Jan", "Feb"}, 90)
    assert [target.period for target in samples.targets] == [2, 3, 4, 5]
    assert [list(months[target.unlabelled]) for target in samples.targets] == [[name] * 60 for name in MONTHS[2:]]


def test_later_labels_change_no_earlier_periods_answer():
    study = planned(estimators=["retraining", "timely.py:counts"])
    samples = samples_of(study)
    wrong = [own._replace(known_labels=0 * own.known_labels) if own.period == 4 else own for own in samples.targets]
    before, after = answers_of(study, samples), answers_of(study, samples._replace(targets=wrong))

    def moved(place):
        parts = {name: (before[name][place], after[name][place]) for name in before}
        fields = ("weights", "shares", "proba", "bounds", "accuracy")
        return {
            name
            for name, (a, b) in parts.items()
            if not all(np.array_equal(getattr(a, field), getattr(b, field)) for field in fields)
        }

    assert moved(0) == moved(1) == set()
    assert moved(2) == set(before) - {"baseline"}
    assert moved(3) == {"auto", "pooled_recalibration", "retraining", "counts"}


@pytest.mark.parametrize(
    ("forwards", "built_in", "periods"),
    [
        (False, False, [[0, 0], [0, 0]]),
        (True, False, [[2], [2, 3], [2, 3, 4], [2, 3, 4, 5]]),
        (True, True, [[2, 3, 4, 5]] * 4),
    ],
)
def test_only_a_built_in_method_can_ask_for_all_periods(forwards, built_in, periods, monkeypatch):
    study = planned(forwards=forwards, estimators=["timely.py:counts"])
    samples, entry = samples_of(study), study.study.methods["counts"].entry
    seen = []
    entry = replace(entry, needs=("known", ALL_PERIODS), built_in=built_in, load=lambda: seen.append)
    monkeypatch.setattr(Choice, "entry", entry)
    answers_of(study, samples, "counts")
    seen.sort(key=lambda own: own.position)
    assert [[other.period for other in own.batch] for own in seen] == periods
    assert all((own.batch[own.position].known == own.known).all() for own in seen)
    assert all(other.batch is None and other.cache is None for own in seen for other in own.batch)
    assert len({id(own.cache) for own in seen}) == len(set(map(tuple, periods)))


@pytest.mark.parametrize(("forwards", "sizes"), [(True, [100, 110, 120, 130]), (False, [110])])
def test_retraining_is_the_model_on_the_source_and_the_labels_that_it_may_see(forwards, sizes):
    study = planned(forwards=forwards)
    samples, data = samples_of(study), study.data["log"]
    (trained := sys.modules["timely"].TRAINED).clear()
    answers = answers_of(study, samples, "retraining")["retraining"]
    assert trained == sizes
    for target, answer in zip(samples.targets, answers, strict=True):
        known = [own.unlabelled[own.known] for own in samples.targets if own.period <= target.period]
        rows = np.concatenate([samples.splits[0].source, *known])
        X = StandardScaler().fit(data.numbers[rows]).transform(data.numbers)
        proba = LogisticRegression().fit(X[rows], data.labels[rows]).predict_proba(X[target.unlabelled])
        assert answer.proba == pytest.approx(proba, abs=1e-4)
        proba[target.known] = np.eye(3)[data.labels[target.unlabelled[target.known]]]
        assert answer.shares == pytest.approx([*proba.mean(axis=0), 0], abs=1e-4)


def test_a_retrained_model_gets_the_studys_calibration():
    study = planned(models=[{"use": LOGISTIC, "C": 0.01}], calibration=["none", "ts"])
    answers = answers_of(study, samples_of(study), "retraining")["retraining"]
    plain, scaled = (np.log(answers[i].proba) for i in (0, 4))
    slope = np.ptp(scaled[0]) / np.ptp(plain[0])
    assert slope > 2  # the penalty made the model timid
    assert np.exp(scaled) == pytest.approx(softmax(slope * plain, axis=1), abs=0.01)


@pytest.mark.parametrize("model", ["linear", "klr"])
def test_retraining_learns_a_class_that_the_source_lacks(model, tmp_path):
    study = planned(datasets=["new"], models=[model], known=[0, 20]).run(tmp_path)
    runs = study.runs.query("known == 20")
    june = runs.query("group == 'Jun'").set_index("method")["accuracy"]
    assert june["retraining"] > june["baseline"] + 0.15
    study.everything(tmp_path)
    found = cell(study.page("labels"), "20", "Retraining", "Mean error of a share (points)")
    assert float(found) == pytest.approx(100 * runs.query("method == 'retraining'")["mae"].mean(), abs=0.006)


def test_stored_outputs_go_forwards_but_are_not_retrained(tmp_path):
    study = planned(datasets=["log", "scores"]).run(tmp_path)
    assert set(study.runs.query("dataset == 'scores'")["group"]) == set(MONTHS[2:])
    assert set(study.runs.query("method == 'retraining'")["dataset"]) == {"log"}


def test_a_model_that_fails_in_retraining_is_named(tmp_path):
    with pytest.raises(MethodError, match=r"timely\.py:Small.*too many rows"):
        planned(models=["timely.py:Small"]).run(tmp_path)
