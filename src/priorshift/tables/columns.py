"""Values from the columns of a table that ``read_table`` returned, with errors that name the cell."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, about, listed, quoted
from priorshift.core.arrays import LARGEST, Array
from priorshift.tables.delimited import NUMBER
from priorshift.tables.escape import from_csv
from priorshift.tables.frames import as_dates, as_text, holds_dates, holds_text, tidy_categories
from priorshift.tables.missing import MISSING
from priorshift.tables.numbers import parse_numbers
from priorshift.tables.order import Groups
from priorshift.tables.origin import origin
from priorshift.tables.outputs import is_parquet
from priorshift.tables.spelling import match_labels, match_names, unified

_NOTED = 5  # respellings in one column
MAX_LABEL = 1_000
_TOTAL = re.compile(r"(?i)(?:grand )?totals?:?|sum:?|all|gesamt(?:ergebnis)?|summe")


def class_indices(text: Array, classes: list[str], where: str, exact: bool = False) -> tuple[Array, list[str]]:
    """Each label's class, or -1 for a missing one. Also the labels that are no class, whose indices follow."""
    codes, spellings = pd.factorize(text)
    missing = set(MISSING) - {name.lower() for name in classes}  # a class may be called None
    given = [label for label in spellings if label.lower() not in missing]
    found = {label: label for label in given} if exact else match_labels(given, classes, where)
    others = np.array([label for label in given if label not in found], object)
    found |= dict(zip(others, unified(others, "", None)[0], strict=True))
    new = sorted(set(found.values()) - set(classes))
    return pd.Index(classes + new).get_indexer([found.get(label, "") for label in spellings])[codes], new


def find_columns(table: pd.DataFrame, wanted: Sequence[str]) -> list[str]:
    wanted = [name.strip() for name in wanted]
    present = named_columns(table)
    found = match_names(wanted, present)
    if missing := [name for name in wanted if name not in found]:
        numeric = sum(map(bool, map(NUMBER.fullmatch, present))) > len(present) / 2
        remedy = "They look like values, so add a header row." if numeric else "Check the spelling, and the header row."
        name = origin(table).name
        raise InputError(f"{name} has no column {listed(missing)}. Its columns are {listed(present)}. {remedy}")
    return [found[name] for name in wanted]


def find_column(table: pd.DataFrame, wanted: str) -> str:
    return find_columns(table, [wanted])[0]


def named_columns(table: pd.DataFrame, without: Collection[str] = ()) -> list[str]:
    return [name for name in table.columns if name and name not in without]


def cell_error(table: pd.DataFrame, column: str, mask: Array, problem: str) -> InputError:
    """An error about the first cell of ``mask``."""
    row = int(np.argmax(mask))
    cell = table[column].iloc[row]
    shown = "an empty cell" if pd.isna(cell) or not str(cell).strip() else quoted(str(cell)[:60])
    return InputError(f"{origin(table).name}, row {table.index[row]}, column {quoted(column)}: {shown} {problem}")


def _text(table: pd.DataFrame, column: str, whole: bool = False) -> pd.Series:
    """Even a ``whole`` cell loses its padding where every cell has some, since that is the file's layout."""
    cells = table[column]
    given = as_text(cells).fillna("")
    text = given.str.strip()
    if whole and (text == given)[text != ""].any():
        text = given
    if cells.dtype.kind == "f":
        text = text.str.removesuffix(".0")
    if cells.dtype.kind == "M":
        text = text.str.removesuffix(" 00:00:00")
    return text.map(from_csv) if origin(table).separator and text.str.startswith("'").any() else text


def text_of(table: pd.DataFrame, column: str) -> Array:
    """The cells as typed, without padding; "" where empty. A typed file's whole numbers get no decimals."""
    return _text(table, column).to_numpy(dtype=object)


def copied(table: pd.DataFrame, column: str, output: str) -> Any:
    """The cells for that output. From Parquet to Parquet they keep their type."""
    return table[column].array if origin(table).is_parquet and is_parquet(output) else _text(table, column, True).array


def _spelt_one_way(table: pd.DataFrame, column: str) -> Array:
    """The text of a column of classes or groups. Categories that the file lists stay apart."""
    file = origin(table)
    remedy = "Say which with --spellings merge or --spellings keep, or a study's `spellings`."
    where = f"{file.name}, column {quoted(column)}"
    choice = file.how.spellings or ("keep" if column in file.nominal else None)
    text, notes = unified(
        _text(table, column), column, f"{where} has {{}}, which may or may not be the same. {remedy}", choice
    )
    file.notes += [f"{where}: {note}" for note in notes[:_NOTED]]
    return text


def groups_of(table: pd.DataFrame, names: Sequence[str]) -> Groups:
    """A Parquet column that holds no text keeps its type."""
    cells = {}
    for name in names:
        is_text = not origin(table).is_parquet or pd.api.types.infer_dtype(table[name]) in ("string", "bytes", "mixed")
        cells[name] = _spelt_one_way(table, name) if is_text else table[name].array
    with about(origin(table).name):
        return Groups.of(pd.DataFrame(cells, index=range(len(table))))


def _check_labels(table: pd.DataFrame, column: str) -> None:
    lengths = _text(table, column).str.len().to_numpy()
    if not lengths.all():
        raise cell_error(table, column, lengths == 0, "is no label. Fill it in, or remove the row.")
    if lengths.max() > MAX_LABEL:
        problem = f"is too long for a label, where the limit is {MAX_LABEL} characters. Shorten it."
        raise cell_error(table, column, lengths > MAX_LABEL, problem)


def labels_of(table: pd.DataFrame, column: str) -> Array:
    _check_labels(table, column)
    return text_of(table, column)


def classes_of(table: pd.DataFrame, column: str) -> Array:
    """Labels that say what the classes are."""
    _check_labels(table, column)
    return _spelt_one_way(table, column).astype(str)


def _finite(table: pd.DataFrame, column: str, values: Array) -> Array:
    if (infinite := np.abs(values) > LARGEST).any():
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


def _check_numbers(table: pd.DataFrame, column: str, words: Array) -> None:
    if words.any():
        raise cell_error(table, column, words, "is not a number. Write a number there.")


def numbers_of(table: pd.DataFrame, column: str, largest: float = np.inf) -> Array:
    """Of a feature, with NaN where it is missing. Dates stay dates. ``largest`` is as for ``parse_numbers``."""
    if holds_dates(table[column]):
        with about(origin(table).name):
            return as_dates(table[column]).to_numpy("M8[us]")
    values, words = _numbers_or_truths(table, column, largest)
    _check_numbers(table, column, words)
    return _finite(table, column, values)


def required_numbers(table: pd.DataFrame, column: str) -> Array:
    """Of a column that must have a number in every cell. It may be infinite."""
    values, _ = parse_numbers(table, column)
    _check_numbers(table, column, np.isnan(values))
    return values


def categories_of(table: pd.DataFrame, column: str) -> Array:
    return tidy_categories(text_of(table, column))


def _inferred(table: pd.DataFrame, column: str, remedy: str) -> Array | pd.Categorical:
    """Numbers if every cell is one; an error if words look like slips among numbers; else categories."""
    values, words = _numbers_or_truths(table, column)
    if not words.any():
        return _finite(table, column, values)
    if not holds_text(values, words):
        problem = f"is not a number, unlike most of its column. Correct it or empty it; {remedy}."
        raise cell_error(table, column, words, problem)
    return pd.Categorical(categories_of(table, column))


def features_of(
    table: pd.DataFrame, without: Collection[str], text: Collection[str], numbers: Collection[str], remedy: str
) -> pd.DataFrame:
    """Every other named column, as floats or as text. ``remedy`` says how to declare a column of text."""
    names = named_columns(table, without)
    if not names:
        raise InputError(f"{origin(table).name} has no feature column. Check its header and separator.")
    text = {*text, *origin(table).text} - set(numbers)
    others = table[[name for name in names if name not in text]]  # only these can show how numbers are written
    cells: dict[str, Any] = {}
    for name in names:
        if name in text:
            cells[name] = pd.Categorical(categories_of(table, name))
        elif name in numbers or holds_dates(table[name]):
            cells[name] = numbers_of(others, name)
        else:
            cells[name] = _inferred(others, name, remedy)
    return pd.DataFrame(cells)


def without_total(table: pd.DataFrame) -> pd.DataFrame:
    """Less a last row that calls itself a total, and holds the sums of its columns."""
    last = [str(cell).strip() for cell in table.iloc[-1]]
    called = [
        j for j, cell in enumerate(last) if _TOTAL.fullmatch(cell) and (table.iloc[:, j] == table.iat[-1, j]).sum() == 1
    ]
    sums = []
    for j in range(table.shape[1]) if called and len(table) > 2 else ():
        with suppress(InputError):
            values = parse_numbers(table.iloc[:, [j]], table.columns[j])[0]
            sums += [np.isclose(values[-1], np.nansum(values[:-1]), rtol=0.02)] if np.nan_to_num(values[-1]) else []
    return table.iloc[:-1] if sums and np.mean(sums) >= 1 / 4 else table  # some columns may show their mean


def data_rows(table: pd.DataFrame) -> pd.DataFrame:
    """The table without its total."""
    file, kept = origin(table), without_total(table)
    if len(kept) < len(table):
        file.notes.append(f"{file.name}, row {table.index[-1]} is the total of the rows above, and is left out.")
    return kept


def check_aligned(table: pd.DataFrame, used: Sequence[str]) -> None:
    """For a table whose rows are matched to others by position. An empty row is layout, unless these columns could
    all be missing in a row: where there is only one, or others have gaps."""
    file = origin(table)
    if file.empty and (table.shape[1] == 1 or any((text_of(table, name) == "").any() for name in used)):
        raise InputError(
            f"{file.name}, row {file.empty[0]} is empty: it could be a row without values, or no row at all. Delete "
            "it, write its values or NA, or give the table an identifier column, by which rows can be matched."
        )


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
