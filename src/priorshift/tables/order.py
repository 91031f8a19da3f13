"""The order in which classes and groups are listed."""

import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from priorshift.core.arrays import Array
from priorshift.tables.frames import as_frame


def natural_order(labels: Collection[str]) -> list[str]:
    """Distinct labels as files and commands list them: numbers first and by value, so that 2 comes before 10."""

    def key(label: str) -> tuple[float, str]:
        try:
            return float(label) if np.isfinite(float(label)) else np.inf, label
        except ValueError:
            return np.inf, label

    return sorted({str(label) for label in labels}, key=key)


def natural_positions(classes: Array) -> Array:
    """The indices that put distinct labels of any type in that order."""
    names = classes.astype(str).tolist()
    return pd.Index(names).get_indexer(natural_order(names))


def natural_codes(labels: Array) -> tuple[Array, Array]:
    """The classes in that order, and each row's class as an index."""
    classes, codes = np.unique(labels, return_inverse=True)
    order = natural_positions(classes)
    return classes[order], np.argsort(order)[codes]


_NUMBER = re.compile(r"[+-]?\d*\.?\d+")
_CYCLES = [
    "january february march april may june july august september october november december".split(),  # noqa: SIM905
    "monday tuesday wednesday thursday friday saturday sunday".split(),  # noqa: SIM905
]
_DATES = ["ISO8601", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%d-%m-%Y", "%m/%d/%y", "%d/%m/%y", "%m/%Y", "%m-%Y"]
_DATES += ["%b %Y", "%B %Y", "%b-%Y", "%b-%y", "%Y-%b", "%Y %b", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"]


def _in_time(names: list[str]) -> list[int] | None:
    words = [name.strip(". ").lower() for name in names]
    for cycle in _CYCLES:
        places = [[i for i, full in enumerate(cycle) if len(word) > 2 and full.startswith(word)] for word in words]
        if all(places):
            return [place[0] for place in places]
    if all(map(_NUMBER.fullmatch, names)):
        return None
    quarters = [re.fullmatch(r"q([1-4])\W*(\d{4})", word) for word in words]
    if all(quarters):
        return [int(found[2] + found[1]) for found in quarters if found]
    for layout in _DATES:
        with warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(pd.Series(names), format=layout, errors="coerce", utc=True)
        if times.notna().all():
            return times.rank().astype(int).tolist()
    return None


def is_sequence(names: Collection[str]) -> bool:
    """Whether the names are times or numbers, so that a line may join them."""
    filled = [name for name in names if name]
    return _in_time(filled) is not None or all(map(_NUMBER.fullmatch, filled))


def group_order(names: Collection[str]) -> list[str]:
    """Months, weekdays and dates in time order; others with their numbers by value. An empty name comes last."""
    filled = natural_order([name for name in names if name])
    if (times := _in_time(filled)) is not None:
        filled = [name for _, name in sorted(zip(times, filled, strict=True))]
    elif not all(re.fullmatch(r"[\d.eE+-]+", name) for name in filled):
        filled.sort(key=lambda name: [int(p) if i % 2 else p for i, p in enumerate(re.split(r"([0-9]+)", name))])
    return filled + [""] * ("" in names)


def _ranks(cells: pd.Series) -> Array:
    """Equal for equal cells, and in the order in which groups are listed. Missing cells come last."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        return np.where(cells.isna(), len(cells.cat.categories), cells.cat.codes)
    codes, distinct = pd.factorize(cells)
    names = [str(name) for name in distinct]
    places = pd.Index(group_order(set(names))).get_indexer(names)
    return np.r_[places, len(places)][codes]


@dataclass(frozen=True)
class Groups:
    """``keys`` has a row for each group, in order, and ``codes`` is each row's group."""

    keys: pd.DataFrame
    codes: Array

    @classmethod
    def of(cls, columns: pd.DataFrame) -> Self:
        """Several columns cross. With no column, all rows are one group."""
        codes = np.zeros(len(columns), np.int64)
        for _, cells in columns.items():
            ranks = _ranks(cells)
            codes = np.unique(codes * (ranks.max() + 1) + ranks, return_inverse=True)[1]
        return cls(columns.iloc[np.unique(codes, return_index=True)[1]].reset_index(drop=True), codes)

    @cached_property
    def rows(self) -> list[Array]:
        return np.split(np.argsort(self.codes, kind="stable"), np.bincount(self.codes).cumsum()[:-1])

    @cached_property
    def names(self) -> list[str]:
        cells = self.keys.astype(object).map(lambda cell: "(empty)" if pd.isna(cell) or cell == "" else str(cell))
        return [", ".join(row) or "All rows" for row in cells.to_numpy().tolist()]


def given_groups(groups: Any, n: int, name: str) -> Groups:
    """From a caller's value for each of ``n`` rows, or frame of them. None makes them one group."""
    if groups is None:
        return Groups.of(pd.DataFrame(index=range(n)))
    if hasattr(groups, "columns"):
        frame = as_frame(groups)
    elif np.ndim(groups) == 1:
        frame = pd.Series(groups).to_frame(getattr(groups, "name", None) or "group")
    else:
        raise ValueError(f"{name} must hold one value for each row, or be a data frame. It is {groups!r:.60}.")
    if (given := len(frame) if frame.shape[1] else 0) != n:
        raise ValueError(f"{name} has {given} values for {n} rows. Give one for each row.")
    return Groups.of(frame)
