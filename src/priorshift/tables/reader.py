"""The one table reader: delimited text, ARFF, Parquet and xlsx, plain, gzipped or zipped, told apart by content."""

import gzip
import io
import re
import warnings
import zipfile
from collections import Counter
from datetime import datetime
from pathlib import Path

import pandas as pd

from priorshift._utils.errors import InputError, listed, reading, warn
from priorshift.tables import delimited
from priorshift.tables.arff import read_arff
from priorshift.tables.escape import from_csv
from priorshift.tables.header import check_size, text_frame

MAX_BYTES = 2**30
_BESIDE_A_TABLE = re.compile(r"/$|(^|/)(\.|__MACOSX/|readme|licen[cs]e|index$)|\.(names|md|pdf|html?)$", re.IGNORECASE)


class _Fixed(frozenset[str]):
    """pandas copies a frame's ``attrs`` deeply for each column that is taken, which is slow for a wide table."""

    def __deepcopy__(self, memo: object) -> "_Fixed":
        return self


def _check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES / 2**30:g} GiB unpacked, the limit. Split it into parts.")


def _damage(kind: str) -> str:
    return f"is damaged, or is not {kind}: {{}}. Save or copy it again."


def _unzipped(content: bytes, name: str) -> bytes:
    """The one table of a zip file. A workbook is a zip file too, and stays whole."""
    with reading(name, _damage("a zip file or an xlsx workbook")), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return content
        files = [file for file in archive.namelist() if not _BESIDE_A_TABLE.search(file)]
        if len(files) != 1:
            held = f"the files {listed(files)}" if files else "no table"
            raise InputError(f"{name} holds {held}. Unpack it, and name the one table to read.")
        with archive.open(files[0]) as stream:
            return stream.read(MAX_BYTES + 1)


def _content(path: Path, name: str) -> bytes:
    with reading(name, "cannot be read: {}. Check the path and the disk."):
        _check_bytes(path.stat().st_size, name)
        content = path.read_bytes()
    if content.startswith(b"PK\x03\x04"):
        content = _unzipped(content, name)
    if content.startswith(b"\x1f\x8b"):
        with reading(name, "is a cut-off or damaged gzip file. Copy it again."):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    _check_bytes(len(content), name)
    return content


def _parquet(content: bytes, name: str) -> pd.DataFrame:
    import pyarrow.parquet

    with reading(name, _damage("a Parquet file")):
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        check_size(file.metadata.num_rows * file.metadata.num_columns, name)
        # An index that pandas stored has no name, as in a CSV file.
        names = ["" if column.startswith("__index_level_") else column for column in file.schema_arrow.names]
        frame = file.read().to_pandas(ignore_metadata=True, integer_object_nulls=True).set_axis(names, axis=1)
    return frame.set_axis(range(1, len(frame) + 1))


def _as_in_csv(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return f"{value:.0f}"
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)


def _xlsx(content: bytes, name: str, header: bool) -> pd.DataFrame:
    import openpyxl

    with reading(name, _damage("an xlsx workbook")), warnings.catch_warnings(action="ignore"):
        _check_bytes(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()), name)
        book, sheets = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True), {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some writers state a wrong size
            values = []
            for row in sheet.values:
                values.append(row)
                check_size(len(values) * len(row), name)
            if sheet.sheet_state == "visible" and sum(any(v not in (None, "") for v in row) for row in values) > 1:
                sheets[sheet.title] = values
    tables = {title: values for title, values in sheets.items() if max(map(len, values)) > 1} or sheets
    if len(tables) > 1:
        warn(f"{name} has tables on the sheets {listed(tables)}. Only the first is read.")
    values = next(iter(tables.values()), [])
    width = max(map(len, values), default=0)
    cells = ([*map(_as_in_csv, row), *[""] * (width - len(row))] for row in values)
    frame = text_frame(enumerate(cells, 1), name, header)
    frame.attrs["typed"] = {j for row in values for j, value in enumerate(row) if isinstance(value, float)}
    return frame


def _parse(content: bytes, name: str, header: bool) -> tuple[pd.DataFrame, str | None]:
    if content.startswith(b"PAR1\x15"):
        return _parquet(content, name), None
    if content.startswith(b"PK\x03\x04"):
        return _xlsx(content, name, header), None
    text = delimited.decode(content, name)
    first = next((line for line in text if line.strip() and not line.lstrip().startswith("%")), "")
    text.seek(0)
    if re.match(r"\s*@relation\s", first, re.IGNORECASE):
        return read_arff(text, name), None
    separator = delimited.find_separator(text)
    return text_frame(delimited.rows(text, separator, name), name, header, separator), separator


def read_table(path: str | Path, unique_names: bool = True, header: bool = True) -> pd.DataFrame:
    """The table's cells as the file has them, indexed by row number; ``columns`` turns them into values.

    Columns without a name, such as an exported index, are named "". ``attrs`` holds the file's name, its
    separator, its ``empty`` rows, and the columns that it declares to be ``text`` or stores as ``typed`` numbers.
    Without a ``header``, the columns of a text file or a workbook are named 1, 2, 3, ...
    """
    name = str(path)
    frame, separator = _parse(_content(Path(path), name), name, header)
    names = [str(column).strip().lstrip("\ufeff") for column in frame.columns]
    frame.columns = [from_csv(column) for column in names] if separator else names
    if twice := [column for column, count in Counter(frame.columns).items() if unique_names and column and count > 1]:
        raise InputError(f"{name} has more than one column {listed(twice)}. Give each column its own name.")
    if frame.empty:
        raise InputError(f"{name} has a header but no rows. Give a header row with rows under it.")
    found = frame.attrs
    frame.attrs = {"name": name, "separator": separator}
    frame.attrs["empty"] = _Fixed(map(str, found.get("empty", [])))
    for key in ("text", "typed"):
        frame.attrs[key] = _Fixed(frame.columns[j] for j in found.get(key, ()) if j < frame.shape[1])
    return frame
