"""Target shares from unlabelled rows: maximum likelihood, and class probability matching (Eq. 4).

Both work on shares ``q = w p`` and on likelihoods ``L = P / p``, whose row i is ``p(x_i | y)`` up to a factor.
With ``U = L / (L q)``, Eq. 4's residual is ``p (1 - mean U)`` and the likelihood's gradient is ``1 - mean U``.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from priorshift._utils.pairing import check_named_alike
from priorshift.core.arrays import Array
from priorshift.weights.correction import Estimate, as_prior, as_proba
from priorshift.weights.identifiability import warn_about, warn_if_unidentified
from priorshift.weights.newton import Hessians, minimise

_EM_STEPS = 30  # cheap steps that bring Newton's method into its fast region
_INFLATED = 0.2  # a share this far above EM's is an artefact of Eq. 4, not evidence
_NEGLIGIBLE = 1e-100  # smaller likelihoods change nothing, and their products would be slow denormals


def _scaled(likelihood: Array) -> Array:
    scaled = likelihood / likelihood.max(axis=1, keepdims=True)
    return np.where(scaled < _NEGLIGIBLE, 0.0, scaled)


def likelihood_value(likelihood: Array, q: Array) -> float:
    """``Σ q - mean log(L q)``, whose minimiser over ``q ≥ 0`` sums to 1 by itself."""
    mixture = likelihood @ q
    return float(q.sum() - np.log(mixture).mean()) if _explains(mixture, q) else np.inf


def _explains(mixture: Array, q: Array) -> bool:
    """At the optimum every row has ``L q ≥ 1/n``. Newton's method is slow to return from far below that."""
    return bool(mixture.min() * len(mixture) > 1e-3 * q.sum())


def likelihood_derivatives(likelihood: Array, q: Array) -> tuple[Array, Hessians]:
    inverse = 1 / (likelihood @ q)

    def hessians(free: Array) -> list[Array]:
        U = likelihood.compress(free, axis=1) * inverse[:, None]
        return [U.T @ U / len(U)]

    return 1 - inverse @ likelihood / len(inverse), hessians


def matching_value(likelihood: Array, prior: Array, q: Array) -> float:
    """Half of Eq. 4's sum of squares, for a ``prior`` of any scale."""
    mixture = likelihood @ q
    if mixture.min() < _NEGLIGIBLE**0.5:
        return np.inf
    return float(np.square(prior * (1 - (1 / mixture) @ likelihood / len(mixture))).sum() / 2)


def matching_derivatives(likelihood: Array, prior: Array, q: Array) -> tuple[Array, Hessians]:
    """The gradient; the Hessian, and Gauss-Newton's Hessian for where the problem is not convex."""
    inverse = 1 / (likelihood @ q)
    n = len(likelihood)
    residual = prior * (1 - inverse @ likelihood / n)
    row_gradient = inverse * (likelihood @ (prior * residual))

    def hessians(free: Array) -> list[Array]:
        used = likelihood.compress(free, axis=1)
        twice_divided = used * np.square(inverse)[:, None]
        jacobian = prior[:, None] * (likelihood.T @ twice_divided) / n
        gauss_newton = jacobian.T @ jacobian
        return [gauss_newton - (twice_divided.T * row_gradient) @ used * (2 / n), gauss_newton]

    return (row_gradient * inverse) @ likelihood / n, hessians


def _em_steps(likelihood: Array, extra: Array) -> Array:
    q = np.full(len(extra), 1 / len(extra))
    for _ in range(_EM_STEPS):
        q = (q * ((1 / (likelihood @ q)) @ likelihood) / len(likelihood) + extra) / (1 + extra.sum())
    return q


def maximise_likelihood(likelihood: Array, prior: Array) -> Estimate:
    """The mixture of the columns of ``likelihood`` under which its rows are likeliest."""
    likelihood = _scaled(likelihood)
    value = partial(likelihood_value, likelihood)
    derivatives = partial(likelihood_derivatives, likelihood)
    q, converged, n_iter = minimise(value, derivatives, _em_steps(likelihood, np.zeros(len(prior))))
    residual = (2 * matching_value(likelihood, prior, q)) ** 0.5
    return Estimate(prior, q / q.sum(), converged, _EM_STEPS + n_iter, residual)


def maximise_posterior(likelihood: Array, prior: Array, pseudo_counts: Array) -> Estimate:
    """As ``maximise_likelihood``, with ``pseudo_counts[k] > 0`` further rows that are known to be of class k.

    That is a Dirichlet prior. It matters for few rows, and for classes that the rows hardly tell apart.
    """
    likelihood = _scaled(likelihood)
    extra = pseudo_counts / len(likelihood)

    def value(q: Array) -> float:
        return likelihood_value(likelihood, q) + extra.sum() * q.sum() - extra @ np.log(q) if q.min() > 0 else np.inf

    def derivatives(q: Array) -> tuple[Array, Hessians]:
        gradient, hessians = likelihood_derivatives(likelihood, q)
        return gradient + extra.sum() - extra / q, lambda free: [hessians(free)[0] + np.diag((extra / q**2)[free])]

    q, converged, n_iter = minimise(value, derivatives, _em_steps(likelihood, extra))
    return Estimate(prior, q / q.sum(), converged, _EM_STEPS + n_iter)


def match_probabilities(likelihood: Array, prior: Array) -> Estimate:
    """Eq. 4's minimum nearest to the likeliest mixture."""
    start = maximise_likelihood(likelihood, prior)
    unit = prior / np.linalg.norm(prior)
    likelihood = _scaled(likelihood)
    value = partial(matching_value, likelihood, unit)
    derivatives = partial(matching_derivatives, likelihood, unit)
    q, converged, n_iter = minimise(value, derivatives, start.target_prior)
    if len(inflated := np.flatnonzero(q / q.sum() - start.target_prior > _INFLATED)):
        cause = "as can happen when no row resembles a class"
        warn_about(inflated, f"Eq. 4's minimum is far above the likeliest share, {cause}. Prefer EM.")
    residual = (2 * matching_value(likelihood, prior, q)) ** 0.5
    return Estimate(prior, q / q.sum(), converged, start.n_iter + n_iter, residual)


def _likelihoods(target_proba: ArrayLike, source_prior: ArrayLike) -> tuple[Array, Array]:
    check_named_alike("target_proba", target_proba, source_prior=source_prior)
    prior = as_prior(source_prior)
    proba = as_proba(target_proba, "target_proba", len(prior))
    warn_if_unidentified(proba)
    return proba / prior, prior


def expectation_maximization(target_proba: ArrayLike, source_prior: ArrayLike) -> Estimate:
    """The maximum-likelihood shares: EM's fixed point, finished by Newton's method.

    ``residual`` is the norm of Eq. 4's residual there.
    """
    return maximise_likelihood(*_likelihoods(target_proba, source_prior))


def class_probability_matching(target_proba: ArrayLike, source_prior: ArrayLike) -> Estimate:
    """Eq. 4: minimise ``‖p - mean(P / (P w))‖²`` over ``w ≥ 0``, then rescale to ``Σ w p = 1``.

    The problem is not convex, and is flat for a class that no row resembles, so it starts from EM's answer.
    Where all of EM's weights are positive, that is already the root. ``residual`` is the norm at the minimum.
    """
    return match_probabilities(*_likelihoods(target_proba, source_prior))
