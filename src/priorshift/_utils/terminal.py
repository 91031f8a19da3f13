"""Messages, tables and progress on the terminal, where users' text stays text."""

import os
import sys
from typing import Any, TextIO


def for_terminal(text: str) -> str:
    """Spell out control characters, which could break a line or drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _print(text: str, stream: TextIO | None = None) -> None:
    """A reader that has had enough, such as `head`, stops no work."""
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (stream or sys.stdout).fileno())


def say(*messages: str, stream: TextIO | None = None) -> None:
    for message in messages:
        _print(for_terminal(message), stream)


def show(header: list[str], rows: list[list[str]], most: int | None = None) -> None:
    """A table without its empty columns. Of more than ``most`` rows, the first ones and the last."""
    from tabulate import tabulate

    filled = [j for j in range(len(header)) if any(row[j] for row in rows)]
    if most and len(rows) > most + 1:
        rows = [*rows[: most - 1], [f"({len(rows) - most:,} more)"] + [""] * len(header), rows[-1]]
    cells = [[for_terminal(row[j]) for j in filled] for row in rows]
    alignment = ["left"] + ["right"] * (len(filled) - 1)
    _print(tabulate(cells, [header[j] for j in filled], disable_numparse=True, colalign=alignment))


def progress(what: str, unit: str, show: bool, total: int | None = None) -> Any:
    """A bar that stays silent for two seconds, and writes rarely when it goes to a log."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr and sys.stderr.isatty() else 10
    return tqdm(desc=what, unit=f" {unit}", total=total, disable=not show, delay=2, mininterval=interval)
