"""Rows of cells from delimited text, whatever its encoding and separator."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import charset_normalizer

from priorshift._utils.errors import InputError, warn

Row = tuple[int, list[str]]  # the number that an editor or a spreadsheet shows for a row, and its cells

# In a tie the earlier wins: decimal commas split a semicolon file as evenly as its semicolons do.
_SEPARATORS = "\t;|,"
# The library's own ranking judges prose, and takes a small UTF-8 table with a symbol or two for Windows-1252.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252", "utf_16_le", "utf_16_be"]
_DOUBLE = "or double it inside a quoted cell."


def decode(content: bytes, name: str) -> io.TextIOWrapper:
    readings = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    for text in map(str, sorted(readings, key=lambda reading: _ENCODINGS.index(reading.encoding))):
        if "\0" not in text and (b"\0" not in content or re.search("[\r\n]", text)):
            return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8-sig", newline="")
    raise InputError(f"{name} is not a table that can be read. Save it as CSV (UTF-8), Parquet or xlsx.")


def _widths(lines: list[str], separator: str) -> list[int]:
    return [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=True) if row]


def _evenness(lines: list[str], separator: str) -> int:
    """How many rows split into the commonest number of cells, if that is more than one."""
    widths = Counter(_widths(lines, separator))
    count = max((count for width, count in widths.items() if width > 1), default=0)
    return count if count > 1 or count == widths.total() else 0


def find_separator(text: io.TextIOWrapper) -> str:
    csv.field_size_limit(2**31 - 1)  # the file's own size is limited
    lines = list(islice(text, 200))
    text.seek(0)
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0])):
        return declared[1]
    best = max(_SEPARATORS, key=lambda separator: _evenness(lines, separator))
    if _evenness(lines, best):
        return best
    header, *others = _widths([line.strip() for line in lines], " ") or [0]
    return " " if len(set(others)) == 1 and others[0] > 1 and others[0] - header in (0, 1) else ","


def _check_quotes(lines: list[str], width: int, separator: str, place: str) -> None:
    """A quoted cell may span lines. So does a stray quotation mark, which then swallows the rows up to the next."""
    try:
        list(csv.reader([*lines[:-1], lines[-1].rstrip()], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"{place}: a quotation mark swallows the rows below. Remove it, {_DOUBLE}") from None
    if width > 1 and all(line.count(separator) == width - 1 for line in lines):
        warn(f"{place}: quotation marks join {len(lines)} lines into one row, though each looks like a row.")


def rows(text: io.TextIOWrapper, separator: str, name: str) -> Iterator[Row]:
    taken: list[str] = []  # the lines of the present row, and an empty one at the end of the file

    def lines() -> Iterator[str]:
        for line in text:
            declares = reader.line_num == 0 and line.lstrip('"').startswith("sep=")
            taken.append("\n" if declares else line.rstrip("\x1a") or "\n")
            yield taken[-1]
        taken.append("")

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        start = reader.line_num - sum(map(bool, taken)) + 1
        if not taken[-1]:
            raise InputError(f"{name}, row {start}: a quotation mark is never closed. Close it, {_DOUBLE}")
        if len(taken) > 1:
            _check_quotes(taken, len(cells), separator, f"{name}, row {start}")
        taken.clear()
        yield start, cells
