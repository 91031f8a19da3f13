"""The laws of a sample's class shares."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from priorshift._utils.errors import InputError, MethodError, blaming
from priorshift._utils.registry import outside
from priorshift.core.arrays import Array, stream
from priorshift.study.designs._sizes import classes_kept
from priorshift.study.samples import Setup


class ShiftLaw(NamedTuple):
    """``law`` is none, dirichlet, tweak_one, or the user's ``file.py:name``."""

    law: str
    value: float | None = None

    @property
    def name(self) -> str:
        return self.law.rpartition(":")[2] + ("" if self.value is None else f"={self.value:g}")

    def rng(self, setup: Setup) -> np.random.Generator:
        return stream(setup.settings["seed"], "draw", setup.dataset, setup.repeat, self.name)

    def shares(self, source_prior: Array, count: int, rng: np.random.Generator) -> Array:
        """A row for each of ``count`` targets."""
        n_classes = len(source_prior)
        if ":" in self.law:
            return np.array([_users_shares(self.law, source_prior, rng) for _ in range(count)])
        if self.value is None:
            return np.tile(source_prior, (count, 1))
        if self.law == "dirichlet":
            return rng.dirichlet(np.full(n_classes, self.value), count)
        tweaked = np.arange(n_classes) == rng.integers(n_classes, size=(count, 1))
        return np.where(tweaked, self.value, (1 - self.value) / (n_classes - 1))


def _users_shares(given: str, source_prior: Array, rng: np.random.Generator) -> Array:
    plugin = outside("shift", given)
    with blaming(plugin.described):
        shares = np.asarray(plugin.load()(source_prior.copy(), rng), dtype=np.float64)
    if shares.shape != source_prior.shape or not (np.isfinite(shares).all() and shares.min() >= 0 and shares.any()):
        remedy = f"Return {len(source_prior)} shares, one a class: finite, 0 or more, and not all 0."
        raise MethodError(f"{plugin.described} returned {np.array2string(shares, threshold=8)}. {remedy}")
    return shares / shares.sum()


def laws_of(shifts: Sequence[str | Mapping[str, Sequence[float]]] | None) -> Iterator[ShiftLaw]:
    """From the config's ``shifts``."""
    for item in shifts or []:
        if not isinstance(item, str):
            yield from (ShiftLaw(law, value) for law, values in item.items() for value in values)
        elif item == "none" or ":" in item:
            yield ShiftLaw(item)
        else:
            remedy = "Give none, {dirichlet: [0.1, 1]}, {tweak_one: [0.9]}, or your own as file.py:name."
            raise InputError(f"There is no shift {item!r}. {remedy}")


def poster_shares(n_classes: int, settings: Mapping[str, Any], rng: np.random.Generator) -> Array:
    """The poster's shift: some of the classes, with Dirichlet shares."""
    shares = np.zeros(n_classes)
    kept = rng.permutation(n_classes)[: classes_kept(n_classes, settings["class_fraction"])]
    shares[kept] = np.maximum(rng.dirichlet(np.full(len(kept), settings["concentration"])), 1e-300)
    return shares


def auxiliary_shares(source_shares: Array, settings: Mapping[str, Any], rng: np.random.Generator) -> Array:
    random = rng.dirichlet(np.full(len(source_shares), settings["concentration"]))
    return {"balanced": np.ones(len(random)), "source": source_shares, "dirichlet": random}[settings["auxiliary_mix"]]
