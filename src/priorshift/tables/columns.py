"""Values from the columns of a table that ``read_table`` returned, with errors that name the cell."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, warn
from priorshift.core.arrays import Array
from priorshift.tables.escape import from_csv
from priorshift.tables.frames import MISSING, column_type, tidy_categories
from priorshift.tables.numbers import parse_numbers

MAX_LABEL = 1_000
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|sum:?|all|gesamt(?:ergebnis)?|summe")


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def match_names(wanted: Sequence[str], present: Collection[str]) -> dict[str, str]:
    """For each wanted name that is there: itself, or else the only name that differs from it only in case."""
    found = {name: name for name in wanted if name in present}
    spare: dict[str, list[str]] = {}
    for name in set(present) - set(found):
        spare.setdefault(_folded(name), []).append(name)
    lacking = {name: _folded(name) for name in wanted if name not in found}
    for name, key in lacking.items():
        if len(spare.get(key, ())) == 1 and list(lacking.values()).count(key) == 1:
            found[name] = spare[key][0]
    return found


def _as_number(label: str) -> str:
    """Codes such as 007 are no numbers."""
    return repr(float(label)) if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e0)?", label) else label


def match_labels(labels: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """As ``match_names``, and 1.0 is the class 1: one missing label makes pandas write them all so."""
    values = Counter(map(_as_number, classes))
    by_value = {_as_number(name): name for name in classes if values[_as_number(name)] == 1}
    found = {label: by_value[_as_number(label)] for label in labels if _as_number(label) in by_value}
    return found | {label: name for each in labels for label, name in match_names([each], classes).items()}


def class_indices(text: Array, classes: list[str]) -> tuple[Array, list[str]]:
    """Each label's class, or -1 for a missing one. Also the labels that are no class, whose indices follow."""
    codes, spellings = pd.factorize(text)
    found = match_labels(spellings.tolist(), classes)
    new = sorted(label for label in spellings if label not in found and label.lower() not in MISSING)
    return pd.Index(classes + new).get_indexer([found.get(label, label) for label in spellings])[codes], new


def find_columns(table: pd.DataFrame, wanted: Sequence[str]) -> list[str]:
    wanted, present = [name.strip() for name in wanted], [name for name in table.columns if name]
    found = match_names(wanted, present)
    if missing := [name for name in wanted if name not in found]:
        raise InputError(
            f"{table.attrs['name']} has no column {listed(missing)}. Its columns are {listed(present)}. "
            "Check the spelling, and that the file has a header row."
        )
    return [found[name] for name in wanted]


def cell_error(table: pd.DataFrame, column: str, mask: Array, problem: str) -> InputError:
    """An error about the first cell of ``mask``."""
    row = int(np.argmax(mask))
    cell = table[column].iloc[row]
    shown = "an empty cell" if pd.isna(cell) or not str(cell).strip() else repr(str(cell)[:60])
    return InputError(f"{table.attrs['name']}, row {table.index[row]}, column {column!r}: {shown} {problem}")


def text_of(table: pd.DataFrame, column: str) -> Array:
    """The cells as typed, without padding; "" where empty. A typed file's whole numbers get no decimals."""
    cells = table[column]
    text = cells.astype("str").fillna("").str.strip()
    if pd.api.types.is_float_dtype(cells):
        text = text.str.removesuffix(".0")
    if cells.dtype.kind == "M":
        text = text.str.removesuffix(" 00:00:00")
    if table.attrs["separator"] and text.str.startswith("'").any():
        text = text.map(from_csv)
    return text.to_numpy(dtype=object)


def labels_of(table: pd.DataFrame, column: str) -> Array:
    labels = text_of(table, column)
    if (empty := labels == "").any():
        raise cell_error(table, column, empty, "is no label. Fill it in, or remove the row.")
    if (long := np.fromiter(map(len, labels), int) > MAX_LABEL).any():
        problem = f"is too long for a label, where the limit is {MAX_LABEL} characters. Shorten it."
        raise cell_error(table, column, long, problem)
    return labels.astype(str)


def warn_of_respelt(labels: Array, name: str) -> None:
    """Labels are kept as typed, so a slip in one makes a class of its own."""
    first: dict[str, str] = {}
    for label in np.unique(labels).tolist():
        if (other := first.setdefault(_as_number(_folded(label).rstrip(".")), label)) != label:
            warn(f"{name}: {other!r} and {label!r} count as two classes. If they are one, spell it one way.")
            return


def _finite(table: pd.DataFrame, column: str, values: Array) -> Array:
    if (infinite := np.abs(values) > 1e100).any():
        raise cell_error(table, column, infinite, "is infinite, or too large to use. Correct it, or empty it.")
    return values


def _numbers_or_truths(table: pd.DataFrame, column: str, largest: float = np.inf) -> tuple[Array, Array]:
    """As ``parse_numbers``, but a column of nothing but truth values is 1 and 0, as in a data frame."""
    values, words = parse_numbers(table, column, largest)
    if words.any() and np.isnan(values).all():
        said = table[column].astype("str").str.strip().str.lower()
        if said[words].isin(["true", "false"]).all():
            return np.where(words, said == "true", np.nan), np.zeros_like(words)
    return values, words


def numbers_of(table: pd.DataFrame, column: str, allow_missing: bool = True, largest: float = np.inf) -> Array:
    values, words = (_numbers_or_truths if allow_missing else parse_numbers)(table, column, largest)
    if not allow_missing:
        words = np.isnan(values)
    if words.any():
        raise cell_error(table, column, words, "is not a number. Write a number there.")
    return _finite(table, column, values)


def categories_of(table: pd.DataFrame, column: str) -> Array:
    return tidy_categories(text_of(table, column))


def _inferred(table: pd.DataFrame, column: str, remedy: str) -> Array:
    """Numbers if every cell is one; an error if words look like slips among numbers; else categories."""
    values, words = _numbers_or_truths(table, column)
    if not words.any():
        return _finite(table, column, values)
    if column_type(values, words) != "text":
        problem = f"is not a number, unlike most of its column. Correct it or empty it; {remedy}."
        raise cell_error(table, column, words, problem)
    return categories_of(table, column)


def features_of(table: pd.DataFrame, without: Collection[str], text: Collection[str], remedy: str) -> pd.DataFrame:
    """Every other named column, as floats or as text. ``remedy`` says how to declare a column of text."""
    names = [name for name in table.columns if name and name not in without]
    if not names:
        raise InputError(f"{table.attrs['name']} has no feature column. Check its header and separator.")
    text = {*text, *table.attrs["text"]}
    others = table[[name for name in names if name not in text]]  # only these can show how numbers are written
    cells = {n: categories_of(table, n) if n in text else _inferred(others, n, remedy) for n in names}
    return pd.DataFrame({name: pd.Categorical(own) if own.dtype == object else own for name, own in cells.items()})


def without_total(table: pd.DataFrame) -> pd.DataFrame:
    """Less a last row that calls itself a total, and holds the sum of a column."""
    last = [str(cell).strip() for cell in table.iloc[-1]]
    called = [
        j for j, cell in enumerate(last) if _TOTAL.fullmatch(cell) and (table.iloc[:, j] == table.iat[-1, j]).sum() == 1
    ]
    for j in range(table.shape[1]) if called and len(table) > 2 else ():
        with suppress(InputError):
            values = parse_numbers(table.iloc[:, [j]], table.columns[j])[0]
            if values[-1] and np.isclose(values[-1], np.nansum(values[:-1]), rtol=0.02):
                return table.iloc[:-1]
    return table


def data_rows(table: pd.DataFrame, aligned: bool = False) -> pd.DataFrame:
    """The table without its total. ``aligned`` says that an output should have a row for each of the file's."""
    name, kept = table.attrs["name"], without_total(table)
    if len(kept) < len(table):
        warn(f"{name}, row {table.index[-1]} is the total of the rows above, and is left out.")
    if aligned and table.attrs["empty"]:
        rows = listed(sorted(table.attrs["empty"], key=int), 5).replace("'", "")
        warn(f"{name}: the output has no row for the empty row {rows}. Add an identifier column to match rows.")
    return kept


def row_names(table: pd.DataFrame) -> Array | None:
    """An unnamed first column, unless it is empty or only counts the rows."""
    if table.columns[0]:
        return None
    names = text_of(table.iloc[:, :1], "")
    counting = any((names == np.arange(start, start + len(names)).astype(str)).all() for start in (0, 1))
    return None if counting or not any(names) else names


def typed(labels: Array) -> Array:
    """Whole numbers where each label reads back exactly as it was written, so that 007 stays text."""
    try:
        numbers = labels.astype(np.int64)
    except (ValueError, OverflowError):
        return labels
    return numbers if (numbers.astype(str) == labels).all() else labels
