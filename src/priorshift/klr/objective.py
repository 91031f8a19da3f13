"""The objective ``Σ_i CE(softmax(f(x_i)), y_i) + ‖f‖² / (2C)``, and its derivatives in the scores.

Arrays are (folds, classes, rows). Folds are independent fits that differ in which rows count; solving them as
one problem shares every pass over K, and the scores then hold each fold's for its held-out rows as well.
"""

from dataclasses import dataclass

import numpy as np

from priorshift._utils.parallel import summed
from priorshift.core.arrays import Array

_BLOCK_CELLS = 2**16
_LOWEST_LOGIT = -40.0  # keeps float32 probabilities and their products out of the slow denormal range


def dot(a: Array, b: Array) -> float:
    """The sum of ``a * b``, with the rows' sums added in float64."""
    return float(np.vecdot(a, b).sum(dtype=np.float64))


@dataclass(frozen=True)
class Point:
    """A function f by its coefficients, scores and ``norm`` ‖f‖², with its probabilities P and summed cross-entropy.

    P and the ``errors`` Y - P are times the rows' weights. At a row's true class the error is the sum of P over the
    wrong ones, which in float32 is far more exact than ``1 - P``.
    """

    coef: Array
    scores: Array
    norm: float
    proba: Array
    errors: Array
    loss: float

    def value(self, C: float) -> float:
        return self.loss + self.norm / (2 * C)


class Objective:
    """Integer ``labels``, and a (folds, rows) array of each row's weight in each fold: 0 where it is held out.

    ``offsets`` has a fixed number for each class, which the cross-entropy adds to its scores.
    """

    def __init__(self, labels: Array, n_classes: int, train: Array | None = None, offsets: Array | None = None) -> None:
        self.labels, self.offsets = labels, offsets
        self.train = np.ones((1, len(labels)), bool) if train is None else train
        self.weighted = self.train.dtype != bool
        self.inverse = 1 / np.where(self.train, self.train, 1).astype(np.float32)[:, None] if self.weighted else 1
        self.shape = (len(self.train), n_classes, len(labels))
        self.true = (slice(None), labels, np.arange(len(labels)))

    def at(self, coef: Array, scores: Array, norm: float) -> Point:
        proba = np.empty_like(scores)
        errors = np.empty_like(scores)

        def loss_of(rows: slice) -> float:
            true = (slice(None), self.labels[rows], np.arange(rows.stop - rows.start))
            weights = self.train[:, rows]
            block = scores[..., rows]
            if self.offsets is not None:
                block = block + self.offsets[:, None].astype(block.dtype)
            block = block - block.max(axis=1, keepdims=True)
            margin = block[true]
            np.exp(np.maximum(block, _LOWEST_LOGIT, out=block), out=block)
            right = block[true]
            block[true] = 0
            wrong = block.sum(axis=1)
            total = wrong.astype(np.float64) + right
            scale = (weights / total).astype(block.dtype)
            block[true] = right
            np.multiply(block, scale[:, None], out=proba[..., rows])
            block[true] = -wrong
            np.multiply(block, -scale[:, None], out=errors[..., rows])
            return float(((np.log(total) - margin) * weights).sum())

        loss = summed(loss_of, scores.shape[2], max(256, _BLOCK_CELLS // scores[..., 0].size))
        return Point(coef, scores, norm, proba, errors, loss)

    def curvatures(self, point: Point, unfitted: Array | None = None) -> Array:
        """``p (1 - p)`` times the row's weight, with a row for each function.

        A badly missed row has almost no curvature, so Newton's step would overshoot it by far. So at its true class
        the curvature is raised by what is still ``unfitted`` of its error.
        """
        shares = point.proba * self.inverse if self.weighted else point.proba
        curvatures = point.proba * np.maximum(1 - shares, 0)
        curvatures[self.true] = shares[self.true] * point.errors[self.true]
        if unfitted is not None:
            left = (unfitted * self.inverse if self.weighted else unfitted)[self.true]
            curvatures[self.true] += self.train * np.minimum(left**2, 1) / 2
        return curvatures.reshape(-1, self.shape[2])

    def couplings(self, point: Point) -> Array:
        """The Hessian between two classes of a row is minus the product of these."""
        return point.proba * np.sqrt(self.inverse) if self.weighted else point.proba

    def curvature(self, point: Point, step_scores: Array) -> float:
        """The cross-entropy's second derivative along the step that adds these scores."""
        weighted = point.proba * step_scores
        mean = weighted.sum(axis=1)
        return max(dot(weighted, step_scores) - dot(mean[:, None] * self.inverse, mean[:, None]), 0.0)
