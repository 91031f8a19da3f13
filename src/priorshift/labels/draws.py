"""Draws from a group's posterior, and the intervals that they give."""

import numpy as np

from priorshift.adaptation.belief import Bias, draws
from priorshift.adaptation.uncertainty import SIGNIFICANCE, holding
from priorshift.core.arrays import Array, softmax


def drawn_mixes(bias: Bias, chances: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The estimated mix and then the drawn ones, and for each draw a normal number a class."""
    points, drift, noise = draws(chances, bias.mean.shape[1], rng)
    return softmax(np.vstack([chances @ bias.mean, bias.mean[points] + np.sqrt(bias.variance[points]) * drift])), noise


def with_interval(estimate: Array, drawn: Array, rows: int) -> Array:
    """A row for each share: the estimate, and the ends of the draws' interval, rounded outwards to whole rows."""
    low, high = rows * np.quantile(drawn, [SIGNIFICANCE / 2, 1 - SIGNIFICANCE / 2], axis=0)
    return np.column_stack([estimate, holding(np.floor(low + 1e-6) / rows, np.ceil(high - 1e-6) / rows, estimate)])
