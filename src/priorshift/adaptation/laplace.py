"""Laplace's approximation for a multinomial logistic regression with a random offset for each group.

Row i of group g has the logits ``a z_i + offset_g``, where ``offset_g = s d_g + level + own_g`` and
``own_g ~ N(0, v I)``. The slopes ``(a, s)`` and the level have a normal prior. ``learning.py`` has the priors.
A group's Hessian in its offsets is taken to be a multinomial's, ``diag(h) - h hᵀ / Σ h``, so the cost is linear in K.

Many priors are fitted at once. Axes are, in this order, n rows or G groups, H hypotheses, K classes and the 2 slopes.
"""

from collections.abc import Iterable
from math import prod
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from priorshift.core.arrays import Array

_MOST_STEPS, _MOST_HALVINGS = 100, 30
_TOLERANCE = 0.01  # a step that gains less log posterior than this is the last
_MOST_CELLS = 300_000  # of the probabilities that are worked on at once
_TINY = 1e-12


class Normal(NamedTuple):
    """A joint law: ``slopes ~ N(mean, precision⁻¹)``, and given those an independent normal offset for each class.

    The offsets' mean is ``offset + loading @ (slopes - mean)``. So no K × K matrix is needed.
    """

    mean: Array  # (H, 2)
    precision: Array  # (H, 2, 2)
    offset: Array  # (H, K)
    loading: Array  # (H, K, 2)
    variance: Array  # (H, K)

    def take(self, index: Array | slice) -> Self:
        return type(self)(*(part[index] for part in self))

    @classmethod
    def joined(cls, laws: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*laws, strict=True)))


class Data(NamedTuple):
    """The labelled rows, and for each group the covariate ``d`` of its offset."""

    logits: Array  # (n, K)
    labels: Array  # (n,)
    groups: Array  # (n,)
    covariates: Array  # (G, H, K)


class Posterior(NamedTuple):
    """``shared`` is the law of the slopes and the level, and ``groups`` that of the slopes and each group's offset.

    ``evidence`` is the labels' log marginal likelihood, and ``group_evidence`` each group's at the shared mode.
    """

    shared: Normal
    groups: list[Normal]
    evidence: Array  # (H,)
    group_evidence: Array  # (G, H)


class _Point(NamedTuple):
    """The parameters, as departures from the prior's mean. Those of the level are given the slopes."""

    slopes: Array  # (H, 2)
    level: Array  # (H, K)
    own: Array  # (G, H, K)


def multinomial_curvature(diagonal: Array) -> Array:
    """The h for which ``diag(h) - h hᵀ / Σ h`` has about this diagonal. With two classes it is exact."""
    part = diagonal / (diagonal.sum(axis=-1, keepdims=True) + _TINY)
    return diagonal / (1 - part.clip(max=0.5)) + _TINY


def centred(values: Array, weights: Array) -> Array:
    """Less their weighted mean over the classes."""
    return values - np.vecdot(weights, values)[..., None]


def _occam_factor(curvature: Array, variance: Array) -> Array:
    """``-½ log det(I + diag(variance) (diag(h) - h hᵀ / Σ h))``, by the matrix determinant lemma."""
    shrinkage = 1 / (1 + curvature * variance)
    return (np.log(shrinkage).sum(axis=-1) - np.log(np.vecdot(shrinkage, curvature) / curvature.sum(axis=-1))) / 2


def _dot(loading: Array, slopes: Array) -> Array:
    return (loading @ slopes[..., None])[..., 0]


class _Model:
    def __init__(self, prior: Normal, own_variance: Array, data: Data) -> None:
        self.prior = prior
        self.own_variance = own_variance[:, None]
        self.data = data
        n, n_groups = len(data.labels), len(data.covariates)
        self.membership = csr_array((np.ones(n), (data.groups, np.arange(n))), shape=(n_groups, n))
        self.true = np.arange(n), slice(None), data.labels
        self.counts = self.group_sums(data.labels[:, None, None] == np.arange(data.logits.shape[1]))

    def group_sums(self, values: Array) -> Array:
        shape = values.shape[1:]
        return (self.membership @ values.reshape(-1, prod(shape))).reshape(-1, *shape)

    def level(self, point: _Point) -> Array:
        return self.prior.offset + _dot(self.prior.loading, point.slopes) + point.level

    def offsets(self, point: _Point) -> Array:
        return (self.prior.mean + point.slopes)[:, 1:] * self.data.covariates + self.level(point) + point.own

    def evaluate(self, point: _Point) -> tuple[Array, Array, Array]:
        """The rows' probabilities, each group's part of the log posterior, and all of it."""
        scale = (self.prior.mean + point.slopes)[:, :1]
        logits = self.offsets(point)[self.data.groups]
        logits += scale * self.data.logits[:, None]
        logits -= logits.max(axis=2, keepdims=True)
        true_logits = logits[self.true]
        # Single precision is several times as fast, as long as nothing underflows.
        proba = np.exp(logits.clip(-80, out=logits), out=logits, dtype=np.float32)
        totals = proba.sum(axis=2)
        proba /= totals[..., None]
        of_groups = self.group_sums(true_logits - np.log(totals))
        of_groups -= (point.own**2 / self.own_variance).sum(axis=2) / 2
        penalty = (point.level**2 / self.prior.variance).sum(axis=1)
        penalty += (point.slopes * _dot(self.prior.precision, point.slopes)).sum(axis=1)
        return proba, of_groups, of_groups.sum(axis=0) - penalty / 2


class _Quadratic:
    """The log posterior to second order around a point. That is a linear mixed model, which has a closed form."""

    def __init__(self, model: _Model, point: _Point, proba: Array) -> None:
        prior = model.prior
        data = model.data
        self.model = model
        expected = model.group_sums(proba)
        self.curvature = multinomial_curvature((expected - model.group_sums(proba**2)).clip(0))

        # The labels measure ``offset + a × typical logit`` for each group and class, and apart from that the scale a.
        self.typical = model.group_sums(proba * centred(data.logits[:, None], proba)) / self.curvature
        rest = centred(data.logits[:, None] - self.typical[data.groups], proba)
        scale_gradient = rest[model.true].sum(axis=0)
        scale_curvature = np.vecdot(proba * rest, rest).sum(axis=0)

        # With each group's own offset integrated out, this is a weighted regression on the slopes and the level.
        design = prior.loading + np.stack([self.typical, data.covariates], axis=-1)
        self.shrinkage = 1 / (1 + self.curvature * model.own_variance)
        weights = self.curvature * self.shrinkage
        fitted = _dot(design, point.slopes) + point.level + point.own
        weighted_response = weights * fitted + self.shrinkage * (model.counts - expected)

        # Given the slopes, each class's level is normal. Integrating it out leaves a 2 × 2 system for the slopes.
        self.level_variance = 1 / (1 / prior.variance + weights.sum(axis=0))
        weighted_design = weights[..., None] * design
        self.level_loading = -self.level_variance[..., None] * weighted_design.sum(axis=0)
        self.net_design = design + self.level_loading
        self.precision = prior.precision + (weighted_design.swapaxes(2, 3) @ self.net_design).sum(axis=0)
        self.precision[:, 0, 0] += scale_curvature
        information = (weighted_response[..., None] * self.net_design).sum(axis=(0, 2))
        information[:, 0] += scale_curvature * point.slopes[:, 0] + scale_gradient

        slopes = np.linalg.solve(self.precision, information[..., None])[..., 0]
        level = self.level_variance * weighted_response.sum(axis=0) + _dot(self.level_loading, slopes)
        own = model.own_variance * (weighted_response - weights * (_dot(design, slopes) + level))

        # A constant that is added to all classes changes no probability, so the prior alone sets it.
        level -= (level / prior.variance).sum(axis=1, keepdims=True) / (1 / prior.variance).sum(axis=1, keepdims=True)
        self.mode = _Point(slopes, level, own - own.mean(axis=2, keepdims=True))

    def posterior(self, point: _Point, of_groups: Array, value: Array) -> Posterior:
        """At the mode, where the log posterior has this value, and these parts."""
        model = self.model
        prior = model.prior
        shrinkage = self.shrinkage
        slopes = prior.mean + point.slopes, self.precision
        shared = Normal(*slopes, model.level(point), prior.loading + self.level_loading, self.level_variance)

        loading = shrinkage[..., None] * self.net_design
        loading[..., 0] -= self.typical
        variance = shrinkage**2 * self.level_variance + shrinkage * model.own_variance
        groups = [Normal(*slopes, *part) for part in zip(model.offsets(point), loading, variance, strict=True)]

        for_own = _occam_factor(self.curvature, model.own_variance)
        for_level = _occam_factor((self.curvature * shrinkage).sum(axis=0), prior.variance)
        for_slopes = np.log(np.linalg.det(prior.precision) / np.linalg.det(self.precision)) / 2
        return Posterior(shared, groups, value + for_own.sum(axis=0) + for_level + for_slopes, of_groups + for_own)


def _fit(model: _Model) -> Posterior:
    """Newton's method. A hypothesis whose step lowers its log posterior takes half of it."""
    point = _Point(*map(np.zeros_like, (model.prior.mean, model.prior.offset, model.data.covariates)))
    proba, of_groups, value = model.evaluate(point)
    for _ in range(_MOST_STEPS):
        quadratic = _Quadratic(model, point, proba)
        start = point
        before = value
        step = np.ones((len(value), 1))
        for _ in range(_MOST_HALVINGS):
            point = _Point(*(old + step * (new - old) for old, new in zip(start, quadratic.mode, strict=True)))
            proba, of_groups, value = model.evaluate(point)
            worse = value < before - _TOLERANCE
            if not worse.any():
                break
            step[worse] /= 2
        if (value < before + _TOLERANCE).all():
            break
    return quadratic.posterior(point, of_groups, value)


def fit(prior: Normal, own_variance: Array, data: Data) -> Posterior:
    """The posterior under each hypothesis, which is a prior and a variance v."""
    size = max(_MOST_CELLS // (data.logits.size + data.covariates[:, 0].size), 1)
    parts = [slice(start, start + size) for start in range(0, len(own_variance), size)]
    found = [
        _fit(_Model(prior.take(part), own_variance[part], data._replace(covariates=data.covariates[:, part])))
        for part in parts
    ]
    shared, groups, evidence, group_evidence = zip(*found, strict=True)
    groups_laws = [Normal.joined(laws) for laws in zip(*groups, strict=True)]
    return Posterior(Normal.joined(shared), groups_laws, np.hstack(evidence), np.hstack(group_evidence))
