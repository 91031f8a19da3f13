"""The error that is shown to people without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave is wrong or ambiguous. The message names the place, the cause and the remedy."""


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote a few names for a message."""
    quoted = [repr(str(name)) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if len(quoted) > most else "")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name."""
    known = list(known)
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from {listed(known)}."
