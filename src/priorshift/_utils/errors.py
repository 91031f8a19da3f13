"""The errors that are shown to people without a traceback."""

import traceback
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import takewhile
from pathlib import Path

_PACKAGE = str(Path(__file__).parents[1])
_NOT_THE_USERS = (_PACKAGE, "<", str(Path(traceback.__file__).parent))


class InputError(ValueError):
    """Something the user gave is wrong or ambiguous. The message names the place, the cause and the remedy."""


class MethodError(InputError):
    """A user's own model or estimator failed."""


@contextmanager
def blaming(described: str) -> Iterator[None]:
    """Turn whatever a user's code raises into one message that names it, and its last line that ran."""
    try:
        yield
    except (MethodError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "-packages" not in frame.filename]
        frames = [frame for frame in frames if not frame.filename.startswith(_NOT_THE_USERS)]
        where = f" at line {frames[-1].lineno} of {Path(frames[-1].filename).name}" if frames else ""
        said = " ".join(str(error).split()).removesuffix(".")
        raise MethodError(f"{described} raised {type(error).__name__}{where}: {said}. Correct it there.") from error


@contextmanager
def about(file: str | Path) -> Iterator[None]:
    """Name the file in an error from code that sees only its values."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{file}: {error}") from error


def isolated(name: str) -> str:
    """Text that runs from right to left must not reorder the words and numbers around it."""
    turns = any(unicodedata.bidirectional(letter) in ("R", "AL", "RLO", "RLE", "RLI") for letter in name)
    return f"\u2068{name}\u2069" if turns else name


def quoted(name: object) -> str:
    """As typed, between quotation marks that it does not hold itself."""
    text = isolated(str(name))
    return f"'{text}'" if "'" not in text else f'"{text}"' if '"' not in text else f"“{text}”"


def listed(names: Iterable[object], most: int = 12) -> str:
    """Quote a few names for a message."""
    every = list(names)
    return ", ".join(map(quoted, every[:most])) + (f" and {len(every) - most} more" if len(every) > most else "")


def shortened(name: str, letters: int = 14) -> str:
    """With its end, where long names tend to differ."""
    name = " ".join(name.split())
    return name if len(name) <= letters else f"{name[: letters // 2]}…{name[1 - letters // 2 :]}"


def suggestion(name: str, known: Iterable[str]) -> str:
    """The remedy for an unknown name."""
    known = list(known)
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from {listed(known)}."


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """As ``warnings.warn``, from the line that called into this package."""
    files = [frame.filename for frame in reversed(traceback.extract_stack())]
    warnings.warn(message, category, stacklevel=1 + len(list(takewhile(lambda file: file.startswith(_PACKAGE), files))))


@contextmanager
def reading(path: str | Path, damage: str) -> Iterator[None]:
    """Around reading a file. Format libraries raise errors of every type on a damaged one, which ``damage`` words."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except Exception as error:
        raise InputError(f"{path} {damage.format(error)}") from error
