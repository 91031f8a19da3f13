"""A sheet of random rows to label, and its way back into the table that it was drawn from."""

import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError
from priorshift.core.arrays import Array, stream
from priorshift.tables import columns
from priorshift.tables.order import Groups
from priorshift.tables.origin import Reading, origin
from priorshift.tables.reader import read_table

KEY, LABEL = "sampled_row", "known_label"


def _rows(table: pd.DataFrame, rows: Array) -> pd.DataFrame:
    """As text, after a key of the row's place and a checksum of its cells, which a spreadsheet leaves alone."""
    part, names = table.iloc[rows], [name for name in table.columns if name not in ("", KEY, LABEL)]
    cells = pd.DataFrame({name: columns.text_of(part, name) for name in names})
    checksums = (zlib.crc32(ascii(row).encode()) for row in cells.to_numpy().tolist())
    cells.insert(0, KEY, [f"row {row + 1} #{checksum:08x}" for row, checksum in zip(rows, checksums, strict=True)])
    return cells


def sheet(table: pd.DataFrame, groups: Groups, size: int, known: Array | None) -> pd.DataFrame:
    """``size`` rows of each group. They start with its ``known`` ones, so that a larger sheet loses no label."""
    known, chosen = np.full(len(table), "", object) if known is None else known, []
    for name, rows in zip(groups.names, groups.rows, strict=True):
        done, others = rows[known[rows] != ""], stream("to label", name).permutation(rows)
        chosen += [done, others[known[others] == ""][: max(size - len(done), 0)]]
    found = _rows(table, rows := np.concatenate(chosen))
    found.insert(1, LABEL, known[rows])
    return found


def check_unfilled(path: str, how: Reading) -> None:
    if Path(path).is_file() and Path(path).stat().st_size:
        table = read_table(path, how)
        if LABEL not in table.columns or (columns.text_of(table, LABEL) != "").any():
            raise InputError(f"--to-label {path} exists, and may hold labels that would be lost. Choose another name.")


def filled_in(path: str, table: pd.DataFrame) -> Array:
    """For each row of the table, its label on this sheet, or ""."""
    given = read_table(path, origin(table).how)
    key, label = columns.find_columns(given, [KEY, LABEL])
    given = given[columns.text_of(given, label) != ""]
    keys, labels = np.strings.lower(columns.text_of(given, key).astype(str)), columns.text_of(given, label)
    rows = np.array([int(found[1]) - 1 if (found := re.match(r"row (\d{1,9}) ", own)) else 0 for own in keys], int)
    if (foreign := _rows(table, rows.clip(0, len(table) - 1))[KEY].to_numpy() != keys).any():
        problem = f"is no row of {origin(table).name}. Give the table that the sheet was drawn from, as it was then."
        raise columns.cell_error(given, key, foreign, problem)
    text = np.full(len(table), "", object)
    text[rows] = labels
    if (twice := text[rows] != labels).any():
        raise columns.cell_error(given, key, twice, "is there twice, with different labels. Keep one.")
    return text
