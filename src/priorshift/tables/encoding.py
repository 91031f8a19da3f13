"""Numbers and text to one standardised matrix, with everything learnt from the training rows."""

from collections import Counter
from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np

from priorshift.core.arrays import Array, Arrays

MAX_CATEGORIES = 50


def varying(cells: Array) -> Array:
    """Which columns, of numbers or of text, hold two different values. A missing number is no value."""
    if cells.dtype.kind == "f":
        return np.fmin.reduce(cells, axis=0) < np.fmax.reduce(cells, axis=0)
    return (cells != cells[:1]).any(axis=0)


def _fences(numbers: Array) -> Array:
    """Twice the range of a column's inner 98% beyond that range. A column that is constant there has none."""
    trimmed = min(ceil(len(numbers) / 100), len(numbers) // 10)
    low, high = np.sort(numbers, axis=0)[[trimmed, -1 - trimmed]]
    reach = np.where(high > low, 2 * (high - low), np.inf)
    return np.array([low - reach, high + reach])


@dataclass(frozen=True)
class Encoder:
    """Fills missing numbers with the median and z-scores them; gives each common category a 0/1 column.

    A category seen once, unseen, or outside a column's commonest ``MAX_CATEGORIES`` is all zeros.
    """

    median: Array
    mean: Array
    scale: Array
    category_columns: Array
    categories: Array
    bounds: Array | None = None  # a row of least and a row of greatest values

    @classmethod
    def fit(cls, numbers: Array, text: Array, fenced: bool = False) -> Self:
        """``fenced`` pulls in values that lie far beyond all others, so one wild cell cannot flatten its column."""
        numbers = numbers.astype(np.float64, copy=False)
        median = np.nanmedian(np.where(np.isnan(numbers).all(axis=0), 0.0, numbers), axis=0)
        filled = np.where(np.isnan(numbers), median, numbers)
        bounds = _fences(filled) if fenced else None
        filled = filled if bounds is None else filled.clip(*bounds)
        # A constant column says nothing, whatever later rows hold in it; an infinite scale silences it.
        scale = np.where(np.ptp(filled, axis=0) > 1e-150, filled.std(axis=0), np.inf)
        common = [
            (column, str(category))
            for column, cells in enumerate(text.T)
            for category, count in Counter(sorted(cells)).most_common(MAX_CATEGORIES)
            if count > 1
        ]
        columns = [column for column, _ in common]
        categories = [category for _, category in common]
        return cls(median, filled.mean(axis=0), scale, np.array(columns, int), np.array(categories, str), bounds)

    def __call__(self, numbers: Array, text: Array) -> Array:
        filled = np.where(np.isnan(numbers), self.median, numbers)
        standard = ((filled if self.bounds is None else filled.clip(*self.bounds)) - self.mean) / self.scale
        flags = [text[:, j] == category for j, category in zip(self.category_columns, self.categories, strict=True)]
        return np.column_stack([standard, *flags])


def encoded(data: Arrays, source: Array, *others: Array) -> list[Array]:
    """The ``numbers`` and ``text`` of the source's rows, and of any others, scaled by the source alone."""
    encode = Encoder.fit(data["numbers"][source], data["text"][source])
    return [encode(data["numbers"][rows], data["text"][rows]) for rows in (source, *others)]
