"""Ways to draw rows by class."""

import numpy as np

from priorshift.core.arrays import Array, rank_in_class, stratified_order, stratified_sample
from priorshift.study.designs._sizes import apportion


class Urn:
    """The rows that are not among those ``taken``. Only ``take`` removes any."""

    def __init__(self, labels: Array, rng: np.random.Generator, *taken: Array) -> None:
        self.labels = labels
        self.rng = rng
        self.free = np.ones(len(labels), bool)
        for rows in taken:
            self.free[rows] = False

    @property
    def available(self) -> Array:
        """The number of rows of each class."""
        return np.bincount(self.labels[self.free], minlength=self.labels.max() + 1)

    def distinct(self, counts: Array) -> Array:
        """``counts[k]`` random rows of each class k."""
        rows = self.rng.permutation(np.flatnonzero(self.free))
        return self.rng.permutation(rows[rank_in_class(self.labels[rows]) < counts[self.labels[rows]]])

    def take(self, counts: Array, least: int = 0) -> Array:
        """Distinct rows. With ``least``, every prefix has so many of each class, and otherwise the whole's shares."""
        rows = self.distinct(counts)
        self.free[rows] = False
        return rows[stratified_order(self.labels[rows], least)] if least else rows

    def repeating(self, counts: Array, apart: int) -> Array:
        """A class that runs out repeats its rows. The first ``apart`` rows share none with the rest."""
        wanted = self.rng.permutation(np.repeat(np.arange(len(counts)), counts))
        rows = np.empty(len(wanted), int)
        for k in np.flatnonzero(counts):
            of_class = self.rng.permutation(np.flatnonzero(self.free & (self.labels == k)))
            places = np.flatnonzero(wanted == k)
            first = places[places < apart]
            rest = places[places >= apart]
            cut = np.clip(round(len(of_class) * len(first) / len(places)), 1, max(1, len(of_class) - 1))
            rows[first] = np.resize(of_class[:cut], len(first))
            rows[rest] = np.resize(of_class[min(cut, len(of_class) - 1) :], len(rest))
        return rows

    def random(self, shares: Array, n: int, apart: int | None = 0) -> Array:
        """Rows whose classes are drawn independently, as from a population.

        A class that runs out repeats its rows, or where ``apart`` is None passes its excess on.
        """
        counts = self.rng.multinomial(n, shares)
        if (counts <= self.available).all():
            return self.distinct(counts)
        return self.distinct(apportion(n, shares, self.available)) if apart is None else self.repeating(counts, apart)


def draw_bags(labels: Array, shares: Array, size: int, rng: np.random.Generator) -> Array:
    """For each row of ``shares``, ``size`` positions in ``labels`` with those shares, drawn with replacement."""
    sizes = np.bincount(labels)
    by_class = np.argsort(labels, kind="stable")
    classes = np.array([np.searchsorted(bag.cumsum(), (np.arange(size) + 0.5) / size) for bag in shares])
    return rng.permuted(by_class[(sizes.cumsum() - sizes)[classes] + rng.integers(sizes[classes])], axis=1)


def stratified_part(labels: Array, share: float, rng: np.random.Generator) -> Array:
    """A mask of this share of each class, which leaves at least one of its rows on each side where it has two."""
    shuffled = rng.permutation(len(labels))
    sizes = np.bincount(labels)
    taken = np.empty(len(labels), bool)
    counts = np.maximum(np.minimum(np.round(share * sizes), sizes - 1), 1)
    taken[shuffled] = rank_in_class(labels[shuffled]) < counts[labels[shuffled]]
    return taken


def at_most(labels: Array, rows: Array, most: int | None, rng: np.random.Generator) -> Array:
    """The rows, or a stratified sample of them."""
    return rows[stratified_sample(labels[rows], most or len(rows), rng)]
