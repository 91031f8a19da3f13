"""From the weighted models of one group to its correction and shares: step 6, after those of ``learning.py``.

The shares of the unlabelled rows are their mean probabilities at the posterior mean. Their squared error comes from the
delta method, averaged over the models.
"""

from typing import NamedTuple

import numpy as np

from priorshift.adaptation.laplace import Normal, centred, multinomial_curvature
from priorshift.core.arrays import Array, softmax, some_rows

_ROWS, _MODELS = 1000, 12  # that give a share's error, for time alone
_NEGLIGIBLE = 1e-3  # a weight of a model, likewise


class GroupEstimate(NamedTuple):
    """Of one group: the correction, and the ``mean`` and ``variance`` of each share among its unlabelled rows.

    The correction's uncertainty is ``offset_variance`` for each class alone, and a standard normal multiple of each
    of the ``directions``, whose first column moves the scale and whose others move the offsets.
    """

    scale: float
    offset: Array
    offset_variance: Array
    directions: Array
    mean: Array
    variance: Array


def _squared_error(law: Normal, logits: Array, estimate: Array, n_rows: int) -> Array:
    """Under one model, of this estimate of the shares of ``n_rows`` rows that are like these. By the delta method."""
    proba = softmax(law.mean[0] * logits + law.offset)
    diagonal = (proba * (1 - proba)).mean(axis=0)
    curvature = multinomial_curvature(diagonal)
    part = curvature / curvature.sum()

    # The shares' derivative in the offsets is the multinomial's Hessian.
    terms = curvature**2 * law.variance
    by_offsets = diagonal**2 * law.variance + part**2 * (terms.sum() - terms)
    gradient = curvature[:, None] * (law.loading - part @ law.loading)
    gradient[:, 0] += (proba * centred(logits, proba)).mean(axis=0)
    by_slopes = (gradient @ np.linalg.inv(law.precision) * gradient).sum(axis=1)
    return (proba.mean(axis=0) - estimate) ** 2 + by_offsets + by_slopes + diagonal / n_rows


def _upper_scale(law: Normal, weights: Array) -> tuple[float, Array]:
    """The scale a standard deviation above its mean, and the offsets to match.

    The model's own order of the classes then stands until the labels are clear enough to overturn it.
    """
    with_scale = np.linalg.inv(law.precision)[:, 0]
    step = with_scale / np.sqrt(with_scale[:, :1])
    return float(weights @ (law.mean + step)[:, 0]), weights @ (law.offset + np.vecdot(law.loading, step[:, None]))


def _directions(law: Normal, weights: Array) -> Array:
    """Each model's two slopes, and its distance from the mean of all models."""
    slopes = np.linalg.cholesky(np.linalg.inv(law.precision)).swapaxes(1, 2)
    within = np.concatenate([slopes[..., :1], slopes @ law.loading.swapaxes(1, 2)], axis=2)
    means = np.c_[law.mean[:, 0], law.offset]
    both = np.concatenate([within, (means - weights @ means)[:, None]], axis=1)
    weighted = (np.sqrt(weights)[:, None, None] * both)[weights > _NEGLIGIBLE]
    return weighted.reshape(-1, means.shape[1])


def model_average(law: Normal, log_weights: Array, unlabelled: Array) -> GroupEstimate:
    """``unlabelled`` has the logits of the rows whose shares are unknown."""
    weights = softmax(log_weights)
    correction = *_upper_scale(law, weights), weights @ law.variance, _directions(law, weights)
    if not len(unlabelled):
        return GroupEstimate(*correction, *np.zeros((2, unlabelled.shape[1])))
    proba = softmax(weights @ law.mean[:, 0] * unlabelled + weights @ law.offset)

    # No model is exactly right, so the error is taken under the square root of their weights, by a systematic sample.
    order = np.argsort(law.variance.sum(axis=1), kind="stable")
    places = np.searchsorted(softmax(log_weights[order] / 2).cumsum(), (np.arange(_MODELS) + 0.5) / _MODELS)
    models, counts = np.unique(order[places], return_counts=True)
    some = some_rows(len(unlabelled), _ROWS)
    logits = unlabelled[some]
    estimate = proba[some].mean(axis=0)
    errors = [_squared_error(law.take(i), logits, estimate, len(proba)) for i in models]
    return GroupEstimate(*correction, proba.mean(axis=0), np.average(errors, axis=0, weights=counts))
