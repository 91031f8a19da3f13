"""Known labels overrule any model, and time runs forwards."""

import tracemalloc
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, log_softmax, logsumexp, softmax
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB

import priorshift
from priorshift.adaptation.laplace import Data, Normal, fit
from priorshift.tables.order import given_groups

pytestmark = pytest.mark.filterwarnings("ignore::priorshift.weights.PriorShiftWarning")

# From the log likelihoods, the source's mix, and each row's true mix.
MODELS = {
    "calibrated": lambda log, p, q: softmax(log + np.log(p), axis=1),
    "sharp": lambda log, p, q: softmax(4 * (log + np.log(p)), axis=1),
    "flat": lambda log, p, q: softmax((log + np.log(p)) / 40, axis=1),
    "class-weighted": lambda log, p, q: softmax(log, axis=1),
    "0 and 1": lambda log, p, q: np.eye(len(p))[(log + np.log(p)).argmax(axis=1)],
    "useless": lambda log, p, q: softmax(np.random.default_rng(0).permutation(log) + np.log(p), axis=1),
    "rare class inflated": lambda log, p, q: softmax(log + np.log(p) + 3 * (p == p.min()), axis=1),
    "corrected already": lambda log, p, q: softmax(log + np.log(q + 1e-6), axis=1),
}


def simulated(model, n_classes, n_groups, seed, rows=300):
    """The probabilities, the source's mix, and each row's group and label. The rows of a group are in random order."""
    rng = np.random.default_rng([seed, n_classes, n_groups])
    prior, distance = 0.9 * rng.dirichlet([2] * n_classes) + 0.1 / n_classes, rng.uniform(1, 2.2) + (n_classes > 5)
    mixes = rng.dirichlet(prior * n_classes * [1, 3, 30][seed % 3], n_groups)
    y, group = np.concatenate([rng.choice(n_classes, rows, p=mix) for mix in mixes]), np.arange(n_groups).repeat(rows)
    log_likelihood = distance * (distance * np.eye(n_classes)[y] + rng.normal(size=(len(y), n_classes)))
    return MODELS[model](log_likelihood, prior, mixes[group]), prior, group, y


def first_labels(group, y, count):
    return np.where(pd.Series(y).groupby(group).cumcount() < count, y, np.nan)


def scored(proba, prior, group, y, labels, by=None):
    """The intervals' cover and width, the errors of the shares and of counting, and the points of accuracy gained."""
    known = first_labels(group, y, labels)
    result = priorshift.adapt(proba, prior, by=group if by is None else by, known=known)
    found, hidden = result.summary(), np.isnan(known)
    truth, counted = (
        pd.DataFrame(np.eye(len(prior))[y[rows]]).groupby(group[rows]).mean().to_numpy().ravel()
        for rows in (slice(None), ~hidden)
    )
    right = [np.mean(own.argmax(axis=1)[hidden] == y[hidden]) for own in (proba, result.proba)]
    covered = (found["low"] <= truth + 1e-9) & (truth - 1e-9 <= found["high"])
    errors = np.abs(found["share"] - truth).mean(), np.abs(counted - truth).mean()
    return covered.mean(), (found["high"] - found["low"]).mean(), *errors, 100 * (right[1] - right[0])


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("n_groups", "labels", "draws"), [(10, 20, 3), (1, 60, 12)])
def test_labels_win_whatever_is_wrong_with_the_model(model, n_groups, labels, draws):
    found = []
    for n_classes in (2, 5, 20):
        cases = [simulated(model, n_classes, n_groups, seed) for seed in range(draws)]
        sites = [np.array(list("abcdefghij"))[case[2]] if seed % 2 else None for seed, case in enumerate(cases)]
        found.append(np.mean([scored(*case, labels, by) for case, by in zip(cases, sites, strict=True)], axis=0))
    cover, width, error, counting, gain = np.transpose(found)
    assert cover.mean() >= 0.9
    assert (error < 1.1 * counting).all()
    assert model != "calibrated" or error.sum() < 0.55 * counting.sum()
    assert gain.min() > -1.5
    assert (width < 10 * error).all()


def test_laplaces_approximation_agrees_with_exact_sampling():
    """Two groups of 15 labels and three classes. Draws from the prior are weighted by the likelihood."""
    rng, n = np.random.default_rng(0), 300_000
    labels, groups, covariates = rng.integers(3, size=30), np.arange(2).repeat(15), rng.normal(size=(2, 3)) / 2
    logits, loading = np.eye(3)[labels] + rng.normal(size=(30, 3)), np.c_[[0.5, 0, -0.5], np.zeros(3)]
    prior = Normal(np.array([[1, 0.5]]), 4 * np.eye(2)[None], np.zeros((1, 3)), loading[None], np.full((1, 3), 0.4))
    found = fit(prior, np.array([0.2]), Data(logits, labels, groups, covariates[:, None]))

    departures = rng.normal(size=(n, 2)) / 2
    scale, real = (prior.mean + departures).T
    level = departures @ loading.T + rng.normal(size=(n, 3)) * 0.4**0.5
    offsets = real[:, None, None] * covariates + level[:, None] + rng.normal(size=(n, 2, 3)) * 0.2**0.5
    log_likelihood = sum(
        log_softmax(scale[:, None] * row + offsets[:, g], axis=1)[:, k]
        for row, g, k in zip(logits, groups, labels, strict=True)
    )
    weights = softmax(log_likelihood)
    assert found.evidence[0] == pytest.approx(logsumexp(log_likelihood) - np.log(n), abs=0.15)

    contrast = np.array([1, -1, 0])
    for g, law in enumerate(group.take(0) for group in found.groups):
        covariance, along = np.linalg.inv(law.precision), contrast @ law.loading
        means = law.mean[0], contrast @ law.offset
        variances = covariance[0, 0], along @ covariance @ along + contrast**2 @ law.variance
        for drawn, mean, variance in zip((scale, offsets[:, g] @ contrast), means, variances, strict=True):
            deviation = np.cov(drawn, aweights=weights) ** 0.5
            assert abs(mean - weights @ drawn) < 0.25 * deviation
            assert variance**0.5 == pytest.approx(deviation, rel=0.12)


def test_a_group_in_which_the_model_breaks_follows_its_own_labels():
    proba, prior, group, y = simulated("calibrated", 3, 30, 2)
    proba[group == 20] = np.roll(proba[group == 20], 1, axis=1)
    found = priorshift.adapt(proba, prior, by=group, known=first_labels(group, y, 40)).summary()
    broken, truth = found.query("group == 20"), np.bincount(y[group == 20]) / 300
    assert ((broken["low"] <= truth) & (truth <= broken["high"])).all()
    assert broken["scale"].iloc[0] < 0.2 < 0.7 < found.query("group != 20")["scale"].median()


@pytest.mark.parametrize("wild", [-np.inf, -1e9, -500])
def test_a_few_wild_logits_do_not_set_the_scale(wild):
    proba, _, group, y = simulated("calibrated", 5, 1, 2, rows=2000)
    logits, masked = np.log(proba), np.arange(0, 2000, 40)
    logits[masked, y[masked]] = wild
    after = priorshift.adapt(logits, known=first_labels(group, y, 200), logits=True).proba
    assert np.mean(after.argmax(axis=1) == y) > np.mean(logits.argmax(axis=1) == y) - 0.02


@pytest.mark.parametrize("model", [HistGradientBoostingClassifier(random_state=0), GaussianNB()], ids=repr)
def test_the_storms_of_later_years(model):
    storms = pd.read_csv(files("priorshift") / "data/storms.csv.gz").sample(frac=1, random_state=0)
    y, year = pd.factorize(storms.pop("class"))[0], storms.pop("year").to_numpy()
    early = year < np.unique(year)[13]
    proba = model.fit(storms[early], y[early]).predict_proba(storms[~early])
    cover, _, error, counting, gain = scored(proba, np.bincount(y[early]), year[~early], y[~early], 20)
    assert cover >= 0.87 and error < 0.66 * counting and gain > -2


MONTHS = pd.period_range("2023-10", periods=8, freq="M")
FIGURES = ["share", "low", "high", "weight", "scale", "offset", "accuracy_after", "accuracy_before_low"]


@pytest.mark.parametrize(
    "names", [MONTHS.astype(str), MONTHS.to_timestamp(), range(8), [*map("week {}".format, range(8))]]
)
@pytest.mark.parametrize("source_prior", [None, "mean"])
@pytest.mark.filterwarnings("ignore:.*does not know")
def test_appending_periods_changes_no_earlier_figure(names, source_prior):
    proba, _, group, y = simulated("sharp", 3, 16, 1, rows=60)
    by = pd.DataFrame({"site": np.array(["north", "south"])[group % 2], "when": np.array(names)[group // 2]})
    known = np.where((group > 12) & (y == 0), 7, 0) + first_labels(group, y, 10)  # a new label comes late
    whole = priorshift.adapt(proba, source_prior, by=by, known=known)
    for rows in (group < 2, group < 10):
        part = priorshift.adapt(proba[rows], source_prior, by=by[rows], known=known[rows])
        assert_array_equal(part.proba, whole.proba[rows])
        keys = ["site", "when", "class"]
        again = whole.summary().astype({"class": str}).merge(part.summary().astype({"class": str})[keys])
        assert_allclose(again[FIGURES], part.summary()[FIGURES], rtol=1e-12)


@pytest.mark.parametrize(
    ("by", "periods"),
    [
        ({"site": ["b", "a", "c"]}, [0, 0, 0]),
        ({"site": ["site 1", "site 2", "site 3"]}, [0, 0, 0]),
        ({"batch": [20, 1, 2]}, [0, 1, 2]),
        ({"year": [2023, 2024, 2024], "mon": ["Dec", "Jan", "Feb"]}, [0, 1, 2]),
        ({"qtr": ["Q4", "Q1", "Q2"], "year": [2023, 2024, 2024]}, [1, 2, 0]),
        ({"created": ["2024-01-05"] * 3, "store": [1, 2, 3]}, [0, 0, 0]),
        ({"timezone": ["UTC+1", "UTC+2", "UTC+1"], "created": ["2024-01-05", "2024-01-05", "2024-02-05"]}, [0, 1, 0]),
        ({"when": ["2024-02", "2024-01", None]}, [0, 1, 2]),
        ({"store": [1, 2, 1], "sent": ["2024-01-05", "2024-01-05", "2024-01-12"]}, [0, 1, 0]),
        ({"week": [52, 1, 2], "year": [2023, 2024, 2024]}, [1, 2, 0]),
    ],
)
def test_which_groups_are_times(by, periods):
    assert given_groups(pd.DataFrame(by), 3, "by").periods.tolist() == periods


def test_recent_periods_count_for_more_where_the_model_ages():
    """The bias turns half way, unseen in the outputs. Averaged over all periods, it would be none."""
    rng, group = np.random.default_rng(0), np.arange(40).repeat(100)
    logit = 1.5 * rng.normal(size=4000)
    proba, true = (expit(np.outer(own, [-1, 1])) for own in (logit, logit + np.where(group < 20, 1.5, -1.5)))
    known = np.where(group < 39, first_labels(group, (rng.random(4000) < true[:, 1]).astype(int), 20), np.nan)
    sites = np.array([f"site {chr(97 + g // 26)}{chr(97 + g % 26)}" for g in group])
    forwards, pooled = (priorshift.adapt(proba, "uniform", by=by, known=known).proba for by in (group, sites))
    assert np.abs(forwards - true)[group == 39].mean() < 0.4 * np.abs(pooled - true)[group == 39].mean()


def test_periods_before_the_first_label_stay_as_they_are():
    proba, prior, group, y = simulated("class-weighted", 2, 4, 2)
    result = priorshift.adapt(proba, prior, by=group, known=np.where(group == 2, first_labels(group, y, 20), np.nan))
    assert_allclose(result.proba[group < 2], proba[group < 2])
    assert result.summary()["reason"].str.contains("No correction was made: there").tolist() == [True] * 4 + [False] * 4
    assert np.abs(result.proba - proba)[group == 3].max() > 0.01
    early = result.summary()[:4]
    assert set(early["verdict"]) == {"untested"} and early[["low", "accuracy_after"]].isna().all(axis=None)
    assert "In group 0" not in repr(result) and "Time runs along 'group'" in repr(result)
    assert b"no labels to learn from yet" in result.page() and b'"accuracy_after": null' in result.json()
    assert result.plot().axes[1].collections


@pytest.mark.filterwarnings("ignore:.*does not know")
def test_a_first_period_of_nothing_but_a_new_label():
    proba, prior, group, y = simulated("calibrated", 2, 3, 2, rows=20)
    result = priorshift.adapt(proba, prior, by=group, known=np.where(group == 0, 9, first_labels(group, y, 10)))
    assert result.summary()["verdict"][0] == "untested"


@pytest.mark.parametrize("model", ["calibrated", "0 and 1"])
def test_intervals_reach_a_class_that_is_absent(model):
    rng, group, prior = np.random.default_rng(0), np.arange(10).repeat(500), np.full(5, 0.2)
    y = np.concatenate([rng.choice(5, 500, p=mix) for mix in rng.dirichlet([0.15] * 5, 10)])
    proba = MODELS[model](1.5 * (1.5 * np.eye(5)[y] + rng.normal(size=(5000, 5))), prior, None)
    cover, _, error, counting, _ = scored(proba, prior, group, y, 20)
    assert cover >= 0.9 and error < 1.1 * counting


@pytest.mark.parametrize("first", [1, 3])
def test_a_tiny_first_period_spoils_no_later_one(first):
    proba, _, group, y = simulated("flat", 5, 8, 0)
    kept = (group > 0) | (np.arange(len(y)) < first)
    result = priorshift.adapt(proba[kept], by=group[kept], known=first_labels(group[kept], y[kept], 20))
    assert np.mean(result.proba.argmax(axis=1) == y[kept]) > np.mean(proba.argmax(axis=1) == y)


def test_a_model_that_always_says_the_same_gets_the_labels_mix():
    result = priorshift.adapt(["a"] * 500, known=["a", "b", "b", "b"] * 25 + [None] * 400)
    assert_allclose(result.proba, [[0.25, 0.75]] * 500, atol=0.02)


def test_the_order_of_places_does_not_matter():
    proba, prior, group, y = simulated("class-weighted", 4, 6, 0)
    known, names = first_labels(group, y, 20), np.array(list("abcdef"))
    first, second = (priorshift.adapt(proba, prior, by=own[group], known=known).proba for own in (names, names[::-1]))
    assert_allclose(first, second, atol=1e-6)


def test_many_classes_take_little_memory_and_keep_their_cover():
    case = simulated("calibrated", 1000, 2, 0, rows=500)
    tracemalloc.start()
    cover, _, error, counting, _ = scored(*case, 20)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cover > 0.9 and error < counting
    assert peak < 25 * case[0].nbytes
