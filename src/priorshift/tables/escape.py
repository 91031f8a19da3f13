"""Keep users' text as text in CSV."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

_FORMULA = re.compile(r"'*(?![+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?\Z)\s*[=+\-@\t\r＝＋－＠].", re.DOTALL)


def for_csv(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would run, or what ``from_csv`` would take for that."""
    return "'" + cell if _FORMULA.match(cell) else cell


def from_csv(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def csv_text(rows: Iterable[Sequence[object]], separator: str = ",") -> str:
    lines: list[str] = []
    # The writer quotes a cell for those line breaks only that its own line ending has.
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator, lineterminator="\r\n")
    writer.writerows([for_csv(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return "".join(f"{line[:-2]}\n" for line in lines)
