"""The targets of a leaderboard: their class shares, and their rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorshift._utils.errors import InputError, MethodError, blaming
from priorshift._utils.registry import Entry, outside
from priorshift.core.arrays import Array
from priorshift.study.data.natural import draw_bags
from priorshift.study.data.splits import Split


@dataclass(frozen=True)
class Shift:
    """``law`` is none, dirichlet, tweak_one, or the user's ``file.py:name``."""

    law: str
    value: float | None = None

    @property
    def name(self) -> str:
        return self.law.rpartition(":")[2] + ("" if self.value is None else f"={self.value:g}")

    @property
    def plugin(self) -> Entry | None:
        return outside("shift", self.law) if ":" in self.law else None

    def shares(self, source_prior: Array, count: int, rng: np.random.Generator) -> Array:
        """A row for each of ``count`` targets."""
        n_classes = len(source_prior)
        if plugin := self.plugin:
            return np.array([_users_shares(plugin, source_prior, rng) for _ in range(count)])
        if self.value is None:
            return np.tile(source_prior, (count, 1))
        if self.law == "dirichlet":
            return rng.dirichlet(np.full(n_classes, self.value), count)
        tweaked = np.arange(n_classes) == rng.integers(n_classes, size=(count, 1))
        return np.where(tweaked, self.value, (1 - self.value) / (n_classes - 1))

    def targets(self, labels: Array, split: Split, prior: Array, count: int, size: int, rng: Any) -> Array:
        """(count, size) rows of the pool."""
        return split["pool"][draw_bags(labels[split["pool"]], self.shares(prior, count, rng), size, rng)]


def _users_shares(plugin: Entry, source_prior: Array, rng: np.random.Generator) -> Array:
    with blaming(plugin.described):
        shares = np.asarray(plugin.load()(source_prior.copy(), rng), dtype=np.float64)
    if shares.shape != source_prior.shape or not (np.isfinite(shares).all() and shares.min() >= 0 and shares.any()):
        remedy = f"Return {len(source_prior)} shares, one a class: finite, 0 or more, and not all 0."
        raise MethodError(f"{plugin.described} returned {np.array2string(shares, threshold=8)}. {remedy}")
    return shares / shares.sum()


def shifts_of(given: Sequence[str | Mapping[str, Sequence[float]]]) -> Iterator[Shift]:
    for item in given:
        if not isinstance(item, str):
            yield from (Shift(law, value) for law, values in item.items() for value in values)
        elif item == "none" or ":" in item:
            yield Shift(item)
        else:
            remedy = "Give none, {dirichlet: [0.1, 1]}, {tweak_one: [0.9]}, or your own as file.py:name."
            raise InputError(f"There is no shift {item!r}. {remedy}")
