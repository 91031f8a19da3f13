"""The objective ``Σ_i CE(softmax(F_i), y_i) + ⟨A, F⟩ / (2C)`` with ``F = A K``, and its derivatives.

Arrays are (folds, classes, rows). Folds are independent fits that differ in which rows count; solving them as
one problem shares every pass over K, and F then holds each fold's scores for its held-out rows as well.
"""

from dataclasses import dataclass

import numpy as np

from priorshift.core.arrays import Array

_LOWEST_LOGIT = -40.0  # keeps float32 probabilities and their products out of the slow denormal range


def dot(a: Array, b: Array) -> float:
    """The sum of ``a * b``, with the rows' sums added in float64."""
    return float(np.vecdot(a, b).sum(dtype=np.float64))


@dataclass(frozen=True)
class Point:
    """Coefficients A, scores F, probabilities P (times the rows' weights) and the summed cross-entropy.

    ``missed`` is the sum of P over a row's wrong classes, which in float32 is far more exact than ``1 - P``.
    """

    coef: Array
    scores: Array
    proba: Array
    missed: Array
    loss: float


class Objective:
    """Integer ``labels``, and a (folds, rows) array of each row's weight in each fold: 0 where it is held out."""

    def __init__(self, labels: Array, n_classes: int, train: Array | None = None) -> None:
        self.labels = labels
        self.train = np.ones((1, len(labels)), bool) if train is None else train
        self.weighted = self.train.dtype != bool
        self.inverse = 1 / np.where(self.train, self.train, 1).astype(np.float32)[:, None] if self.weighted else 1
        self.shape = (len(self.train), n_classes, len(labels))
        self.true = (slice(None), labels, np.arange(len(labels)))

    def at(self, coef: Array, scores: Array) -> Point:
        proba = scores - scores.max(axis=1, keepdims=True)
        margin = proba[self.true]
        np.exp(np.maximum(proba, _LOWEST_LOGIT, out=proba), out=proba)
        right, proba[self.true] = proba[self.true], 0
        wrong, proba[self.true] = proba.sum(axis=1), right
        total = wrong.astype(np.float64) + right
        scale = (self.train / total).astype(proba.dtype)
        proba *= scale[:, None]
        return Point(coef, scores, proba, wrong * scale, float(((np.log(total) - margin) * self.train).sum()))

    def origin(self, dtype: np.dtype) -> Point:
        return self.at(np.zeros(self.shape, dtype), np.zeros(self.shape, dtype))

    def value(self, point: Point, C: float) -> float:
        return point.loss + dot(point.coef, point.scores) / (2 * C)

    def residual(self, point: Point, C: float) -> Array:
        """``R = Y - P - A / C``: minus the gradient in the kernel's inner product.

        The duality gap at the dual point ``P`` is ``C ⟨R, R K⟩ / 2``.
        """
        residual = point.coef * (-1 / C)
        at_true = residual[self.true] + point.missed
        residual -= point.proba
        residual[self.true] = at_true
        return residual

    def curvature(self, point: Point, step: Array, step_scores: Array, C: float) -> float:
        """The second derivative along the step that adds ``step`` to A and ``step_scores`` to F."""
        weighted = point.proba * step_scores
        mean = weighted.sum(axis=1)
        variance = dot(weighted, step_scores) - dot(mean[:, None] * self.inverse, mean[:, None])
        return max(variance, 0.0) + dot(step, step_scores) / C
