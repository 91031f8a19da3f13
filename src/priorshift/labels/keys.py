"""What ties a label to its row: the table's identifier or else the row's number, and a checksum of its cells.

A spreadsheet rewrites cells, such as 007 and 2024-01. It leaves alone a key such as ``id = 007 #1c291ca3``.
"""

import re
import zlib
from collections.abc import Callable, Collection, Sequence

import numpy as np
import pandas as pd

from priorshift.core.arrays import Array
from priorshift.tables import columns
from priorshift.tables.identifiers import named_as_identifier
from priorshift.tables.missing import MISSING
from priorshift.tables.spelling import canonical

KEY, LABEL = "sampled_row", "known_label"
KEY_PATTERN = r"(?is)^(?:row (?P<number>\d+)|(?P<column>.+?) = (?P<value>.*)) #(?P<checksum>[0-9a-f]{8})$"
_FRACTION = re.compile(r"-?\d*\.\d+(e[+-]?\d+)?")
_LONGEST = 100  # letters of an identifier


def plain(cell: str) -> str:
    """What is left of a cell when another program saves the table: a number's value, and letters without their case."""
    text = "" if cell.lower() in MISSING else canonical(cell)
    return f"{float(text):.9g}" if _FRACTION.fullmatch(text) else text


def with_row_names(table: pd.DataFrame) -> pd.DataFrame:
    """An unnamed first column of names is called "row", as in the output."""
    names = columns.row_names(table)
    return table if names is None or "row" in table else table.set_axis(["row", *table.columns[1:]], axis=1)


def identifier(table: pd.DataFrame, names: Sequence[str], by: Sequence[str]) -> str | None:
    """The first of these columns that tells all rows apart. One that is named like an id need only do so in a group."""

    def tells_apart(name: str, rows: pd.DataFrame) -> bool:
        cells = pd.Series(columns.text_of(rows, name), dtype="str")
        if not cells.str.len().between(1, _LONGEST).all() or cells.str.fullmatch(_FRACTION.pattern).any():
            return False
        return not rows[list({name, *by}) if named_as_identifier(name) else [name]].duplicated().any()

    likeliest = sorted((name for name in names if " = " not in name), key=lambda name: not named_as_identifier(name))
    return next((name for name in likeliest if tells_apart(name, table.head(1000)) and tells_apart(name, table)), None)


def checksums(table: pd.DataFrame, rows: Array, names: Collection[str], spelt: Callable[[str], str] = plain) -> Array:
    """Of these rows' cells in these columns, in the table's order of columns."""
    part = table.iloc[rows]
    cells = [columns.text_of(part, name) for name in table.columns if name in names]
    texts = (ascii([spelt(column[i]) for column in cells]) for i in range(len(rows)))
    return np.array([f"{zlib.crc32(text.encode()):08x}" for text in texts], object)


def keys(table: pd.DataFrame, rows: Array, shown: Sequence[str], used: Sequence[str], column: str | None) -> list[str]:
    """Without an identifier ``column``, the checksum also covers the model's outputs, which are in ``used``."""
    if column is None:
        starts = [f"row {row + 1}" for row in rows]
        covered = [*shown, *used]
    else:
        starts = [f"{column} = {cell}" for cell in columns.text_of(table.iloc[rows], column)]
        covered = [*shown]
    return [f"{start} #{checksum}" for start, checksum in zip(starts, checksums(table, rows, covered), strict=True)]
