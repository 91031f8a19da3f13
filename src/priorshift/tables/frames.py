"""A data frame as the two arrays that the encoder takes."""

import hashlib
import json
import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from priorshift._utils.errors import InputError, listed, quoted
from priorshift.core.arrays import LARGEST, Array
from priorshift.tables.missing import MISSING
from priorshift.tables.times import dates

_A_DAY = r"\d{1,4}[-/. ]+\w+[-/. ]+\d|[A-Za-z]+ \d\d?,? \d{4}"
_LONGEST = 64
_SPELLINGS = {
    "[\\s\u00a0\u202f]+": " ",
    r"^(-?\d+)\.0$": r"\1",  # one missing cell turns a column of codes into floats
    r"^(\d{4}-\d\d-\d\d)T(\d)": r"\1 \2",
    r"^(\d{4}-\d\d-\d\d) 00:00:00$": r"\1",
}
_NUMERIC = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "datetime64", "timedelta64", "empty")


def as_text(cells: pd.Series) -> pd.Series:
    """Missing cells stay missing, bytes that are no UTF-8 are spelt out, and lists and records are JSON."""
    if isinstance(cells.dtype, pd.ArrowDtype) and pa.types.is_nested(cells.dtype.pyarrow_dtype):
        spelt = [json.dumps(cell, ensure_ascii=False, default=str) for cell in cells.tolist()]
        return pd.Series(spelt, cells.index, "str").mask(cells.isna())
    is_binary = pd.api.types.infer_dtype(cells) == "bytes"
    return (cells.str.decode("utf-8", "backslashreplace") if is_binary else cells).astype("str")


def _parsed(cells: pd.Series) -> tuple[Array, Array, Array]:
    """Of text or mixed cells: the numbers, and masks of the marks for a missing value and of other words."""
    text = as_text(cells).fillna("").str.strip()
    values = pd.to_numeric(text, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    marks = text.str.lower().isin(MISSING).to_numpy()
    return values, marks & cells.notna().to_numpy(), np.isnan(values) & ~marks


def holds_text(values: Array, words: Array) -> bool:
    """Of a column that has ``words``, and ``values`` in its other cells. A few among many numbers may be slips."""
    numbers = values[~np.isnan(values)]
    count = int(words.sum())
    return not (len(numbers) > count and (count <= max(len(numbers) / 20, 1) or len(np.unique(numbers)) > 10))


def _filled(cells: pd.Series) -> pd.Series:
    text = as_text(cells).str.strip()
    return text.mask(text.str.lower().isin(MISSING))


def _iso_dates(text: pd.Series) -> pd.Series:
    return pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)


def holds_dates(cells: pd.Series) -> bool:
    """By its type, or by its first cells, which may have a slip or two. Declared categories are none."""
    if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.CategoricalDtype):
        return cells.dtype.kind == "M"
    head = _filled(cells.drop_duplicates() if cells.dtype == "str" else cells.dropna().head(200)).dropna().head(20)
    days = head[head.str.match(_A_DAY)]
    return len(days) > len(head) / 2 and bool(_iso_dates(days).count() > len(head) / 2 or dates(days.tolist()))


def as_dates(cells: pd.Series) -> pd.Series:
    """Of a column that ``holds_dates``."""
    if cells.dtype.kind == "M":
        return cells
    text = _filled(cells)
    remedy = "Write its dates as year-month-day, or declare it a column of categories."
    times = _iso_dates(text)
    if len(unread := text[times.isna()].dropna().unique()):
        names = text.dropna().unique().tolist()
        readings = dates(names)
        if not readings or (readings[0] != readings[-1]).any():
            slips = [name for name in unread if not re.match(_A_DAY, name)] or unread
            problem = "could have the day or the month first" if readings else "is not a date like the others"
            raise InputError(f"Column {quoted(cells.name)}: {quoted(slips[0])} {problem}. {remedy}")
        times = pd.to_datetime(text.map(pd.Series(readings[0], names)), unit="s")
    return times


def _is_text(cells: pd.Series) -> bool:
    if pd.api.types.infer_dtype(cells) in _NUMERIC or holds_dates(cells):
        return False
    head = pd.to_numeric(as_text(cells.head(200)), errors="coerce")
    if isinstance(cells.dtype, pd.CategoricalDtype) or head.isna().all():
        return True
    # One "?" or slip makes pandas read a column of numbers as text. Other numerals held as text are codes.
    values, marks, words = _parsed(cells)
    return holds_text(values, words) if words.any() else not marks.any()


def text_columns(frame: pd.DataFrame) -> list[bool]:
    """Which columns hold categories. Dates, truth values, and numbers held as objects are numbers."""
    return [_is_text(cells) for _, cells in frame.items()]


def seconds(cells: pd.Series) -> Array:
    """Of durations, or of times since 1970."""
    times = np.asarray(pa.array(cells))
    return (times - np.zeros_like(times)) / np.timedelta64(1, "s")


def _numbers(name: Any, cells: pd.Series) -> Array:
    cells = as_dates(cells) if holds_dates(cells) else cells
    try:
        values = seconds(cells) if cells.dtype.kind in "mM" else cells.to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        values, _, words = _parsed(cells)
        if words.any():
            raise InputError(
                f"Column {quoted(name)} holds numbers, but has {listed(cells[words].astype(str).unique(), 3)}. Correct "
                "that, or make it NaN. If the column holds categories, train with the dtype category."
            ) from None
    if (np.abs(values) > LARGEST).any():
        raise InputError(f"Column {quoted(name)} has an infinite or too large value. Replace it with a number or NaN.")
    return values


def tidy_categories(cells: Array) -> Array:
    """Programs differ in how they write accents, spaces, truth values, numbers and dates, so those are unified.

    A long cell is cut short and ends in its hash, since an array of text is as wide as its longest cell.
    """
    codes, distinct = pd.factorize(cells)
    text = pd.Series(distinct, dtype="str").str.strip().str.normalize("NFC")
    for pattern, replacement in _SPELLINGS.items():
        text = text.str.replace(pattern, replacement, regex=True)
    tidy = text.mask(text.str.lower().isin(["true", "false"]), text.str.lower()).to_numpy(dtype=object)
    long = np.flatnonzero(text.str.len() > _LONGEST)
    hashes = [hashlib.sha256(name.encode(errors="replace")).hexdigest() for name in tidy[long]]
    tidy[long] = [name[: _LONGEST - 16] + digest[:16] for name, digest in zip(tidy[long], hashes, strict=True)]
    return tidy[codes]


def numbers_and_text(frame: pd.DataFrame, is_text: Sequence[bool]) -> tuple[Array, Array]:
    """Floats with NaN for missing, and strings with "" for missing."""
    numbers = np.empty((len(frame), len(is_text) - sum(is_text)))
    text = np.empty((len(frame), sum(is_text)), object)
    for j, (name, cells) in enumerate(frame.iloc[:, np.flatnonzero(np.logical_not(is_text))].items()):
        numbers[:, j] = _numbers(name, cells)
    for j, (_, cells) in enumerate(frame.iloc[:, np.flatnonzero(is_text)].items()):
        text[:, j] = tidy_categories(as_text(cells).fillna("").to_numpy(object))
    return numbers, text


def as_typed(cell: Any) -> str:
    """One value as a file would spell it: a whole number without decimals, a day without a time, or ""."""
    if isinstance(cell, float | np.floating | datetime):
        return "" if pd.isna(cell) else str(cell).removesuffix(".0").removesuffix(" 00:00:00")
    return "" if cell is None or cell is pd.NA else str(cell)


def as_frame(X: Any) -> pd.DataFrame:
    """A data frame of any library, or an array of numbers."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "columns"):
        return pa.table(X).to_pandas(date_as_object=False)
    from sklearn.utils import check_array

    if getattr(X, "dtype", None) == object and np.ndim(X) == 2:  # noqa: E721
        X = np.where(pd.isna(X), np.nan, X)
    return pd.DataFrame(check_array(X, dtype=np.float64, ensure_all_finite="allow-nan"))


def label_cells(labels: Any) -> pd.Series:
    """From a list, an array, a masked array or a series of any library."""
    return pd.Series(np.ma.filled(np.ma.asarray(labels, dtype=object), np.nan).ravel())


def label_text(labels: Any, classes: Array, n: int, name: str) -> Array:
    """A caller's label for each of ``n`` rows as a file would spell it, and "" for a missing one."""
    if np.ndim(labels) == 0 or np.prod(np.shape(labels)[1:]) != 1:
        raise InputError(f"{name} must hold one label for each row. It has the shape {np.shape(labels)}.")
    cells = label_cells(labels)
    if len(cells) != n:
        raise InputError(f"{name} has {len(cells):,} rows, and its probabilities have {n:,}. Give one for each.")
    codes, distinct = pd.factorize(cells)
    same = {label: str(label) for label in classes.tolist()}  # True is the class 1, and 1.0 the class True
    return np.array([*(same.get(label, str(label).strip()) for label in distinct), ""], object)[codes]
