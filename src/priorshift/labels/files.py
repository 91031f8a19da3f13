"""A file of labels, and the table's rows that they are for. It is a filled-in sheet, or identifiers and labels.

Each ``line`` of the file is paired with each ``row`` of the table that it may mean, until one pair is left.
"""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, quoted
from priorshift.core.arrays import Array
from priorshift.labels.keys import KEY, KEY_PATTERN, LABEL, checksums, identifier, plain
from priorshift.labels.sheet import named_as_opinion
from priorshift.tables import columns
from priorshift.tables.identifiers import named_as_identifier
from priorshift.tables.origin import origin
from priorshift.tables.reader import read_table
from priorshift.tables.spelling import match_names


class Labels(NamedTuple):
    """For each row of the table: its label or "", and whether it was ``drawn`` to get one."""

    text: Array
    drawn: Array


def _label_column(given: pd.DataFrame, table: pd.DataFrame) -> str:
    names = columns.named_columns(given)
    its_own = [name for name in names if name not in match_names(names, table.columns)]
    for found in (match_names([LABEL], names).values(), its_own, match_names(["label", "class"], names).values()):
        if len(found) == 1 and KEY not in found:
            return next(iter(found))
    problem = f"It is unclear which column of {origin(given).name} has the labels: it has {listed(names)}"
    raise InputError(f"{problem}. Call that column {LABEL}.")


def _pairs(wanted: Array, present: Array) -> pd.DataFrame:
    """With the same identifier: as it is spelt, or failing that as a spreadsheet may have respelt it."""
    lines = pd.DataFrame({"line": np.arange(len(wanted)), "id": wanted})
    rows = pd.DataFrame({"row": np.arange(len(present)), "id": present})
    pairs = lines.merge(rows)
    others = lines[~lines["id"].isin(present)]
    if len(others):
        respelt = others.assign(id=others["id"].map(plain)).merge(rows.assign(id=rows["id"].map(plain)))
        pairs = pd.concat([pairs, respelt])
    return pairs[pairs["id"] != ""].assign(unchanged=False)


def _by_key(given: pd.DataFrame, table: pd.DataFrame, shared: Sequence[str], used: Sequence[str]) -> pd.DataFrame:
    """A row is ``unchanged`` if it has the key's checksum. A number is no row's own, so with it that is required."""
    keys = pd.Series(columns.text_of(given, KEY), dtype="str").str.extract(KEY_PATTERN).fillna("")
    if name := keys["column"].max():
        pairs = _pairs(keys["value"].to_numpy(), columns.text_of(table, columns.find_column(table, name)))
    else:
        pairs = _pairs(keys["number"].to_numpy(), np.arange(1, len(table) + 1).astype(str))
    stated = keys["checksum"].str.lower().to_numpy()[pairs["line"]]
    on_the_sheet = [*shared] if name else [*shared, *used]
    every = set(table.columns) - {"", KEY, LABEL}
    for covered, spelt in product([on_the_sheet, every], [plain, str]):  # 0.3 took every cell, as it was spelt
        pairs["unchanged"] |= checksums(table, pairs["row"].to_numpy(), covered, spelt) == stated
    return pairs if name else pairs[pairs["unchanged"]]


def _identifier(given: pd.DataFrame, table: pd.DataFrame, shared: Mapping[str, str]) -> str:
    """Of a file without keys, as the file calls it."""
    named = [heading for heading, name in shared.items() if named_as_identifier(name)]
    found = identifier(table, list(shared.values()), [])
    if found := next((heading for heading, name in shared.items() if name == found), None) or next(iter(named), None):
        return found
    raise InputError(
        f"No column of {origin(given).name} says which rows of {origin(table).name} its labels are for. Give both "
        "files a column of the same name that tells all rows apart, or fill in a sheet from --to-label."
    )


def _contradictions(given: pd.DataFrame, heading: str, table: pd.DataFrame, name: str, pairs: pd.DataFrame) -> Array:
    """The pairs whose cells differ in this column.

    Where the table's row is unchanged, a spreadsheet may have rewritten the cell. It then must not be another row's.
    """
    said = columns.text_of(given, heading)[pairs["line"]]
    held = columns.text_of(table.iloc[pairs["row"]], name)
    differs = said != held
    differs[differs] = [plain(a) not in ("", plain(b)) for a, b in zip(said[differs], held[differs], strict=True)]
    if not differs.any():
        return differs
    elsewhere = pd.Index(said).isin(columns.text_of(table, name)) | pd.Index(said).map(plain).isin([*map(plain, held)])
    return differs & (elsewhere | ~pairs["unchanged"].to_numpy())


def read_labels(path: str, table: pd.DataFrame, used: Sequence[str]) -> Labels:
    """``used`` are the table's columns that hold the model's outputs."""
    given = read_table(path, origin(table).how)
    file = origin(table).name
    given = given.rename(columns=dict.fromkeys(match_names([KEY], given.columns).values(), KEY))
    label = _label_column(given, table)
    shared = match_names([name for name in given.columns if name not in ("", KEY, label)], table.columns)
    if KEY in given:
        key = KEY
        pairs = _by_key(given, table, list(shared.values()), used)
    else:
        key = _identifier(given, table, shared)
        pairs = _pairs(columns.text_of(given, key), columns.text_of(table, shared[key]))
    labels = columns.text_of(given, label)
    lines = np.arange(len(given))
    if (foreign := (labels != "") & ~np.isin(lines, pairs["line"])).any():
        remedy = "Give the table that it is from, or remove the line. A table without an identifier must not change."
        raise columns.cell_error(given, key, foreign, f"is no row of {file}. {remedy}")

    pairs = pairs[pairs["unchanged"] == pairs.groupby("line")["unchanged"].transform("max")]
    for heading, name in shared.items():
        if name not in used and not named_as_opinion(name):
            pairs = pairs[~_contradictions(given, heading, table, name, pairs)]
            if (wrong := (labels != "") & ~np.isin(lines, pairs["line"])).any():
                problem = f"is not what {file} has in the row that {quoted(key)} names, so the label may be another's"
                remedy = "If columns were sorted apart, undo that. If only this column has changed, delete it here."
                raise columns.cell_error(given, heading, wrong, f"{problem}. {remedy}")
    if (several := (labels != "") & (np.bincount(pairs["line"], minlength=len(given)) > 1)).any():
        remedy = "Add the columns that tell them apart, such as their group."
        raise columns.cell_error(given, key, several, f"could be any of several rows of {file}. {remedy}")

    text = np.full(len(table), "", object)
    drawn = np.zeros(len(table), bool)
    drawn[pairs["row"]] = KEY in given or len(given) < len(table)  # a list of all rows is no sample
    line, row = pairs[labels[pairs["line"]] != ""][["line", "row"]].to_numpy(int).T
    text[row] = labels[line]
    if (twice := np.isin(lines, line[text[row] != labels[line]])).any():
        raise columns.cell_error(given, key, twice, "is there twice, with different labels. Keep one.")
    return Labels(text, drawn)
