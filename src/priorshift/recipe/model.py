"""A trained recipe, as plain arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from priorshift._utils.parallel import blocks, threads
from priorshift._utils.terminal import progress
from priorshift.core.arrays import Array, softmax, truncate
from priorshift.core.scaling import Scaling
from priorshift.klr.kernels import Kernel
from priorshift.recipe.trees import Trees, with_gaps
from priorshift.recipe.views import View
from priorshift.tables.encoding import Encoder


@dataclass(frozen=True)
class Member:
    """One kernel logistic regression on one view, with a column of ``dual_coef`` for each class."""

    view: View
    kernel: str
    gamma: float
    centres: Array
    dual_coef: Array

    def scores(self, X: Array) -> Array:
        bounded = self.view.table is not None  # so float32 distances lose nothing
        return Kernel(self.kernel, self.gamma, 1.0, self.centres).times(self.view(X), self.dual_coef, bounded)


@dataclass(frozen=True)
class Ensemble:
    """``softmax(Σ weights[m] × members[m].scores + trees.scores + bias)`` of the encoded features."""

    encoder: Encoder
    members: list[Member]
    weights: Array
    bias: Array
    trees: Trees | None = None

    @classmethod
    def of(cls, encoder: Encoder, models: Sequence[Member | Trees], blend: Scaling) -> Self:
        """Trees take their weight into their values, and are left out if it is 0."""
        weighted = list(zip(models, blend.slopes, strict=True))
        trees = [model.times(weight) for model, weight in weighted if isinstance(model, Trees) and weight]
        members, weights = zip(*(pair for pair in weighted if isinstance(pair[0], Member)), strict=True)
        return cls(encoder, list(members), np.array(weights), blend.bias, *trees)

    def predict_proba(self, numbers: Array, text: Array, verbose: bool = False) -> Array:
        proba = np.empty((len(numbers), len(self.bias)))
        with threads(), progress("Predicting", "rows", verbose, len(numbers)) as bar:
            for rows in blocks(len(numbers), 10_000):
                X = self.encoder(numbers[rows], text[rows])
                scores = sum(w * member.scores(X) for w, member in zip(self.weights, self.members, strict=True) if w)
                if self.trees:
                    scores += self.trees.scores(with_gaps(X, numbers[rows]), len(self.bias))
                proba[rows] = truncate(softmax(scores + self.bias))
                bar.update(len(X))
        return proba
