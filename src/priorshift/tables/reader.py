"""The one table reader: delimited text, ARFF, Parquet and xlsx, plain, gzipped or zipped, told apart by content."""

import gzip
import io
import re
import warnings
import zipfile
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, reading
from priorshift.tables import delimited
from priorshift.tables.arff import read_arff
from priorshift.tables.escape import from_csv
from priorshift.tables.frames import text_columns
from priorshift.tables.header import MAX_CELLS, check_size, text_frame
from priorshift.tables.origin import Origin, Reading
from priorshift.tables.outputs import with_plain_note

MAX_BYTES = 2**30
_UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an xls workbook, or one with a password",
    rb"\x93NUMPY": "a NumPy array",
    rb"ARROW1\0": "a Feather file",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "packed with bzip2, xz or zstd",
    rb'\s*(\[\s*)?\{\s*"[^"]*"\s*:': "JSON",
    rb"(?i)\s*<(!doctype|html|\?xml)": "a web page or XML",
}
_BESIDE_A_TABLE = re.compile(r"/$|(^|/)(\.|__MACOSX/|readme|licen[cs]e|index$)|\.(names|md|pdf|html?)$", re.IGNORECASE)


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
    """As pandas reads it, but whole numbers stay whole beside a gap, lists stay exact, and an index is a column."""
    import pyarrow.parquet

    unread = "has a column that cannot be read here: {}. Save it without that column, or upgrade pyarrow."
    with reading(name, _damage("a Parquet file")):
        file = pyarrow.parquet.ParquetFile(io.BytesIO(content))
        check_size(file.metadata.num_rows * file.metadata.num_columns, name)
        try:
            table = with_plain_note(file.read())
        except NotImplementedError as error:
            raise InputError(f"{name} {unread.format(error)}") from error
    with reading(name, unread):
        nested = {kind: pd.ArrowDtype(kind) for kind in table.schema.types if pyarrow.types.is_nested(kind)}
        frame = table.to_pandas(integer_object_nulls=True, types_mapper=nested.get)
    index = frame.index.to_frame(index=False).set_axis([level or "" for level in frame.index.names], axis=1)
    kept = [level not in frame.columns and bool(level or not isinstance(frame.index, pd.RangeIndex)) for level in index]
    frame = pd.concat([index.loc[:, kept], frame.reset_index(drop=True)], axis=1).set_axis(range(1, len(frame) + 1))
    nominal = {j for j, dtype in enumerate(frame.dtypes) if isinstance(dtype, pd.CategoricalDtype)}
    frame.attrs = {"text": np.flatnonzero(text_columns(frame)), "nominal": nominal, "parquet": True}
    return frame


def _xlsx(content: bytes, name: str, how: Reading) -> pd.DataFrame:
    from priorshift.tables.workbook import read_workbook  # which is slow to import

    with reading(name, _damage("an xlsx workbook")), warnings.catch_warnings(action="ignore"):
        archive = zipfile.ZipFile(io.BytesIO(content))
        if "mimetype" in archive.namelist():
            raise InputError(f"{name} is an OpenDocument file, which cannot be read. Save it as xlsx or CSV.")
        _check_bytes(sum(part.file_size for part in archive.infolist()), name)
        return read_workbook(archive, name, how.header, how.sheet)


def _parse(content: bytes, name: str, how: Reading) -> tuple[pd.DataFrame, str | None]:
    if content.startswith(b"PAR1\x15"):
        return _parquet(content, name), None
    if content.startswith(b"PK\x03\x04"):
        return _xlsx(content, name, how), None
    for start, kind in _UNREAD.items():
        if re.match(start, content):
            raise InputError(f"{name} is {kind}, which cannot be read. Save it as CSV, Parquet or xlsx.")
    content = delimited.decode(content, name, how.encoding).encode(errors="replace")
    text = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    first = next((line for line in text if line.strip() and not line.lstrip().startswith("%")), "")
    text.seek(0)
    if re.match(r"\s*@relation\s", first, re.IGNORECASE):
        return read_arff(text, name), None
    separator = delimited.find_separator(text)
    if len(content) > MAX_CELLS and separator != " ":  # prose may hold the separator, and a cell may span lines
        lines = content.count(b"\n")
        width = max(line.count(separator) for line in islice(text, 5)) + 1
        check_size(min(content.count(separator.encode()) + lines, lines * width) - width, name)
        text.seek(0)
    return text_frame(delimited.rows(text, separator, name), name, how.header, separator), separator


def read_table(path: str | Path, how: Reading | None = None, unique_names: bool = True) -> pd.DataFrame:
    """The table's cells as the file has them, indexed by row number; ``columns`` turns them into values.

    Columns without a name, such as an exported index, are named "". ``attrs["origin"]`` has the rest that is known.
    """
    name = str(path)
    how = how or Reading()
    frame, separator = _parse(_content(Path(path), name), name, how)
    names = [str(column).strip().lstrip("\ufeff") for column in frame.columns]
    frame.columns = [from_csv(column) for column in names] if separator else names
    if twice := [column for column, count in Counter(frame.columns).items() if unique_names and column and count > 1]:
        raise InputError(f"{name} has more than one column {listed(twice)}. Give each column its own name.")
    if frame.empty:
        raise InputError(f"{name} has a header but no rows. Give a header row with rows under it.")
    found = frame.attrs
    text, nominal, typed = (
        {frame.columns[j] for j in found.get(key, ()) if j < frame.shape[1]} for key in ("text", "nominal", "typed")
    )
    frame.attrs = {
        "origin": Origin(name, how, separator, "parquet" in found, text, nominal, typed, found.get("empty", []))
    }
    return frame
