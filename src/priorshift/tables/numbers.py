"""Numbers from cells of text, as people and spreadsheets write them."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from priorshift._utils.errors import InputError, quoted
from priorshift.core.arrays import Array
from priorshift.tables.frames import as_text, seconds
from priorshift.tables.missing import MISSING
from priorshift.tables.origin import origin

# [0-9], because \d also matches the digits of other scripts, which the conversion would then fail on.
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_POINT = r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3})(?:\.[0-9]*)?|\.[0-9]+)" + _EXPONENT
_COMMA = r"[+-]?(?:(?:[0-9]+|[1-9][0-9]{0,2}(?:\.[0-9]{3})+)(?:,[0-9]+)?|,[0-9]+)" + _EXPONENT
_CHOICES = r"[1-9](?:,(?:[1-9]|1[0-2]))?"
_EITHER = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"  # a thousand times more under one convention than under the other


def _cleaned(cells: pd.Series) -> pd.Series:
    """Without padding, currency signs, spaces between thousands, and typographic minus signs."""
    text = cells.fillna("").str.strip().str.replace("−", "-").str.replace(r"^\((.*[0-9].*)\)$", r"-\1", regex=True)
    text = text.str.replace("^([+-]?)[$€£¥][ \u00a0]?|[ \u00a0]?[$€£¥]$", r"\1", regex=True)
    grouped = text.str.fullmatch("[+-]?[0-9]{1,3}(?:[ '’\u00a0\u202f][0-9]{3})+(?:[.,][0-9]+)?")
    return text.mask(grouped, text[grouped].str.replace("[ '’\u00a0\u202f]", "", regex=True))


def _marks(text: pd.Series) -> set[str]:
    """The decimal marks of the cells that can be read in one way only."""
    point = text.str.fullmatch(_POINT)
    comma = text.str.fullmatch(_COMMA)
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def _marks_elsewhere(table: pd.DataFrame) -> set[str]:
    """Of the columns that are numbers throughout. Answers to a multiple choice, such as 1,2, only look so."""
    marks = set()
    for cells in (cells for _, cells in table.items() if cells.dtype == "str"):
        text = _cleaned(cells.head(1000)).str.removesuffix("%").str.strip()
        text = text[~text.str.lower().isin(MISSING)]
        if text.str.fullmatch(f"{_POINT}|{_COMMA}").all() and not text.str.fullmatch(_CHOICES).all():
            marks |= _marks(text)
    return marks


def _by_custom(text: pd.Series, unclear: pd.Series, separator: str | None, largest: float) -> bool:
    """Whether, with no evidence in the table, the point may be taken for the decimal mark."""
    if unclear.str.contains(",").any():
        return separator == "," and _to_float(unclear.str.replace(",", "")).min() <= largest
    # Beside 300, 1.900 is probably no 1.9.
    whole = np.abs(_to_float(text[text.str.fullmatch("-?[0-9]+")]))
    dwarfed = len(whole) and 10 * np.median(np.abs(_to_float(unclear))) < whole.max() < 1000
    return separator != ";" and not (dwarfed and (separator != "," or unclear.str.endswith("0").any()))


def _decimal_mark(table: pd.DataFrame, column: str, text: pd.Series, unclear: pd.Series, largest: float) -> str:
    """How to read cells like 1.234: as the column's other cells show, else the table's numbers, else by custom."""
    if column in origin(table).typed and not unclear.str.contains(",").any():
        return "."
    marks = _marks(text)
    separator = origin(table).separator
    if not marks and origin(table).decimal_marks is None:
        origin(table).decimal_marks = _marks_elsewhere(table)
    marks = marks or origin(table).decimal_marks or set()
    if len(marks) == 1:
        return next(iter(marks))
    if not (marks and unclear.str.contains(",").any()) and _by_custom(text, unclear, separator, largest):
        return "."
    raise InputError(
        f"{origin(table).name}, row {unclear.index[0]}, column {quoted(column)}: {quoted(unclear.iloc[0])} could "
        "have a decimal mark or a thousands mark. Write the numbers without thousands marks, and with a fourth decimal."
    )


def _to_float(text: pd.Series) -> Array:
    return np.array(pc.cast(pa.array(text), pa.float64()), dtype=np.float64)


def parse_numbers(table: pd.DataFrame, column: str, largest: float = np.inf) -> tuple[Array, Array]:
    """The column as floats, NaN where missing, and a mask of the cells that are neither (NaN too).

    A comma is not taken for a thousands mark by custom alone if that puts every such cell above ``largest``.
    """
    cells = table[column]
    if pd.api.types.is_numeric_dtype(cells):
        return cells.to_numpy(np.float64, na_value=np.nan), np.zeros(len(cells), bool)
    if cells.dtype.kind in "mM":
        return seconds(cells), np.zeros(len(cells), bool)
    cells = as_text(cells)
    with suppress(pa.ArrowInvalid):
        plain = _to_float(cells)
        either = cells.str.fullmatch(_EITHER)
        if not either.any() or (cells.str.contains(".", regex=False) & ~either).any():
            return plain, np.zeros(len(cells), bool)
    text = _cleaned(cells)
    percent = text.str.endswith("%").to_numpy()
    text = text.str.replace("[ \u00a0\u202f]?%$", "", regex=True)
    point = text.str.fullmatch(_POINT)
    comma = text.str.fullmatch(_COMMA)
    unclear = text.str.fullmatch(_EITHER)
    if unclear.any() and _decimal_mark(table, column, text, text[unclear], largest) == ",":
        point &= ~unclear
    lower = text.str.lower()
    infinite = lower.str.fullmatch(r"[+-]?(?:inf|infinity|∞)")
    digits = text.str.replace(",", "").where(point, text.str.replace(".", "").str.replace(",", "."))
    values = _to_float(digits.where(point | comma).mask(infinite, lower.str.replace("∞", "inf")))
    if (percent & ~np.isnan(values)).any() and (bare := ~percent & (np.abs(values) > 1)).any():
        raise InputError(
            f"{origin(table).name}, row {table.index[bare.argmax()]}, column {quoted(column)}: "
            f"{cells.iloc[bare.argmax()]!r} has no % sign, unlike other cells. Give all of them one, or none."
        )
    return np.where(percent, values / 100, values), (~(point | comma | infinite | lower.isin(MISSING))).to_numpy()
