"""Boosted trees as plain arrays. scikit-learn grows them, and is not needed to predict."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from priorshift._utils.parallel import for_blocks
from priorshift.core.arrays import Array

_BLOCK_CELLS = 2**16  # pairs of a row and a tree


@dataclass(frozen=True)
class Trees:
    """Each tree starts at one of the ``roots``, and adds its leaf's value to the score of one of the ``classes``.

    The other arrays have a row for each node. A row goes on to a node's second child where its feature is above the
    threshold, and else to the first. A leaf has the feature -1.
    """

    roots: Array
    classes: Array
    features: Array
    thresholds: Array
    children: Array
    values: Array

    @classmethod
    def of(cls, model: Any, rounds: int, columns: Array) -> Self:
        """The first rounds of a ``HistGradientBoostingClassifier`` that was trained on these ``columns``.

        scikit-learn has no public view of its trees, so a test compares these with its scores.
        """
        trees = [tree.nodes for of_a_round in model._predictors[:rounds] for tree in of_a_round]
        nodes = np.concatenate(trees)
        sizes = np.array(list(map(len, trees)))
        per_round = len(trees) // rounds
        roots = sizes.cumsum() - sizes
        first_class = int(per_round == 1)  # of two classes, the second has the trees
        values = nodes["value"].copy()
        values[: sizes[:per_round].sum()] += np.repeat(model._baseline_prediction.ravel(), sizes[:per_round])
        return cls(
            roots=roots,
            classes=first_class + np.arange(len(trees)) % per_round,
            features=np.where(nodes["is_leaf"], -1, columns[nodes["feature_idx"]]),
            thresholds=nodes["num_threshold"].copy(),
            children=np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None],
            values=values,
        )

    def times(self, weight: float) -> Self:
        return replace(self, values=weight * self.values)

    def _leaves(self, X: Array) -> Array:
        """(rows, trees). All pairs of a row and a tree go down a level at a time, until each is at a leaf."""
        nodes = np.tile(self.roots, len(X))
        moving = np.flatnonzero(self.features[nodes] >= 0)
        at = nodes[moving]
        row_start = moving // len(self.roots) * X.shape[1]
        while len(moving):
            above = X.take(row_start + self.features[at]) > self.thresholds[at]
            nodes[moving] = at = self.children.take(2 * at + above)
            inner = np.flatnonzero(self.features[at] >= 0)
            moving = moving[inner]
            at = at[inner]
            row_start = row_start[inner]
        return nodes.reshape(len(X), -1)

    def scores(self, X: Array, n_classes: int) -> Array:
        X = np.ascontiguousarray(X)
        scores = np.empty((len(X), n_classes))

        def fill(rows: slice) -> None:
            values = self.values[self._leaves(X[rows])]
            cells = np.arange(len(values))[:, None] * n_classes + self.classes
            scores[rows] = np.bincount(cells.ravel(), values.ravel(), len(values) * n_classes).reshape(-1, n_classes)

        for_blocks(fill, len(X), 1 + _BLOCK_CELLS // len(self.roots))
        return scores


def with_gaps(X: Array, numbers: Array) -> Array:
    """What trees see: the encoded features, and which of the numbers were missing."""
    return np.column_stack([X, np.isnan(numbers)])
