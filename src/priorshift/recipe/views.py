"""Views of the features, one for each kernel model: they fail on different data, so they combine well."""

from dataclasses import dataclass

import numpy as np

from priorshift.core.arrays import Array
from priorshift.klr.kernels import Kernel, neighbour_gaps, scatter_power

KNOTS, _TREES = 128, 30


@dataclass(frozen=True)
class View:
    """``arcsinh((x - centre) / spread)`` in the columns with a positive spread, then times ``metric``.

    ``metric`` is a matrix, or a vector that scales each column. With a ``table`` of two (columns, knots) arrays,
    each column is first mapped from the values in the one to those in the other, linearly in between.
    """

    centre: Array
    spread: Array
    metric: Array
    table: Array | None = None

    def __call__(self, X: Array) -> Array:
        if self.table is not None:
            X = np.column_stack([np.interp(*column) for column in zip(X.T, *self.table, strict=True)])
        squashed = self.spread > 0
        X = np.where(squashed, np.arcsinh((X - self.centre) / np.where(squashed, self.spread, 1)), X)
        return X @ self.metric if self.metric.ndim == 2 else X * self.metric


def plain(X: Array, labels: Array) -> View:
    """The standardised features as they are: the paper's view."""
    return View(np.zeros(X.shape[1]), np.zeros(X.shape[1]), np.ones(X.shape[1]))


def robust(X: Array) -> View:
    """Heavy tails pulled in, at each column's former standard deviation. It uses no labels."""
    centre = np.median(X, axis=0)
    spread = np.abs(X - centre).mean(axis=0)
    squashed = View(centre, spread, np.ones(X.shape[1]))(X).std(axis=0)
    return View(centre, spread, X.std(axis=0) / np.maximum(squashed, 1e-12))


def whitened(X: Array, labels: Array) -> View:
    """Directions along which neighbours of one class differ are shrunk; those that part classes are stretched."""
    base = robust(X)
    Z = base(X)
    same = labels[:, None] == labels
    distances = Kernel("rbf", 0, 0, Z).own_distances(np.float32)
    within, across = (neighbour_gaps(Z, np.where(kept, distances, np.inf)) for kept in (same, ~same))
    whitening = scatter_power(within, -0.5, 0.03)
    metric = whitening @ scatter_power(across @ whitening, 0.5, 0.01)
    return View(base.centre, base.spread, base.metric[:, None] * metric)


def thresholds(X: Array, labels: Array) -> View:
    """Each value mapped to the gain of the splits below it in its column, in class-balanced extra trees on ranks.

    Manhattan distance is then the gain of the splits that lie between two rows, so a decisive threshold is a wide gap.
    """
    from sklearn.tree import ExtraTreeClassifier

    knots = np.quantile(X, np.linspace(0, 1, KNOTS), axis=0, method="nearest").T
    ranks = np.empty(X.shape, np.float32)
    rng = np.random.RandomState(0)
    for j, column in enumerate(knots):
        distinct = np.unique(column)
        ranks[:, j] = np.interp(X[:, j], distinct, np.arange(len(distinct)))
        column[:] = np.r_[distinct, distinct[-1] + np.arange(1, KNOTS - len(distinct) + 1)]
    gains = np.zeros(knots.shape)
    weights = 1 / np.bincount(labels)[labels]
    for _ in range(_TREES):
        tree = ExtraTreeClassifier(max_features=0.5, random_state=rng)
        grown = tree.fit(ranks, labels, weights, check_input=False).tree_
        mass = grown.impurity * grown.weighted_n_node_samples
        inner = grown.children_left > 0
        gain = mass - mass[grown.children_left] - mass[grown.children_right]
        knot = np.minimum(grown.threshold[inner].astype(int) + 1, KNOTS - 1)
        np.add.at(gains, (grown.feature[inner], knot), gain[inner].clip(0))
    table = np.stack([knots, gains.cumsum(axis=1) / max(gains.sum(), 1e-300)])
    return View(np.zeros(X.shape[1]), np.zeros(X.shape[1]), np.ones(X.shape[1]), table)
