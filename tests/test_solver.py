"""The fit against independent answers."""

import warnings
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from scipy.special import log_softmax, xlogy
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import pairwise_kernels, rbf_kernel
from threadpoolctl import threadpool_limits

from priorshift import KernelLogisticRegression as KLR
from priorshift._utils import memory
from priorshift.klr import fit, preconditioner, products
from priorshift.klr.dual import DualSolver
from priorshift.klr.objective import Objective, dot
from priorshift.klr.spaces import KernelBasis

EXACT = {"fit_intercept": False, "tol": 1e-15, "truncation": 0}


def logistic(C):
    return LogisticRegression(C=C, fit_intercept=False, solver="newton-cg", tol=1e-12, max_iter=1000)


def primal_and_gap(model, K, y):
    """The objective, and its distance to the entropy dual, straight from their definitions."""
    A = model.dual_coef_
    scores = K @ A
    log_p = log_softmax(np.column_stack([0 * scores, scores]) if A.shape[1] == 1 else scores, axis=1)
    primal = -log_p[np.arange(len(y)), y].sum() + np.sum(A * scores) / (2 * model.C)
    P = np.exp(log_p)
    E = (np.eye(P.shape[1])[y] - P)[:, -A.shape[1] :]
    dual = -xlogy(P, P).sum() - model.C * np.sum(E * (K @ E)) / 2
    return primal, (primal - dual) / primal


@pytest.mark.parametrize("classes", [2, 5])
def test_linear_kernel_is_logistic_regression(classes):
    X, y = blobs(classes=classes)
    ours = KLR(C=3, kernel="linear", **EXACT).fit(X, y)
    assert_allclose(ours.predict_proba(X + 0.3), logistic(3).fit(X, y).predict_proba(X + 0.3), atol=1e-6)
    assert ours.dual_coef_.shape == (150, 1 if classes == 2 else 5)


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("kernel", ["rbf", "laplacian"])
@pytest.mark.parametrize("classes", [2, 4])
def test_kernel_fit_is_logistic_regression_on_a_cholesky_factor(classes, kernel, intercept):
    X, y = blobs(classes=classes)
    K = pairwise_kernels(X, metric=kernel, gamma=0.4) + intercept
    factor = np.linalg.cholesky(K)
    ours = KLR(C=20, gamma=0.4, kernel=kernel, **EXACT | {"fit_intercept": intercept}).fit(X, y)
    assert_allclose(ours.predict_proba(X), logistic(20).fit(factor, y).predict_proba(factor), atol=1e-6)
    assert_allclose(ours.decision_function(X), np.squeeze(K @ ours.dual_coef_), atol=1e-9)


@pytest.mark.parametrize(("n", "classes", "C"), [(300, 2, 50), (1300, 7, 300), (600, 120, 100)])
def test_reported_gap_is_true_in_float64(n, classes, C):
    X, y = blobs(n, classes)
    model = KLR(C=C, gamma=0.1).fit(X, y)
    primal, gap = primal_and_gap(model, rbf_kernel(X, gamma=0.1) + 1, y)
    assert model.objective_ == pytest.approx(primal, rel=1e-10)
    assert model.duality_gap_ == pytest.approx(gap, rel=1e-6)
    assert gap <= model.tol


def test_float64_finishes_what_float32_cannot(monkeypatch):
    monkeypatch.setattr(fit, "float32_limit", lambda *_: 1e30)
    X, y = blobs()
    model = KLR(C=1e4, gamma=0.01, tol=1e-8).fit(X, y)
    assert primal_and_gap(model, rbf_kernel(X, gamma=0.01) + 1, y)[1] <= 1e-8


@pytest.mark.parametrize(("spread", "dtype"), [(4, np.float32), (0.3, np.float64)])
def test_a_large_C_needs_float64_only_where_the_coefficients_are_large(spread, dtype):
    X, y = blobs(600, 20, features=12, spread=spread)
    found = fit.fit(KernelBasis(X), y, 1e6, 0.002, 1e-3, 1000)
    model = SimpleNamespace(dual_coef_=found.dual_coef.astype(float), C=1e6)
    assert found.dual_coef.dtype == dtype
    assert primal_and_gap(model, rbf_kernel(X, gamma=0.002) + 1, y)[1] <= 1e-3


def test_with_every_row_sampled_the_step_is_newtons(monkeypatch):
    monkeypatch.setattr(preconditioner, "COUPLING_STEPS", 60)
    monkeypatch.setattr(preconditioner, "FLOOR", 0)
    monkeypatch.setattr(preconditioner, "threshold", lambda *_: 1e-12)
    (X, y), C = blobs(20), 5.0
    K, objective, A = rbf_kernel(X), Objective(y, 3), np.random.default_rng(0).normal(size=(1, 3, 20))
    A -= A.mean(axis=1, keepdims=True)
    solver = DualSolver(K, objective, (A, A @ K), C)
    P, residual = solver.point.proba[0], solver._residual()
    solver._precondition.update(P * (1 - P), solver.point.proba, C, 20)
    (D,), (F,) = solver._newton(residual)
    assert_allclose(D / C + P * (F - (P * F).sum(axis=0)), residual.coef[0], atol=1e-7)


def test_derivatives_match_finite_differences():
    rng, h = np.random.default_rng(0), 1e-4
    objective = Objective(blobs(30)[1], 3, rng.random((2, 30)) < 0.8)
    scores, step = rng.normal(size=(2, *objective.shape))
    low, middle, high = (objective.at(scores, scores + t * step, 0) for t in (-h, 0, h))
    assert -dot(middle.errors, step) == pytest.approx((high.loss - low.loss) / (2 * h), rel=1e-6)
    assert objective.curvature(middle, step) == pytest.approx((high.loss - 2 * middle.loss + low.loss) / h**2, rel=1e-5)


@pytest.mark.parametrize("small_products", [False, True])
@pytest.mark.parametrize("classes", [2, 5, 30, 50])
def test_each_form_of_a_product_gives_the_plain_one(monkeypatch, small_products, classes):
    monkeypatch.setattr(products, "has_small_products", lambda: small_products)
    rng = np.random.default_rng(0)
    matrix, functions = rng.normal(size=(531, 5000)), rng.normal(size=(1, classes, 5000))
    functions -= functions.mean(axis=1, keepdims=True)
    assert_allclose(products.times_transposed(functions, matrix), functions @ matrix.T, atol=1e-9)


def test_many_classes_at_a_large_C_finish_in_float32():
    X, y = blobs(2400, 300, features=30, spread=1)
    assert fit.fit(KernelBasis(X, bias=0), y, 333, 0.004, 1e-3, 1000).dual_coef.dtype == np.float32


def test_with_landmarks_the_iterations_do_not_grow_with_the_rows():
    X, y = blobs(40_000, 5, features=10, spread=0.7)
    few, many = (KLR(C=30, n_components=150).fit(X[:n], y[:n]).n_iter_ for n in (4000, 40_000))
    assert many <= few + 5 <= 35


def test_with_landmarks_many_classes_need_few_iterations():
    assert KLR(C=30, n_components=300).fit(*blobs(4000, 100, features=20)).n_iter_ < 20


@pytest.mark.parametrize("gamma", [0.003, 0.3])
def test_the_gap_of_a_fit_on_landmarks_is_true_in_float64(gamma):
    X, y = blobs(3000, 4, features=3)
    model = KLR(C=100, gamma=gamma, n_components=200).fit(X, y)
    K, among = rbf_kernel(X, model.X_fit_, gamma=gamma) + 1, rbf_kernel(model.X_fit_, gamma=gamma) + 1
    errors = np.eye(4)[y] - np.exp(log_softmax(K @ model.dual_coef_, axis=1))
    gradient = np.linalg.solve(np.linalg.cholesky(among), K.T @ errors - among @ model.dual_coef_ / 100)
    assert model.duality_gap_ == pytest.approx(100 * np.sum(gradient**2) / 2 / model.objective_, rel=1e-2)
    assert model.converged_


def test_offsets_and_small_integer_types_change_nothing():
    X, y = blobs()
    X = np.round(12 * X + 128).clip(0, 255)
    expected = KLR(C=10, tol=1e-12).fit(X, y).predict_proba(X)
    for same in (X.astype(np.uint8), X + 1.7e9):
        assert_allclose(KLR(C=10, tol=1e-12).fit(same, y).predict_proba(same), expected, atol=1e-6)


def test_far_apart_groups_keep_their_small_distances():
    X, y = blobs(80)
    far = np.vstack([X, X + 1e9])
    settings = EXACT | {"C": 10, "gamma": 0.3}
    together = KLR(**settings).fit(far, np.tile(y, 2)).predict_proba(X + 1e9)
    assert_allclose(together, KLR(**settings).fit(X, y).predict_proba(X), atol=1e-5)


def test_duplicate_rows_act_as_a_larger_C():
    X, y = blobs(60)
    tripled = KLR(C=5, **EXACT).fit(np.tile(X, (3, 1)), np.tile(y, 3))
    assert_allclose(tripled.predict_proba(X), KLR(C=15, **EXACT).fit(X, y).predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
@pytest.mark.parametrize("landmarks", [None, 40])
@pytest.mark.parametrize(
    ("C", "gamma", "offset"), [(1e3, 1e-9, 0), (1e12, 0.1, 0), (1e9, 1e-6, 0), (1e-9, 1, 0), (1, 1e9, 0), (1, 1, 1.7e9)]
)
def test_hard_problems_are_right_or_warn(C, gamma, offset, landmarks, kernel):
    X, y = blobs(90)
    X, y = np.vstack([X, X[:20]]) + offset, np.r_[y, (y[:20] + 1) % 3]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        model = KLR(C=C, gamma=gamma, kernel=kernel, n_components=landmarks, max_iter=100).fit(X, y)
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)
    assert model.converged_ == (not caught) == (model.duality_gap_ <= model.tol)
    assert model.objective_ <= len(y) * np.log(3) * (1 + 1e-6) or caught


def test_constant_features_give_the_class_shares():
    y = np.repeat([0, 1, 2], [60, 30, 10])
    proba = KLR(C=1e4, tol=1e-9).fit(np.ones((100, 2)), y).predict_proba([[1, 1]])
    assert_allclose(proba, [[0.6, 0.3, 0.1]], atol=1e-4)


def test_an_unfinished_fit_warns_and_says_so():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert not KLR(C=1000, max_iter=2).fit(*blobs()).converged_


def test_truncation_keeps_sums_and_order():
    X, y = blobs(spread=6)
    plain, cut = (KLR(C=1e4, truncation=t).fit(X, y).predict_proba(X) for t in (0, 0.05))
    assert plain.min() < 1e-4 < 0.05 <= cut.min()
    assert_allclose(cut.sum(axis=1), 1)
    assert_array_equal(cut.argmax(axis=1), plain.argmax(axis=1))


def test_threads_change_no_bit():
    X, y = blobs(2200, 12)
    results = []
    for count in (1, 2):
        with threadpool_limits(count):
            results.append([KLR(C=30, n_components=m).fit(X, y).predict_proba(X) for m in (None, 1000)])
    assert_array_equal(*results)


@pytest.mark.parametrize("classes", [2, 4])
def test_landmarks_are_logistic_regression_on_their_features(classes):
    X, y = blobs(300, classes)
    model = KLR(C=10, gamma=0.2, n_components=25, **EXACT).fit(X, y)
    root = np.linalg.cholesky(rbf_kernel(model.X_fit_, gamma=0.2))
    features = np.linalg.solve(root, rbf_kernel(model.X_fit_, X, gamma=0.2)).T
    assert len(model.dual_coef_) == 25
    assert_allclose(model.predict_proba(X), logistic(10).fit(features, y).predict_proba(features), atol=1e-6)


def test_a_problem_too_large_is_refused_with_the_remedy(monkeypatch):
    assert memory.available_bytes() > 0
    monkeypatch.setattr(memory, "available_bytes", lambda: 10**9)
    with pytest.raises(MemoryError, match="n_components"):
        KLR().fit(*blobs(30_000))


@pytest.mark.parametrize(
    "wrong",
    [{"C": 0}, {"gamma": "auto"}, {"kernel": "poly"}, {"tol": np.nan}, {"truncation": 0.5}, {"n_components": 2.5}],
    ids=str,
)
def test_wrong_parameters_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        KLR(**wrong).fit(*blobs())
