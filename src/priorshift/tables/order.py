"""The order in which classes and groups are listed."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, quoted
from priorshift.core.arrays import Array
from priorshift.tables.frames import as_frame, as_typed
from priorshift.tables.spelling import unified
from priorshift.tables.times import in_time, time_unit, undated, years

EMPTY = "(empty)"
_DIGITS = re.compile("([0-9]{1,100})")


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


def group_order(names: Sequence[str], title: str = "group", runs: bool = False) -> list[str]:
    """Distinct names in time order, or else with their numbers by value. The ``undated`` ones come last."""
    apart = undated(names)
    filled = [name for name in names if name not in apart]
    if len(times := in_time(filled, title, runs)) > 1:
        example = filled[int(np.argmax(times[0] != times[1]))]
        raise InputError(
            f"In {quoted(title)}, dates such as {quoted(example)} could have the day or the month first, which changes "
            "their order. Write them as year-month-day."
        )
    if times:
        filled = [name for _, name in sorted(zip(times[0], filled, strict=True))]
    elif pd.to_numeric(pd.Series(filled, dtype=object), errors="coerce").notna().all() and not years(filled):
        filled = natural_order(filled)
    else:
        filled.sort()
        filled.sort(key=lambda name: [int(p) if i % 2 else p.lower() for i, p in enumerate(_DIGITS.split(name))])
        filled.sort(key=dict(zip(filled, years(filled) or [""] * len(filled), strict=True)).__getitem__)
    return filled + sorted(apart, reverse=True)


def _ranks(cells: pd.Series) -> Array:
    """Equal for equal cells, and in the order in which groups are listed. Missing cells come last."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.dtype.ordered:
        return np.where(cells.isna(), len(cells.cat.categories), cells.cat.codes)
    codes, distinct = pd.factorize(cells)
    names = [as_typed(name) for name in distinct]
    runs = bool((np.diff(codes[codes >= 0]) >= 0).all())
    places = pd.Index(group_order(list(dict.fromkeys(names)), str(cells.name), runs)).get_indexer(names)
    return np.r_[places, places[names.index("")] if "" in names else len(places)][codes]


@dataclass(frozen=True)
class Groups:
    """``keys`` has a row for each group, in order, and ``codes`` is each row's group.

    ``ranks`` has the place of each of those cells within its column.
    """

    keys: pd.DataFrame
    codes: Array
    ranks: Array

    @classmethod
    def of(cls, columns: pd.DataFrame) -> Self:
        """Several columns cross. With no column, all rows are one group."""
        codes = np.zeros(len(columns), np.int64)
        ranks = np.zeros(columns.shape, np.int64)
        for j, (_, cells) in enumerate(columns.items()):
            ranks[:, j] = _ranks(cells)
            codes = np.unique(codes * (ranks[:, j].max() + 1) + ranks[:, j], return_inverse=True)[1]
        first = np.unique(codes, return_index=True)[1]
        return cls(columns.iloc[first].reset_index(drop=True), codes, ranks[first])

    @property
    def titles(self) -> list[str]:
        return list(map(str, self.keys.columns))

    @cached_property
    def cells(self) -> list[list[str]]:
        """``keys`` as text."""
        return [[as_typed(cell) or EMPTY for cell in row] for row in self.keys.astype(object).to_numpy()]

    @cached_property
    def rows(self) -> list[Array]:
        ends = np.bincount(self.codes, minlength=len(self.keys)).cumsum()
        return np.split(np.argsort(self.codes, kind="stable"), ends[:-1])

    @cached_property
    def dated(self) -> list[list[str]]:
        """For each column, its distinct cells in order, without those that stand apart."""
        firsts = (np.unique(ranks, return_index=True)[1] for ranks in self.ranks.T)
        columns = [[self.cells[g][j] for g in first] for j, first in enumerate(firsts)]
        apart = [undated([name for name in names if name != EMPTY]) | {EMPTY} for names in columns]
        return [
            [name for name in names if name not in undated_names]
            for names, undated_names in zip(columns, apart, strict=True)
        ]

    @cached_property
    def calendar_columns(self) -> list[int]:
        """Those whose cells or title say that they hold times, the longest unit first."""
        units = map(time_unit, self.dated, self.titles)
        return [j for _, j in sorted((unit, j) for j, unit in enumerate(units) if unit >= 0)]

    @cached_property
    def time_columns(self) -> list[int]:
        """The same, or failing any, the last column of whole numbers."""
        numbered = [
            j for j, names in enumerate(self.dated) if names and all(name.lstrip("-").isdecimal() for name in names)
        ]
        return self.calendar_columns or numbered[-1:]

    @cached_property
    def periods(self) -> Array:
        """Each group's place in time, from 0. Groups that are no times all have 0."""
        return np.unique(self.ranks[:, self.time_columns], axis=0, return_inverse=True)[1].ravel()

    def history(self, g: int) -> Array:
        """The groups that differ from this one in their time alone, in order of time. None may stand apart."""
        times = self.calendar_columns
        others = np.delete(self.ranks, times, axis=1)
        kept = (others == others[g]).all(axis=1)
        for j in times:
            kept &= pd.Index([cells[j] for cells in self.cells]).isin(self.dated[j])
        return np.flatnonzero(kept)[np.argsort(self.periods[kept])]

    @cached_property
    def names(self) -> list[str]:
        return [", ".join(row) or "All rows" for row in self.cells]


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
    remedy = "Spell them one way, or give the dtype category to keep them apart."
    frame = frame.copy(deep=False)
    for j, (title, cells) in enumerate(frame.items()):
        if pd.api.types.infer_dtype(cells) in ("string", "mixed", "mixed-integer"):
            text = cells.astype("str").fillna("").to_numpy(object)
            spelt, notes = unified(text, str(title), f"{name} has {{}}, which may or may not be the same. {remedy}")
            if notes:
                frame.isetitem(j, cells.where(spelt == text, spelt))
    return Groups.of(frame)
