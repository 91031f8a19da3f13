"""What every rule's script does around its work."""

import errno
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

from priorshift._utils.errors import InputError, MethodError

# A log's lines that start so are for the user. Many jobs say the same, so the workflow tells each once, at its end.
STARTED, WARNING, FAILED, FINISHED = "Started.", "Warning: ", "Error: ", "Finished."


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(WARNING + " ".join(str(message).split()))


def explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = "Free some disk space or raise the limit, and run the same command again."
        return f"{error.filename or 'A result'} cannot be written: {error.strerror}. {remedy}"
    return str(error) or "The job ran out of memory. Give fewer --cores, or use fewer rows."


def _clear_imports() -> None:
    """Our scripts must not hide a user's table.py, nor a user's random.py hide Python's from a worker process."""
    sys.path[:] = [folder for folder in sys.path if not Path(folder, "fit_model.py").is_file()]
    os.environ["PYTHONSAFEPATH"] = "1"


@contextmanager
def logged(log: str) -> Iterator[None]:
    """Send all output to the log, and end it with the job's outcome."""
    with Path(log).open("w", buffering=1, encoding="utf-8") as stream, redirect_stdout(stream), redirect_stderr(stream):
        warnings.showwarning = _show_warning
        _clear_imports()
        print(STARTED)
        try:
            yield
        except (InputError, MemoryError, OSError) as error:
            if isinstance(error, MethodError):
                traceback.print_exception(error.__cause__ or error)
            print(f"{FAILED}{explained(error)}")
            raise SystemExit(1) from error
        except Exception as error:
            traceback.print_exc()
            print(f"{FAILED}A fault in priorshift ({type(error).__name__}: {error}). Please report it with the log.")
            raise SystemExit(1) from error
        print(FINISHED)


@contextmanager
def recording(method: str, failures: dict[str, str]) -> Iterator[None]:
    """Note a fault in a user's method and go on, so that the others reach the summaries. Rule `check` reports it."""
    try:
        yield
    except MethodError as error:
        traceback.print_exception(error.__cause__ or error)
        failures[method] = f"{error} The traceback is in {getattr(sys.stderr, 'name', 'the log')}."
