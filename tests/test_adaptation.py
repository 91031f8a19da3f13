"""The rival estimators, the intervals and the tests, on posteriors whose truth is known."""

import warnings
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import estimated_prior, gaussian_posterior, gaussian_rows
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.neighbors import KernelDensity

from priorshift import PriorShiftClassifier, weights
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.adaptation.evidence import Evidence
from priorshift.adaptation.outputs import Outputs
from priorshift.adaptation.shift import Shift
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.weights import PriorShiftWarning

PRIOR, TARGET = np.array([0.5, 0.3, 0.2]), np.array([0.15, 0.25, 0.6])


METHODS = ESTIMATORS.names()


def draw(seed, target=TARGET, n_p=300, n_q=300, distort=lambda proba: proba):
    rng = np.random.default_rng(seed)
    X, y = gaussian_rows((n_p * PRIOR).astype(int), rng)
    rows = gaussian_rows(rng.multinomial(n_q, target), rng)[0]
    source = Source.of(
        np.arange(3), PRIOR, (Outputs(distort(gaussian_posterior(X, PRIOR))), y), Labelled(X, y), stated=True
    )
    return distort(gaussian_posterior(rows, PRIOR)), source, rows


def test_bbse_inverts_the_confusion_matrix():
    proba, source, _ = draw(0)
    joint = confusion_matrix(source.held_out.labels, source.held_out.values.argmax(axis=1), normalize="all").T
    expected = np.linalg.solve(joint, np.bincount(proba.argmax(axis=1)) / len(proba)) * PRIOR
    assert_allclose(estimated_prior(proba, source, "bbse").target_prior, expected)


def test_kdey_maximises_the_likelihood_of_the_kernel_densities():
    proba, source, _ = draw(0)
    by_class = [source.held_out.values[source.held_out.labels == k] for k in range(3)]
    density = np.exp([KernelDensity(bandwidth=0.1).fit(own).score_samples(proba) for own in by_class])
    expected = softmax(minimize(lambda z: -np.log(softmax(z) @ density).mean(), np.zeros(3), tol=1e-8).x)
    assert_allclose(estimated_prior(proba, source, "kdey").target_prior, expected, atol=1e-5)


def test_calibration_rescues_em_from_a_timid_biased_model():
    proba, source, _ = draw(0, n_p=3000, n_q=3000, distort=lambda p: softmax(np.log(p) / 3 + [1, 0, 0], axis=1))
    assert np.abs(estimated_prior(proba, source, "em").target_prior - TARGET).max() > 0.15
    assert_allclose(estimated_prior(proba, source, "bcts").target_prior, TARGET, atol=0.03)


@pytest.mark.parametrize("method", ["em", "bbse", "pacc", "rlls", "rlls:1", "kdey", "kdey:0.03", "kdey:0.3"])
@pytest.mark.parametrize("target", ["all", "one_absent"])
def test_agreement_with_quapy(target, method):
    """QuaPy 0.2.3's EMQ.EM(epsilon=1e-10), BBSEhard(solver="exact-raise"), PACC, RLLS(alpha) and KDEyML(bandwidth)."""
    stored, (name, *value) = np.load(Path(__file__).parent / "stored/quapy.npz"), method.split(":")
    source = Source(np.arange(3), PRIOR, Labelled(stored["held_out"], stored["labels"]))
    found = ESTIMATORS.entry(name).load()(
        Evidence.of(source, Shift(source, Outputs(stored[target]))), *map(float, value)
    )
    assert_allclose(found.target_prior, stored[f"{target}/{method}"], atol=2e-4)


def test_intervals_cover_even_when_the_source_is_the_small_sample():
    intervals = np.array([estimated_prior(*draw(seed, n_q=3000)[:2], "bbse").intervals for seed in range(200)])
    assert 0.92 <= np.mean((intervals[..., 0] <= TARGET) & (intervals[..., 1] >= TARGET)) <= 0.98


@pytest.mark.parametrize("held_out", [True, False])
def test_without_a_shift_the_test_keeps_its_level_and_auto_stays_near_the_source(held_out):
    pvalues, errors = [], []
    for seed in range(150):
        proba, source, _ = draw(seed, PRIOR)
        auto, em = (
            estimated_prior(proba, source if held_out else Source(source.classes, PRIOR), m) for m in ("auto", "em")
        )
        pvalues.append(auto.shift_pvalue)
        errors.append([np.abs(found.target_prior - PRIOR).sum() for found in (auto, em)])
    assert 0.01 <= np.mean(np.array(pvalues) < 0.05) <= 0.1
    assert np.divide(*np.mean(errors, axis=0)) < 0.6


def test_label_shift_rarely_sets_off_the_warning():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for seed in range(40):
            proba, source, rows = draw(seed)
            estimated_prior(proba, source, features=rows)
    assert len(caught) <= 4


@pytest.mark.parametrize("change", ["new class", "drift"])
def test_a_new_class_or_drift_sets_off_the_warning(change):
    _, source, rows = draw(0)
    rows[:: 5 if change == "new class" else 1] -= 3 if change == "new class" else 1.5
    with pytest.warns(PriorShiftWarning, match="Label shift does not explain"):
        assert estimated_prior(gaussian_posterior(rows, PRIOR), source, features=rows).label_shift_pvalue < 0.01


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("counts", "message"), [([200, 200, 200], "told apart"), ([200, 200, 8], "never predicted")])
def test_unidentified_classes_give_valid_shares_and_a_warning(method, counts, message):
    X, y = gaussian_rows(counts, np.random.default_rng(0))
    X[y == 2] += [0, 2, -2]  # class 2 now has class 1's distribution
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = PriorShiftClassifier(LogisticRegression()).fit(X, y).adapt(X[100:], method=method)
    assert any(message in str(warning.message) for warning in caught)
    assert model.target_prior_.min() >= 0
    assert model.target_prior_.sum() == pytest.approx(1)


@pytest.mark.parametrize("name", ["class_probability_matching", "expectation_maximization"])
def test_identical_columns_are_warned_of(name):
    proba = np.array([[0.8, 0.1, 0.1], [0.2, 0.4, 0.4], [0.1, 0.45, 0.45]])
    with pytest.warns(PriorShiftWarning, match="column 1, 2 .*told apart"):
        estimate = getattr(weights, name)(proba, [1, 1, 1])
    assert estimate.weights[1] == pytest.approx(estimate.weights[2], abs=1e-4)
    assert estimate.weights @ estimate.source_prior == pytest.approx(1)
