"""The rows that each design draws."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from studies import Planned

from priorshift._utils.errors import InputError
from priorshift.core.arrays import class_shares, stream
from priorshift.study.designs import bags, groups, poster
from priorshift.study.designs._rows import Urn, draw_bags
from priorshift.study.designs._shifts import ShiftLaw
from priorshift.study.designs._sizes import apportion, classes_kept
from priorshift.study.samples import Dataset, Setup, rows_of

pytestmark = pytest.mark.filterwarnings("ignore:The balanced test set")
SETTINGS = Planned({"sweeps": []}).study.settings | {
    "labelled": 0.5,
    "bags": 5,
    "bag_size": 500,
    "known": [5],
    "draws": 1,
}
class_counts = st.lists(st.integers(8, 200), min_size=2, max_size=9)
protocols = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 999),
        "concentration": st.sampled_from([0.001, 1, 100]),
        "source_profile": st.sampled_from(["dirichlet", "exponential"]),
        "auxiliary_mix": st.sampled_from(["balanced", "source", "dirichlet"]),
        "class_fraction": st.sampled_from([0.1, 0.5, 1]),
        "targets": st.just(3),
    }
)


def made(counts, **others):
    labels = np.random.default_rng(0).permutation(np.repeat(np.arange(len(counts)), counts))
    return Dataset(np.arange(len(counts)), labels, **others)


def drawn(design, data, split, scenario=None, **settings):
    scenario = scenario or ("transfer" if split == "skewed" else "domain_adaptation")
    return list(design.draw(data, Setup("made", 0, split, scenario, SETTINGS | settings, {})))


def assert_nested(labels, least):
    """Every prefix has the minimum of each class, and otherwise about the whole's shares."""
    whole = np.bincount(labels)
    for n in range(max(1, least * len(whole)), len(labels) + 1, 7):
        counts = np.bincount(labels[:n], minlength=len(whole))
        assert counts.min() >= least
        assert np.abs(counts - n * whole / len(labels)).max() <= (least + 0.5) * len(whole)


def assert_disjoint(*parts):
    assert len(set(np.concatenate(parts))) == sum(map(len, parts))


@given(class_counts, protocols)
def test_the_skewed_split_is_disjoint_and_nested_with_a_balanced_test_set(counts, protocol):
    [(split, _, [target], _)] = drawn(poster, data := made(counts), "skewed", **protocol)
    assert_disjoint(split.source, target.auxiliary, target.test)
    assert np.ptp(np.bincount(data.labels[target.test], minlength=len(counts))) == 0
    assert_nested(data.labels[split.source], 2)
    assert_nested(data.labels[target.auxiliary], 1)


@given(class_counts, protocols)
def test_the_balanced_split_is_disjoint_and_nested_with_some_classes_in_a_target(counts, protocol):
    [(split, _, targets, _)] = drawn(poster, data := made(counts), "balanced", **protocol)
    assert_nested(data.labels[split.source], 2)
    assert len(targets) == 3
    for target in targets:
        assert_disjoint(split.source, target.unlabelled, target.test)
        assert len(set(data.labels[rows_of([target])])) <= classes_kept(len(counts), protocol["class_fraction"])


def test_sizes_and_profiles_are_as_configured():
    data, sizes = made([1000] * 3), {"n_p": 210, "n_s": 9, "test_balanced": 12, "n_q": 7, "test_shifted": 8}
    [(split, _, [target], _)] = drawn(poster, data, "skewed", source_profile="exponential", imbalance_ratio=16, **sizes)
    assert sorted(np.bincount(data.labels[split.source])) == [10, 40, 160]
    assert (len(target.auxiliary), len(target.test)) == (9, 12)
    [(split, _, [target, *_], _)] = drawn(poster, data, "balanced", **sizes)
    assert np.bincount(data.labels[split.source]).tolist() == [70] * 3
    assert (len(target.unlabelled), len(target.test)) == (7, 8)


def test_a_prefix_of_the_unlabelled_rows_has_the_noise_of_a_random_sample():
    data = made([4000] * 2)
    [batch] = drawn(poster, data, "balanced", n_p=100, n_q=1000, test_shifted=100, concentration=1e4, targets=200)
    counts = [data.labels[target.unlabelled[:40]].sum() for target in batch.targets]
    assert np.var(counts) == pytest.approx(40 / 4, rel=0.3)  # ordered by their labels, they would have none


def test_a_capped_class_passes_its_excess_on_in_proportion():
    assert apportion(100, np.array([0.7, 0.2, 0.1]), np.array([40, 99, 99])).tolist() == [40, 40, 20]
    assert apportion(100, np.array([1, 0, 0]), np.array([99, 99, 99]), least=2).tolist() == [96, 2, 2]
    labels = np.repeat([0, 1], [5, 100])
    assert np.bincount(labels[Urn(labels, stream(0)).random(np.array([0.9, 0.1]), 50, None)]).tolist() == [5, 45]
    assert np.bincount(labels[Urn(labels, stream(0)).random(np.array([0.9, 0.1]), 50)])[0] > 35


@pytest.mark.parametrize("settings", [{"redraw_stream": "shift"}, {"shifts": [{"dirichlet": [0.1]}]}])
def test_outside_the_posters_study_a_target_has_the_shift_that_was_asked_for(settings):
    data, protocol = (
        made([400] * 3),
        {"n_p": 600, "n_q": 200, "test_shifted": 200, "class_fraction": 1, "concentration": 0.1},
    )
    [capped], [full] = (drawn(poster, data, "balanced", **protocol | own) for own in ({}, settings))
    assert max(class_shares(data.labels[rows_of([own])], 3).max() for own in capped.targets) <= 0.5
    for target in full.targets:
        assert_allclose(class_shares(data.labels[rows_of([target])], 3), target.requested, atol=1 / 400)
        assert not set(target.test) & {*target.unlabelled, *full.split.source}


@pytest.mark.parametrize("split", ["skewed", "balanced"])
def test_the_shift_grows_with_its_strength_and_leaves_the_parts_disjoint(split):
    data, distances = made([3000] * 6), []
    _, *batches = drawn(poster, data, split, sweeps=["shift"], strengths=[0, 0.5, 1, 2])
    for batch in batches:
        assert_disjoint(batch.split.source, rows_of(batch.targets[:1]))
        source = class_shares(data.labels[batch.split.source], 6)
        distances.append(
            np.mean([np.abs(class_shares(data.labels[own.test], 6) - source).sum() for own in batch.targets])
        )
    assert distances == sorted(set(distances))
    assert distances[0] < 0.1
    _, alone = drawn(poster, data, split, sweeps=["shift"], strengths=[2])
    assert_array_equal(np.r_[alone.split.source, alone.split.pool], np.r_[batch.split.source, batch.split.pool])


def test_bags_have_the_shares_that_were_asked_for_from_the_pool_alone():
    data = made([400] * 3)
    [batch] = drawn(bags, data, "bags", labelled=0.9, shifts=[{"tweak_one": [0.9]}])
    assert_disjoint(batch.split.source, batch.split.pool)
    for target in batch.targets:
        assert sorted(np.bincount(data.labels[target.unlabelled])) == [25, 25, 450]
        assert set(target.unlabelled) <= set(batch.split.pool)


def test_a_trained_models_auxiliary_rows_are_neither_its_training_rows_nor_scored():
    [batch] = drawn(bags, made([400] * 3), "bags", "transfer", auxiliary_size=30)
    for target in batch.targets:
        assert_disjoint(batch.split.source, target.auxiliary, np.unique(target.test))
        assert len(target.auxiliary) == 30


def test_bags_have_shares_uniform_on_the_simplex_whatever_the_data_has():
    labels, mixes = np.repeat([0, 1, 2], [900, 90, 10]), ShiftLaw("dirichlet", 1).shares(np.ones(3), 2000, stream(0))
    shares = (labels[draw_bags(labels, mixes, 500, stream(1))] == 2).mean(axis=1)
    assert (shares.mean(), shares.var()) == pytest.approx((1 / 3, 1 / 18), rel=0.08)  # Beta(1, 2)


def test_each_group_is_a_target_once_and_never_in_its_own_source():
    data = made([350] * 2, groups=np.arange(700) % 7, group_names=np.arange(7))
    folds = [drawn(groups, data, f"fold{fold}", source_rows=100, known=[5, 80]) for fold in range(3)]
    assert sorted(rows_of(target for batches in folds for target in batches[0].targets)) == list(range(700))
    for plain, _, few, many in folds:
        assert len(plain.split.source) == 100
        assert not set(data.groups[plain.split.source]) & set(data.groups[plain.split.pool])
        assert set(few.targets[0].known) < set(many.targets[0].known)
        assert (len(few.targets[0].known), len(many.targets[0].known)) == (5, 50)


@pytest.mark.parametrize(
    ("design", "data", "split", "message"),
    [
        (poster, made([50, 3]), "skewed", r"data\.made\.min_class_rows"),
        (bags, made([50, 1]), "bags", "under two rows of the class '1'"),
        (groups, made([9, 9], groups=np.arange(18) % 2, group_names=np.arange(2)), "fold0", "gives 2 groups"),
        (
            groups,
            Dataset(np.arange(3), np.arange(9) % 3, proba=np.eye(3), groups=np.arange(9) % 3, group_names=np.arange(3)),
            "fold0",
            "no row of the class",
        ),
    ],
)
def test_data_that_a_design_cannot_use_is_named_with_the_remedy(design, data, split, message):
    with pytest.raises(InputError, match=message):
        drawn(design, data, split)
