import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from reference_klr import ascend_dual, descend_primal, dual_value, primal_value
from samples import blobs
from scipy.special import expit
from sklearn.metrics.pairwise import pairwise_kernels

from priorshift import KernelLogisticRegression
from priorshift.core.arrays import cross_entropy
from priorshift.study.summaries.theory import slope
from priorshift.study.theory.families import FAMILIES
from priorshift.weights import reweight

SHARES = np.array([0.15, 0.25, 0.6])


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_primal_dual_and_solver_meet(kernel):
    X, labels = blobs(30, 2, spread=0.7)
    y, lam, K = 2 * labels - 1, 0.8, pairwise_kernels(X, metric=kernel, gamma=0.3, filter_params=True)
    a, alpha = descend_primal(K, y, lam), ascend_dual(K, y, lam)
    model = KernelLogisticRegression(1 / lam, gamma=0.3, kernel=kernel, fit_intercept=False, tol=1e-16).fit(X, labels)
    for coefficients in (a, alpha * y / lam):
        assert_allclose(expit(K @ coefficients), model.predict_proba(X)[:, 1], atol=1e-6)
    assert primal_value(K, y, lam, a) == pytest.approx(dual_value(K, y, lam, alpha), abs=1e-9)
    assert model.objective_ == pytest.approx(dual_value(K, y, lam, alpha), abs=1e-9)
    assert_allclose(model.dual_coef_[:, 0], alpha * y / lam, atol=1e-6)
    if kernel == "linear":
        w = (alpha * y) @ X / lam
        assert_allclose(model.decision_function(np.eye(4)), w, atol=1e-6)


@pytest.mark.parametrize("name", FAMILIES)
def test_families_have_their_stated_smoothness_and_shares(name):
    family, steps = FAMILIES[name], 2.0 ** -np.arange(5, 11)
    jumps = [np.abs(family.posterior(family.grid + h) - family.grid_posterior).mean() for h in steps]
    assert np.polyfit(np.log(steps), np.log(jumps), 1)[0] == pytest.approx(family.alpha, abs=0.08)
    assert family.prior.min() >= 0.1


def test_the_small_value_exponent_is_as_stated():
    family, levels = FAMILIES["small_values_1"], np.array([1e-5, 1e-4, 1e-3])
    below = [np.mean(family.grid_posterior[:, -1] <= t) for t in levels]
    assert np.polyfit(np.log(levels), np.log(below), 1)[0] == pytest.approx(family.beta, abs=0.05)
    assert family.theory_slope == pytest.approx(-0.6)


def test_computed_excess_risk_is_the_difference_of_two_losses():
    family = FAMILIES["smooth_2"]
    X, y = family.sample(100_000, SHARES, np.random.default_rng(0))
    assert_allclose(np.bincount(y) / len(y), SHARES, atol=0.01)
    wrong = family.posterior(X)
    measured = cross_entropy(wrong, y) - cross_entropy(reweight(wrong, SHARES / family.prior), y)
    assert family.divergences(family.grid_posterior, SHARES).mean() == pytest.approx(measured, rel=0.03)


def test_slope_of_a_power_law():
    runs = pd.DataFrame(
        [(r, n, (r + 1) * n**-0.7) for r in range(3) for n in (10, 30, 90)], columns=["repeat", "size", "risk"]
    )
    assert_allclose(slope(runs), -0.7)
