"""The peers: a float32 Cholesky factor of the kernel, as the features of scikit-learn's logistic regressions."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, Self
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed, parallel_config
from scipy.linalg import cholesky, solve_triangular
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.linear_model._linear_loss import LinearModelLoss
from sklearn.metrics.pairwise import rbf_kernel
from threadpoolctl import ThreadpoolController

from priorshift.core.arrays import Array

Trace = list[tuple[float, float]]  # seconds and objective


@cache
def scipys_blas() -> ThreadpoolController:
    """L-BFGS wakes SciPy's own BLAS threads, which then slow NumPy's; the peer is much faster without them."""
    pools = ThreadpoolController()
    return pools.select(filepath=[pool["filepath"] for pool in pools.info() if "scipy.libs" in pool["filepath"]])


def _factor(X: Array, gamma: float) -> Array:
    """Features whose inner products are the kernel."""
    for jitter in (1e-5, 1e-4, 1e-3, 1e-2):  # the least that lets float32 factor the kernel
        kernel = rbf_kernel(X.astype(np.float32), gamma=gamma)
        kernel.flat[:: len(X) + 1] += jitter
        with suppress(np.linalg.LinAlgError):
            return cholesky(kernel.T, overwrite_a=True, check_finite=False).T
    raise np.linalg.LinAlgError("The kernel cannot be factored in float32.")


class Peer(ClassifierMixin, BaseEstimator):
    def __init__(self, C: float = 1.0, gamma: float = 1.0, solver: str = "lbfgs", tol: float = 1e-4) -> None:
        self.C = C
        self.gamma = gamma
        self.solver = solver
        self.tol = tol

    def fit(self, X: Array, y: Array) -> Self:
        self.X_ = X.astype(np.float32)
        self.factor_ = _factor(self.X_, self.gamma)
        model = LogisticRegression(C=self.C, fit_intercept=False, solver=self.solver, tol=self.tol, max_iter=5000)
        with scipys_blas().limit(limits=1):
            self.model_ = model.fit(self.factor_, y)
        self.classes_ = model.classes_
        return self

    def predict_proba(self, X: Array) -> Array:
        values = rbf_kernel(self.X_, X.astype(np.float32), gamma=self.gamma)
        return self.model_.predict_proba(solve_triangular(self.factor_, values, lower=True).T)


def _losses(route: Peer, X: Array, y: Array, gamma: float, Cs: list[float], cv: Any) -> Array:
    settings = {"solver": route.solver, "tol": route.tol, "max_iter": 5000, "fit_intercept": False, "refit": False}
    model = LogisticRegressionCV(Cs=Cs, cv=cv, scoring="neg_log_loss", **settings)
    if "use_legacy_attributes" in model.get_params():  # from scikit-learn 1.8
        model.set_params(l1_ratios=(0,), use_legacy_attributes=False)
    scores = model.fit(_factor(X, gamma), y).scores_
    return -(scores[y.max()] if isinstance(scores, dict) else scores).reshape(-1, len(Cs)).mean(axis=0)


def peer_search(route: Peer, X: Array, y: Array, Cs: list[float], gammas: list[float], cv: Any, threads: int) -> Peer:
    """One factor for each gamma, along which ``LogisticRegressionCV`` walks C from warm starts; a worker a core."""
    with parallel_config("loky", inner_max_num_threads=1):  # else each worker inherits all of the job's threads
        losses = np.array(Parallel(threads)(delayed(_losses)(route, X, y, gamma, Cs, cv) for gamma in gammas))
    g, c = np.unravel_index(losses.argmin(), losses.shape)
    return Peer(Cs[c], gammas[g], route.solver, route.tol).fit(X, y)


class _Decided(Exception):
    """The route has reached the goal, or has lost."""


def race(peer: Peer, X: Array, y: Array, goal: float, limit: float) -> Trace:
    """Stop the peer at the first objective at or below ``goal``, which no tolerance could better, or at ``limit``.

    scikit-learn has no public hook for this, so its loss function is watched.
    """
    trace = []
    start = time.perf_counter()

    def watched(name: str, original: Callable[..., Any]) -> Callable[..., Any]:
        def method(*args: Any, **kwargs: Any) -> Any:
            result = original(*args, **kwargs)
            trace.append((time.perf_counter() - start, len(y) * float(result if name == "loss" else result[0])))
            if trace[-1][1] <= goal or trace[-1][0] > limit:
                raise _Decided
            return result

        return method

    methods: Any = {name: watched(name, getattr(LinearModelLoss, name)) for name in ("loss", "loss_gradient")}
    with patch.multiple(LinearModelLoss, **methods), suppress(_Decided):
        peer.set_params(tol=1e-12).fit(X, y)
    return trace
