"""Messages, tables and progress on the terminal, where users' text stays text."""

import os
import re
import sys
from typing import Any, TextIO

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\ud800-\udfff]")


def for_terminal(text: str) -> str:
    """Spell out control characters, which could break a line or drive the terminal."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], re.sub("[\u2066-\u2069]", "", text))


def is_stdout(path: object) -> bool:
    return str(path) in ("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")


def _print(text: str, stream: TextIO | None = None) -> None:
    """A reader that has had enough, such as `head`, stops no work."""
    try:
        print(text, file=stream, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), (stream or sys.stdout).fileno())
        if not isinstance(error, BrokenPipeError):
            raise OSError(error.errno, error.strerror, "Standard output") from error


def say(*messages: str, stream: TextIO | None = None) -> None:
    for message in messages:
        _print(for_terminal(message), stream)


def show(header: list[str], rows: list[list[str]], names: int, most: int | None = None) -> None:
    """A table whose rows start with so many ``names``. Of more than ``most`` rows, the first ones."""
    from tabulate import tabulate

    if most and len(rows) > most:
        rows = [*rows[:most], [f"({len(rows) - most:,} more)"] + [""] * (len(header) - 1)]
    titles, *cells = ([for_terminal(cell) for cell in row] for row in (header, *rows))
    alignment = ["left"] * names + ["right"] * (len(header) - names)
    _print(tabulate(cells, titles, disable_numparse=True, colalign=alignment))


def progress(what: str, unit: str, show: bool, total: int | None = None) -> Any:
    """A bar that stays silent for two seconds, and writes rarely when it goes to a log."""
    from tqdm import tqdm

    interval = 0.2 if sys.stderr and sys.stderr.isatty() else 10
    return tqdm(desc=what, unit=f" {unit}", total=total, disable=not show, delay=2, mininterval=interval)
