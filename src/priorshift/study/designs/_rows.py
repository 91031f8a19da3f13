"""Ways to draw rows by class. ``free`` is a mask of the rows that may be drawn."""

import numpy as np

from priorshift.core.arrays import Array, rank_in_class, stratified_sample
from priorshift.study.designs._sizes import apportion


def outside(rows: Array, n: int) -> Array:
    """A mask of the rows that are not among ``rows``."""
    return np.isin(np.arange(n), rows, invert=True)


def room(labels: Array, free: Array) -> Array:
    """The free rows of each class."""
    return np.bincount(labels[free], minlength=labels.max() + 1)


def distinct_rows(labels: Array, free: Array, counts: Array, rng: np.random.Generator) -> Array:
    """``counts[k]`` random rows of each class k, which ``free`` loses."""
    rows = rng.permutation(np.flatnonzero(free))
    rows = rows[rank_in_class(labels[rows]) < counts[labels[rows]]]
    free[rows] = False
    return rng.permutation(rows)


def repeating_rows(labels: Array, free: Array, counts: Array, apart: int, rng: np.random.Generator) -> Array:
    """Rows in these counts; a class that runs out repeats its rows. The first ``apart`` share none with the rest."""
    wanted = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    rows = np.empty(len(wanted), int)
    for k in np.flatnonzero(counts):
        own, places = rng.permutation(np.flatnonzero(free & (labels == k))), np.flatnonzero(wanted == k)
        first, rest = places[places < apart], places[places >= apart]
        cut = int(np.clip(round(len(own) * len(first) / len(places)), 1, max(1, len(own) - 1)))
        rows[first] = np.resize(own[:cut], len(first))
        rows[rest] = np.resize(own[min(cut, len(own) - 1) :], len(rest))
    return rows


def random_rows(
    labels: Array, free: Array, shares: Array, n: int, rng: np.random.Generator, apart: int | None = 0
) -> Array:
    """``n`` rows whose classes are drawn independently, as from a population.

    A class that runs out repeats its rows, or where ``apart`` is None passes its excess on.
    """
    counts, left = rng.multinomial(n, shares), room(labels, free)
    if (counts <= left).all():
        return distinct_rows(labels, free, counts, rng)
    if apart is None:
        return distinct_rows(labels, free, apportion(n, shares, left), rng)
    return repeating_rows(labels, free, counts, apart, rng)


def draw_bags(labels: Array, shares: Array, size: int, rng: np.random.Generator) -> Array:
    """For each row of ``shares``, ``size`` positions in ``labels`` with those shares, drawn with replacement."""
    sizes, by_class = np.bincount(labels), np.argsort(labels, kind="stable")
    classes = np.array([np.searchsorted(bag.cumsum(), (np.arange(size) + 0.5) / size) for bag in shares])
    return rng.permuted(by_class[(sizes.cumsum() - sizes)[classes] + rng.integers(sizes[classes])], axis=1)


def stratified_part(labels: Array, share: float, rng: np.random.Generator) -> Array:
    """A mask of this share of each class, which leaves at least one of its rows on each side where it has two."""
    shuffled, sizes = rng.permutation(len(labels)), np.bincount(labels)
    taken = np.empty(len(labels), bool)
    counts = np.maximum(np.minimum(np.round(share * sizes), sizes - 1), 1)
    taken[shuffled] = rank_in_class(labels[shuffled]) < counts[labels[shuffled]]
    return taken


def at_most(labels: Array, rows: Array, most: int | None, rng: np.random.Generator) -> Array:
    """The rows, or a stratified sample of them."""
    return rows[stratified_sample(labels[rows], most or len(rows), rng)]
