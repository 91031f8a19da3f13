"""Cross-validation that accepts classes of any size, by rows or by whole groups."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from priorshift.core.arrays import Array, rank_in_class, truncate

FOLDS = 5


@dataclass(frozen=True)
class Folds:
    """Boolean (folds, rows) arrays: what each fold trains on, and what it is scored on."""

    train: Array
    test: Array


def stratified_folds(labels: Array, count: int, rng: np.random.Generator) -> Folds:
    """Deal each class's rows round the folds. A class's only row is never held out."""
    order = np.lexsort((rng.random(len(labels)), labels))
    order = order[np.bincount(labels)[labels[order]] > 1]
    test = np.zeros((max(1, min(count, len(order))), len(labels)), bool)
    test[np.arange(len(order)) % len(test), order] = True
    return Folds(~test, test)


def covering_folds(labels: Array, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """Pairs of training and held-out rows that hold out every row once. A class's only row is trained on as well."""
    folds = stratified_folds(labels, FOLDS, rng)
    folds.test[0] |= ~folds.test.any(axis=0)
    return [(np.flatnonzero(a), np.flatnonzero(b)) for a, b in zip(folds.train, folds.test, strict=True)]


def group_folds(groups: Array, labels: Array, rng: np.random.Generator) -> list[tuple[Array, Array]]:
    """Pairs that hold out whole groups. A class that only they have keeps every second row in training too."""
    fold_of = rng.permutation(groups.max() + 1)[groups] % FOLDS
    pairs = []
    for fold in np.unique(fold_of):
        held_out = fold_of == fold
        stranded = np.isin(labels, labels[~held_out], invert=True) & (rank_in_class(labels) % 2 == 0)
        pairs.append((np.flatnonzero(~held_out | stranded), np.flatnonzero(held_out)))
    return pairs


@dataclass(frozen=True)
class OutOfGroup:
    """``proba`` is under the mix of all rows, and ``mixes`` has the mix that each group's model was trained on.

    A frozen model has seen no group, and needs no ``mixes``.
    """

    groups: Array
    labels: Array
    proba: Array
    mixes: Array | None = None

    @classmethod
    def of(
        cls,
        groups: Array,
        labels: Array,
        refit: Callable[[Array, Array], Array],
        seed: int,
        weights: Array | None = None,
    ) -> Self:
        """``refit(rows, others)`` trains on some rows, and gives the others' posteriors."""
        n_classes = int(labels.max()) + 1
        proba = np.empty((len(labels), n_classes))
        mixes = np.empty((groups.max() + 1, n_classes))
        if not groups.any():
            return cls(groups[:0], labels[:0], proba[:0])
        for rows, others in group_folds(groups, labels, np.random.default_rng(seed)):
            counts = np.bincount(labels[rows], None if weights is None else weights[rows]).clip(1e-12)
            mixes[groups[others]] = counts / counts.sum()
            joint = truncate(refit(rows, others)) * np.bincount(labels, weights) / counts
            proba[others] = joint / joint.sum(axis=1, keepdims=True)
        return cls(groups, labels, proba, mixes)
