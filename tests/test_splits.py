import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from priorshift.study.data.sizes import apportion, classes_kept, settle
from priorshift.study.data.splits import with_strengths
from priorshift.study.stages import scoring
from priorshift.study.stages.fitting import fit_split, with_posteriors
from priorshift.study.stages.weighing import Weighing
from samples import blobs
from workflow_runner import ROOT

from priorshift import KernelLogisticRegressionCV
from priorshift._utils.errors import InputError
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.core.arrays import class_shares, stream
from priorshift.study.data import splits
from priorshift.study.models import klr
from priorshift.study.models._task import Task
from priorshift.study.planning.plan import Plan
from priorshift.tables.encoding import encoded

CONFIG = Plan(ROOT, {}).config
class_counts = st.lists(st.integers(8, 200), min_size=2, max_size=9).map(np.array)
protocols = st.fixed_dictionaries(
    {
        "concentration": st.sampled_from([0.001, 1, 100]),
        "source_profile": st.sampled_from(["dirichlet", "exponential"]),
        "imbalance_ratio": st.just(50),
        "auxiliary_mix": st.sampled_from(["balanced", "source", "dirichlet"]),
        "class_fraction": st.sampled_from([0.1, 0.5, 1]),
        "targets": st.just(3),
    }
)


def draw(kind, counts, protocol, seed):
    labels = np.random.default_rng(seed).permutation(np.repeat(np.arange(len(counts)), counts))
    sizes = settle({}, counts, protocol["class_fraction"], "made")
    return labels, sizes, splits.SPLITS[kind](labels, sizes, protocol, stream(seed))


def assert_nested(labels, least):
    """Every prefix has the minimum of each class, and otherwise about the whole's shares."""
    whole = np.bincount(labels)
    for n in range(max(1, least * len(whole)), len(labels) + 1, 7):
        counts = np.bincount(labels[:n], minlength=len(whole))
        assert counts.min() >= least
        assert np.abs(counts - n * whole / len(labels)).max() <= (least + 0.5) * len(whole)


@given(class_counts, protocols, st.integers(0, 999))
def test_skewed_split_is_disjoint_nested_and_of_the_stated_sizes(counts, protocol, seed):
    labels, sizes, split = draw("skewed", counts, protocol, seed)
    parts = [split["source"], split["auxiliary"], split["test"][0]]
    assert [len(part) for part in parts] == [sizes["n_p"], sizes["n_s"], sizes["test_balanced"]]
    assert len(set(np.concatenate(parts))) == sum(map(len, parts))
    assert np.ptp(np.bincount(labels[split["test"][0]], minlength=len(counts))) == 0
    for part, least in (("source", 2), ("auxiliary", 1)):
        assert_array_equal(split[f"{part}_labels"], labels[split[part]])
        assert_nested(labels[split[part]], least)


@given(class_counts, protocols, st.integers(0, 999))
def test_balanced_split_is_disjoint_nested_and_of_the_stated_sizes(counts, protocol, seed):
    labels, sizes, split = draw("balanced", counts, protocol, seed)
    assert split["unlabelled"].shape == (3, sizes["n_q"])
    assert split["test"].shape == (3, sizes["test_shifted"])
    assert_nested(labels[split["source"]], 2)
    for unlabelled, test in zip(split["unlabelled"], split["test"], strict=True):
        assert len({*split["source"], *unlabelled, *test}) == sizes["n_p"] + len(unlabelled) + len(test)
        assert len({*labels[unlabelled], *labels[test]}) <= classes_kept(len(counts), protocol["class_fraction"])


def test_a_prefix_of_the_unlabelled_rows_has_the_noise_of_a_random_sample():
    labels, sizes = np.arange(8000) % 2, {"n_p": 100, "n_q": 1000, "test_shifted": 100}
    protocol = CONFIG["protocol"] | {"concentration": 1e4, "targets": 200}
    counts = labels[splits.balanced(labels, sizes, protocol, stream(0))["unlabelled"][:, :40]].sum(axis=1)
    assert counts.var() == pytest.approx(40 / 4, rel=0.3)  # ordered by their labels, they would have none


def test_a_capped_class_passes_its_excess_on_in_proportion():
    assert apportion(100, np.array([0.7, 0.2, 0.1]), np.array([40, 99, 99])).tolist() == [40, 40, 20]
    assert apportion(100, np.array([1, 0, 0]), np.array([99, 99, 99]), least=2).tolist() == [96, 2, 2]


def test_profiles_have_the_configured_shape():
    protocol = CONFIG["protocol"] | {"source_profile": "exponential", "imbalance_ratio": 16}
    labels, sizes = np.arange(3000) % 3, {"n_p": 210, "n_s": 9, "test_balanced": 9, "n_q": 9, "test_shifted": 9}
    assert sorted(np.bincount(splits.skewed(labels, sizes, protocol, stream(0))["source_labels"])) == [10, 40, 160]
    assert np.bincount(splits.balanced(labels, sizes, protocol, stream(0))["source_labels"]).tolist() == [70] * 3


def test_a_class_too_small_for_the_study_is_named_with_the_remedy():
    with pytest.raises(InputError, match=r"data\.made\.classes"):
        settle({}, np.array([50, 3]), 0.5, "made")


@pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")
@pytest.mark.parametrize("kind", splits.SPLITS)
def test_target_labels_reach_only_the_score(kind):
    X, labels = blobs(300, 4)
    split = splits.SPLITS[kind](labels, settle({}, np.bincount(labels), 0.5, ""), CONFIG["protocol"], stream(0))
    hidden = np.setdiff1d(np.arange(300), [*split["source"], *split.get("auxiliary", [])])
    permuted = labels.copy()
    permuted[hidden] = np.random.default_rng(0).permutation(labels[hidden])
    records, accuracies = [], []
    for y in (labels, permuted):
        data = {"numbers": X, "text": np.empty((300, 0), str), "labels": y, "classes": np.arange(4)}
        fit = with_posteriors(fit_split(klr.train, data, split, {}, CONFIG["model"], 0, held_out=True), data, split)
        estimators = [ESTIMATORS.entry(name) for name in ESTIMATORS.names()]
        records.append(
            [record | {"seconds": 0} for record in Weighing(split, fit, data, estimators, fit.copy).records({})]
        )
        accuracies.append(min(run["accuracy"] for run in scoring.runs(data, split, fit, records[-1], 1e-8)))
    np.testing.assert_equal(*records)
    assert accuracies[0] > 0.7 > 0.5 > accuracies[1]


@pytest.mark.parametrize(("classes", "landmarks"), [(2, None), (4, None), (4, 30)])
def test_a_stored_fit_is_the_public_estimators_and_no_size_depends_on_another(classes, landmarks):
    (X, labels), settings = blobs(400, classes), CONFIG["model"] | {"n_components": landmarks}
    data = {"numbers": X, "text": np.empty((400, 0), str)}
    split = splits.balanced(labels, {"n_p": 100, "n_q": 50, "test_shifted": 50}, CONFIG["protocol"], stream(0))
    alone, swept = (fit_split(klr.train, data, split, sweeps, settings, 7) for sweeps in ({}, {"n_p": [0.5, 1]}))
    assert_array_equal(alone["coef_100"], swept["coef_100"])
    assert not [key for key in swept if key.startswith("proba")]
    fit = with_posteriors(alone, data, split)
    source, others = encoded(data, split["source"], fit["rows"])
    public = KernelLogisticRegressionCV(
        Cs=[fit["C_100"]], gammas=[fit["gamma_100"]], n_components=landmarks, random_state=7
    )
    assert np.abs(public.fit(source, split["source_labels"]).predict_proba(others) - fit["proba_100"]).max() < (
        0.05 if landmarks else 1e-5
    )


def test_the_studys_search_leaves_a_grid_that_is_too_short():
    (X, labels), settings = blobs(), CONFIG["model"] | {"Cs": [0.001, 0.01]}
    assert klr.train(Task(X, np.empty((150, 0), str), labels, 0, settings)).details["C"] > 0.5


def test_other_rows_do_not_reach_the_scaling_or_the_search():
    X, labels = blobs(200)
    split = {
        "source": np.arange(90),
        "source_labels": labels[:90],
        "test": np.arange(100, 200)[None],
        "auxiliary": np.arange(90, 100),
    }
    wild = np.vstack([X[:-1], [[1e6] * 4]])
    tables = [{"numbers": Z, "text": np.empty((200, 0), str)} for Z in (X, wild)]
    fits = [with_posteriors(fit_split(klr.train, data, split, {}, CONFIG["model"], 0), data, split) for data in tables]
    assert_array_equal(fits[0]["proba_90"][:-1], fits[1]["proba_90"][:-1])


@pytest.mark.parametrize("kind", splits.SPLITS)
def test_the_shift_grows_with_its_strength_and_leaves_the_parts_disjoint(kind):
    labels, _, split = draw(kind, np.full(6, 3000), CONFIG["protocol"], 0)
    shifted, distances = with_strengths(labels, split, [0, 0.5, 1, 2], stream(1)), []
    for strength in (0, 0.5, 1, 2):
        parts = splits.at_strength(shifted, strength)
        assert {name: rows.shape for name, rows in parts.items()} == {name: rows.shape for name, rows in split.items()}
        assert_array_equal(parts["source_labels"], labels[parts["source"]])
        rows = np.r_[
            parts["source"], parts["test"][0], parts["auxiliary"] if kind == "skewed" else parts["unlabelled"][0]
        ]
        assert len(set(rows)) == len(rows)
        source = class_shares(parts["source_labels"], 6)
        distances.append(np.mean([np.abs(class_shares(labels[test], 6) - source).sum() for test in parts["test"]]))
    assert distances == sorted(set(distances))
    assert distances[0] < 0.1
    alone = splits.at_strength(with_strengths(labels, split, [2], stream(1)), 2)
    assert all((alone[name] == rows).all() for name, rows in parts.items())
