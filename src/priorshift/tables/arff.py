"""Weka's ARFF, dense or sparse. No library reads all of it: dates, tabs, comments after a row, and weights."""

import re
from collections.abc import Iterable, Iterator

import pandas as pd

from priorshift._utils.errors import InputError
from priorshift.tables.delimited import Row
from priorshift.tables.header import cell_frame

_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]|%.*|[^\s,{}%]+""")
_SPECIAL = re.compile(r"""['"{%?\s]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if not token.startswith("%")]


def _value(token: str) -> str:
    if len(token) > 1 and token[0] == token[-1] in "'\"":
        return re.sub(r"\\(.)", lambda escaped: _ESCAPES.get(escaped[1], escaped[1]), token[1:-1])
    return "" if token == "?" else token


def _rows(lines: Iterable[tuple[int, str]], zeros: list[str], name: str) -> Iterator[Row]:
    """``zeros`` has the value that a sparse row means by leaving an attribute out."""
    weights = set[str]()
    for number, line in lines:
        if (line := line.strip()) and not _SPECIAL.search(line):
            weights.add("1")
            yield number, line.split(",")
        elif tokens := _tokens(line):
            weighted = len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}"
            weights.add(tokens[-2].removesuffix(".0") if weighted else "1")
            tokens = tokens[:-3] if weighted else tokens
            if tokens[0] != "{":
                # Weka wants a value with spaces quoted, but other writers leave it bare between commas.
                bare = len(tokens) != len(zeros) and line.count(",") == len(zeros) - 1
                yield number, [_value(token.strip()) for token in (line.split(",") if bare else tokens)]
                continue
            cells = zeros.copy()
            try:
                for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
                    cells[int(index)] = _value(token)
            except (ValueError, IndexError):
                remedy = "Write it as {index value, ...}."
                raise InputError(f"{name}, row {number} is no sparse ARFF row. {remedy}") from None
            yield number, cells
    if len(weights) > 1:
        remedy = "Remove them to count each row once, or repeat each row as often as it should count."
        raise InputError(f"{name} gives its rows different weights, which cannot be used. {remedy}")


def read_arff(text: Iterable[str], name: str) -> pd.DataFrame:
    """``attrs["text"]`` has the positions of the attributes that are not declared to be numbers or dates."""
    lines = enumerate(text, 1)
    names = list[str]()
    zeros = list[str]()
    declared = set[int]()
    nominal = set[int]()
    for number, line in lines:
        keyword, *tokens = _tokens(line) or ["@relation"]
        if keyword.lower() == "@data" and names:
            frame = cell_frame(_rows(lines, zeros, name), names, name, "the ARFF header declares")
            frame.attrs = {"text": declared, "nominal": nominal, "typed": set(range(len(names))) - declared}
            return frame
        if keyword.lower() == "@attribute" and len(tokens) > 1 and tokens[1].lower() != "relational":
            is_number = tokens[1].lower() in ("numeric", "real", "integer")
            declared |= set() if is_number or tokens[1].lower() == "date" else {len(names)}
            nominal |= {len(names)} if tokens[1] == "{" else set()
            names.append(_value(tokens[0]))
            zeros.append("0" if is_number else _value(tokens[2]) if tokens[1] == "{" and len(tokens) > 3 else "")
        elif keyword.lower() != "@relation":
            remedy = "Correct it, or save as CSV."
            raise InputError(f"{name}, row {number} is not an ARFF attribute that can be read. {remedy}")
    raise InputError(f"{name} is cut off: it has no @data. Copy it again.")
