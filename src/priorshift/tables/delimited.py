"""Rows of cells from delimited text, whatever its encoding and separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import chardet

from priorshift._utils.errors import InputError, quoted, warn

Row = tuple[int, list[str]]  # the number that an editor or a spreadsheet shows for a row, and its cells

# In a tie the earlier wins: decimal commas split a semicolon file as evenly as its semicolons do.
_SEPARATORS = "\t;|,"
# No detector tells other code pages from Windows-1252 by the few words of a table.
_GUESSED = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
NUMBER = re.compile(r"[\d\s.,+eE-]*\d[\s%]*")
_WORDS = re.compile(r"[^\W\d]{5}|[^\W\d] [^\W\d]")
_DOUBLE = "or double it inside a quoted cell."


def decode(content: bytes, name: str, given: str | None = None) -> str:
    encoding = given or chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_GUESSED)["encoding"]
    encoding = encoding or "utf-8"
    remedy = "Name its encoding, as in --encoding cp1250 or a study's `encoding: cp932`."
    try:
        text = content.decode(encoding)
    except LookupError:
        raise InputError(f"There is no encoding {quoted(given)}. Give a name such as utf-8, cp1251 or cp932.") from None
    except UnicodeError:
        raise InputError(
            f"{name} does not read as text in {encoding}. {remedy} Or save it as Parquet or xlsx."
        ) from None
    if not (given or content.isascii() or encoding.lower().startswith("utf")):
        warn(f"{name} is not Unicode, and was read as {encoding}. Are its letters wrong? {remedy}")
    if "\0" in text:
        raise InputError(f"{name} holds NUL characters, so it is damaged or no table. Save it as CSV, Parquet or xlsx.")
    return text.removeprefix("\ufeff")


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


def _alike(line: list[str], cells: list[str]) -> bool:
    """Whether a line has as many cells as the row that it is part of, and no words where that has a number."""
    pairs = zip(line, cells, strict=False)
    return len(line) == len(cells) and not any(NUMBER.fullmatch(cell) and _WORDS.search(other) for other, cell in pairs)


def _check_quotes(lines: list[str], cells: list[str], separator: str, place: str) -> None:
    """A quoted cell may span lines. So does a stray quotation mark, which then swallows the rows up to the next."""
    try:
        list(csv.reader([*lines[:-1], lines[-1].rstrip()], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(f"{place}: a quotation mark swallows the rows below. Remove it, {_DOUBLE}") from None
    closed = re.compile(f'(?<![^{re.escape(separator)}])"[^"]*"')
    apart = [closed.sub("", line).split(separator) for line in lines if line.strip()]
    if len(apart) > 1 and len(cells) > 1 and all(_alike(line, cells) for line in apart):
        raise InputError(
            f"{place}: quotation marks join {len(lines)} lines into one row, though each looks like a row. Put a cell "
            "with a stray mark in quotes and double the mark. If it is one cell, save the table as Parquet or xlsx."
        )


def rows(text: io.TextIOWrapper, separator: str, name: str) -> Iterator[Row]:
    """A cell keeps its leading spaces, unless spaces part the cells, or stand before their quotation marks."""
    padded = separator == " " or re.search(f'{re.escape(separator)} +"(?!")', text.read())
    text.seek(0)
    taken: list[str] = []  # the lines of the present row, and an empty one at the end of the file

    def lines() -> Iterator[str]:
        for line in text:
            declares = reader.line_num == 0 and line.lstrip('"').startswith("sep=")
            taken.append("\n" if declares else line.rstrip("\x1a") or "\n")
            yield taken[-1]
        taken.append("")

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=bool(padded))
    for cells in reader:
        start = reader.line_num - sum(map(bool, taken)) + 1
        if not taken[-1]:
            raise InputError(f"{name}, row {start}: a quotation mark is never closed. Close it, {_DOUBLE}")
        if len(taken) > 1:
            _check_quotes(taken, cells, separator, f"{name}, row {start}")
        taken.clear()
        yield start, cells
