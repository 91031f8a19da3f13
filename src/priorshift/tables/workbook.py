"""The one table of an xlsx workbook, with its cells as a CSV file would have them."""

import re
import zipfile
from typing import Any

import openpyxl
import pandas as pd

from priorshift._utils.errors import InputError, listed, quoted
from priorshift.tables.frames import as_typed
from priorshift.tables.header import check_size, text_frame


def _open(archive: zipfile.ZipFile, values: bool) -> Any:
    book = openpyxl.load_workbook(archive.fp, read_only=True, data_only=values)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers state a wrong size
    return book


def _is_table(sheet: Any) -> tuple[bool, bool]:
    """Whether it has two filled rows, and whether those have two columns."""
    filled = (count for row in sheet.values if (count := sum(value not in (None, "") for value in row)))
    counts = [count for count, _ in zip(filled, range(200), strict=False)]
    return len(counts) > 1, len(counts) > 1 and max(counts) > 1


def _title(book: Any, name: str, wanted: str | None) -> str:
    if wanted in book.sheetnames:
        return str(wanted)
    kinds = {sheet.title: _is_table(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    titles = [title for title, kind in kinds.items() if kind == max(kinds.values())]
    if len(titles) > 1 and any(kinds[titles[0]]):
        remedy = f"There is no sheet {quoted(wanted)}." if wanted else "Name one with --sheet, or a study's `sheet`."
        raise InputError(f"{name} has tables on the sheets {listed(titles)}. {remedy}")
    return titles[0]


def _check_formulas(written: Any, computed: Any, pending: bool, name: str) -> None:
    """A program that writes formulas leaves them without values, or with zeros and a ``pending`` recalculation."""
    pairs = (pair for rows in zip(written.rows, computed.rows, strict=True) for pair in zip(*rows, strict=True))
    results = [result for cell, result in pairs if cell.data_type == "f"]
    lacking = [result for result in results if result.value is None and result.data_type == "n"]
    if pending and all(result.value == 0 for result in results):
        lacking = results
    if lacking:
        raise InputError(
            f"{name}: {len(lacking):,} cells, from {lacking[0].coordinate} on, hold formulas without values. Open the "
            "workbook in a spreadsheet and save it, which works them out."
        )


def _as_in_csv(value: object) -> str:
    return str(value).upper() if isinstance(value, bool) else as_typed(value)


def _unmerged(frame: pd.DataFrame, sheet: bytes) -> pd.DataFrame:
    """Under the header, each cell of a merged range gets the value of its first. A title stays one cell."""
    if not (ranges := re.findall(rb'mergeCell ref="(.+?)"', sheet)):
        return frame
    cells = frame.to_numpy(object)
    for merged in ranges:
        left, top, right, bottom = openpyxl.utils.range_boundaries(merged.decode())
        if top in frame.index:
            first, end = frame.index.searchsorted([top, bottom + 1])
            cells[first:end, left - 1 : right] = cells[first, left - 1 : left]
    frame[:] = cells
    return frame


def read_workbook(archive: zipfile.ZipFile, name: str, header: bool, sheet: str | None) -> pd.DataFrame:
    """``attrs["typed"]`` has the positions of the columns that store fractions as numbers."""
    written = _open(archive, False)
    values = []
    title = _title(written, name, sheet)
    computed = _open(archive, True)[title]
    markup = archive.read(computed._worksheet_path)  # which alone shows merged cells, when openpyxl only reads
    if re.search(rb"<(\w+:)?f[ >]", markup):
        pending = "xl/workbook.xml" in archive.namelist() and b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        _check_formulas(written[title], computed, pending, name)
    for row in computed.values:
        values.append(row)
        check_size(len(values) * len(row), name)
    width = max(map(len, values), default=0)
    cells = ([*map(_as_in_csv, row), *[""] * (width - len(row))] for row in values)
    frame = _unmerged(text_frame(enumerate(cells, 1), name, header), markup)
    frame.attrs["typed"] = {j for row in values for j, value in enumerate(row) if isinstance(value, float)}
    return frame
