import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import exact_sample, gaussian_posterior, gaussian_rows
from scipy.optimize import approx_fprime, least_squares

from priorshift import weights
from priorshift.weights import matching, newton

PRIOR = np.array([0.6, 0.3, 0.1])
UNLABELLED = [weights.class_probability_matching, weights.expectation_maximization]


def plain_em(proba, prior, steps=5000):
    w = np.ones(len(prior))
    for _ in range(steps):
        w = (proba * w / (proba @ w)[:, None]).mean(axis=0) / prior
    return w


def test_long_tailed_inverts_the_prior():
    assert_allclose(weights.long_tailed([60, 30, 10]).weights, 1 / (3 * PRIOR))


@pytest.mark.parametrize("estimator", UNLABELLED)
@pytest.mark.parametrize("mix", [[1, 2, 7], [5, 0, 5]])
def test_exact_posteriors_give_the_true_weights(estimator, mix):
    estimate = estimator(exact_sample(PRIOR, mix)[0], PRIOR)
    assert_allclose(estimate.weights, np.array(mix) / 10 / PRIOR, atol=1e-6)
    assert estimate.converged
    assert estimate.residual < 1e-7


@pytest.mark.parametrize("mix", [[1, 1, 1], [1, 2, 7]])
def test_stationary_recovers_the_source_prior_from_any_mix(mix):
    estimate = weights.stationary(*exact_sample(PRIOR, mix))
    assert_allclose(estimate.source_prior, PRIOR)
    assert_allclose(estimate.weights, 1 / (3 * PRIOR))


@pytest.mark.filterwarnings("error")
def test_stationary_gives_classes_that_look_alike_the_ratio_that_the_model_has():
    prior = weights.stationary([[0.7, 0.1, 0.2], [0.1, 0.3, 0.6], [0.1, 0.3, 0.6]], [0, 1, 2]).source_prior
    assert prior == pytest.approx([0.25, 0.25, 0.5])


def test_stationary_keeps_its_digits_near_the_identity():
    estimate = weights.stationary([[1, 1e-18], [3e-18, 1]], [0, 1])
    assert_allclose(estimate.source_prior, [0.75, 0.25], rtol=1e-14)


@pytest.mark.parametrize("proba", [np.eye(3), [[1, 0, 0], [0.5, 0.5, 0], [0.2, 0.3, 0.5]]])
def test_a_reducible_chain_is_called_so(proba):
    with pytest.warns(weights.PriorShiftWarning, match="reducible"):
        estimate = weights.stationary(proba, [0, 1, 2])
    assert not estimate.converged
    assert_allclose(estimate.weights, 1)


@given(st.integers(0, 10**6), st.integers(2, 6))
def test_matching_is_em_where_all_weights_are_positive(seed, classes):
    rng = np.random.default_rng(seed)
    prior = rng.dirichlet(np.full(classes, 3))
    proba = gaussian_posterior(gaussian_rows(rng.integers(30, 90, classes), rng)[0], prior)
    expected = plain_em(proba, prior, 500)
    for estimator in UNLABELLED:
        assert_allclose(estimator(proba, prior).weights, expected, rtol=1e-6)


def test_with_absent_classes_each_solves_its_own_problem():
    prior = np.full(4, 0.25)
    proba = gaussian_posterior(gaussian_rows([80, 40, 0, 0], np.random.default_rng(1), 3)[0], prior, 3)
    em, cpm = weights.expectation_maximization(proba, prior), weights.class_probability_matching(proba, prior)
    assert_allclose(em.weights, plain_em(proba, prior), atol=1e-7)
    peer = least_squares(
        lambda w: prior - (proba / (proba @ w)[:, None]).mean(axis=0), em.weights, bounds=(0, np.inf), ftol=1e-14
    )
    assert_allclose(cpm.weights, peer.x / (peer.x @ prior), atol=1e-4)
    assert cpm.converged
    assert 0.01 < cpm.residual < em.residual
    assert cpm.residual == pytest.approx(np.linalg.norm(peer.fun))


def test_matching_warns_where_its_minimum_runs_away_from_the_likelihood():
    proba = np.array([[0.1, 1, 1e-5]] + [[0.1, 1, 1e-4]] * 10 + [[1, 1, 1e-5]] * 10)
    with pytest.warns(weights.PriorShiftWarning, match="Prefer EM"):
        estimate = weights.class_probability_matching(proba / proba.sum(axis=1, keepdims=True), [1, 1, 1])
    assert estimate.target_prior[2] > 0.2


@pytest.mark.parametrize("problem", ["likelihood", "matching"])
def test_derivatives_match_finite_differences(problem):
    rng = np.random.default_rng(0)
    fixed = (rng.random((20, 3)),) if problem == "likelihood" else (rng.random((20, 3)), PRIOR)
    value, derivatives = (partial(getattr(matching, f"{problem}_{part}"), *fixed) for part in ("value", "derivatives"))
    q = np.array([0.2, 0.5, 0.9])
    gradient, hessians = derivatives(q)
    assert_allclose(gradient, approx_fprime(q, value), atol=1e-6)
    assert_allclose(hessians(np.ones(len(q), bool))[0], approx_fprime(q, lambda q: derivatives(q)[0]), atol=1e-6)


@pytest.mark.parametrize("estimator", UNLABELLED)
def test_one_hot_posteriors_are_counted(estimator):
    proba = np.eye(3, dtype=np.float32)[[0] * 3 + [1] * 7]
    with pytest.warns(weights.PriorShiftWarning, match="never predicted"):
        estimate = estimator(proba, PRIOR)
    assert_allclose(estimate.target_prior, [0.3, 0.7, 0], atol=1e-12)
    assert estimate.converged


def test_an_unfinished_estimate_warns(monkeypatch):
    monkeypatch.setattr(newton, "MAX_ITER", 1)
    with pytest.warns(weights.PriorShiftWarning, match="did not converge"):
        assert not weights.expectation_maximization(exact_sample(PRIOR, [1, 0, 9])[0], PRIOR).converged


def test_reweighting_gives_the_target_posterior():
    X, target = np.random.default_rng(0).normal(size=(9, 3)), np.array([0.1, 0.2, 0.7])
    assert_allclose(weights.reweight(gaussian_posterior(X, PRIOR), target / PRIOR), gaussian_posterior(X, target))
    assert_allclose(weights.reweight([[1, 0], [0.5, 0.5]], [0, 2]), [[1, 0], [0, 1]])


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (weights.long_tailed, ([0.5, 0.5, 0],), "class 2"),
        (weights.long_tailed, (0.5,), "shape"),
        (weights.expectation_maximization, ([[0.5, 0.5], [2, -1]], [1, 1]), "Row 1"),
        (weights.expectation_maximization, ([[np.nan, 0.5]], [1, 1]), "Row 0"),
        (weights.class_probability_matching, ([[0.5, 0.5]], PRIOR), "2 columns for 3"),
        (weights.class_probability_matching, ([0.5, 0.5], [1, 1]), "shape"),
        (weights.stationary, (np.eye(2), [0, 0]), "no row of class 1"),
        (weights.stationary, (np.eye(2), ["a", "b"]), "column index"),
        (weights.reweight, (np.eye(2), [0, 0]), "positive"),
    ],
)
def test_wrong_input_is_explained(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(*arguments)


def test_weights_import_no_heavy_package():
    code = "import sys; from priorshift import weights; print(sorted({'sklearn', 'pandas'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
