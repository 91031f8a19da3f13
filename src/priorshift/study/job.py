"""What every rule's script does around its work, and the messages that it leaves for the end of the run."""

import errno
import hashlib
import os
import re
import sys
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any, NamedTuple

from priorshift._utils.errors import InputError, MethodError
from priorshift._utils.files import write_json
from priorshift._utils.registry import Entry
from priorshift.study.digests import Plugin

MESSAGES = Path(".snakemake/priorshift/messages")


class Message(NamedTuple):
    """``kind`` is "table", "figure", "warning" or "error"."""

    kind: str
    text: str
    dataset: str = ""
    log: str = ""

    def post(self) -> None:
        """Many jobs say the same, so the workflow tells each message once, at its end."""
        file = MESSAGES / f"{hashlib.sha256(ascii(self[:3]).encode()).hexdigest()[:16]}.json"
        with suppress(OSError):  # on a full disk
            MESSAGES.mkdir(parents=True, exist_ok=True)
            if not file.exists():
                write_json(file, self)


def one_of_each(messages: Iterable[Message]) -> Iterator[Message]:
    """Of those that differ only in their figures, or in the classes that they are about."""
    alike: dict[tuple[str, str], list[Message]] = {}
    for message in messages:
        problem = re.sub(r"^Class(es)? '.*?: |(?<= )[-+]?\d[\d.,e+-]*", "", message.text)
        dataset = message.dataset if message.kind == "warning" else ""
        alike.setdefault((dataset, problem), []).append(message)
    for first, *others in alike.values():
        differ = any(other.text != first.text for other in others)
        yield first._replace(text=first.text + (" The logs have more like it." if differ else ""))


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = "Free some disk space or raise the limit, and run the same command again."
        return f"{error.filename or 'A result'} cannot be written: {error.strerror}. {remedy}"
    if isinstance(error, InputError | MemoryError | OSError):
        return str(error) or "The job ran out of memory. Give fewer --cores, or use fewer rows."
    return f"A fault in priorshift ({type(error).__name__}: {error}). Please report it with the log."


@contextmanager
def logged(snakemake: Any, entries: Iterable[Entry] = ()) -> Iterator[None]:
    """Send all output to the job's log. Post its warnings, and the error that ends it.

    The imports of the ``entries`` that the job runs are noted: before it, as a file may be edited meanwhile, and after.
    """
    log = snakemake.log[0]
    dataset = snakemake.wildcards.get("dataset", "")

    def tell(kind: str, text: str) -> None:
        Message(kind, text, dataset, log).post()
        print(f"{kind.title()}: {text}")

    # Our scripts must not hide a user's table.py, nor a user's random.py hide Python's from a worker process.
    sys.path[:] = [folder for folder in sys.path if not Path(folder, "weigh.py").is_file()]
    os.environ["PYTHONSAFEPATH"] = "1"
    with Path(log).open("w", buffering=1, encoding="utf-8") as stream, redirect_stdout(stream), redirect_stderr(stream):
        warnings.showwarning = lambda message, *_: tell("warning", " ".join(str(message).split()))
        try:
            plugins = list(filter(None, map(Plugin.of, entries)))
            for plugin in plugins:
                plugin.note_imports()
            yield
            for plugin in plugins:
                plugin.note_imports()
        except Exception as error:
            if isinstance(error, MethodError) or not isinstance(error, InputError):
                traceback.print_exception(error.__cause__ or error)
            tell("error", _explained(error))
            raise SystemExit(1) from error


def failure(entry: Entry, error: MethodError) -> str:
    """Log a fault in a user's method or metric, so that the job can go on. Rule `check` reports this message."""
    traceback.print_exception(error.__cause__ or error)
    if plugin := Plugin.of(entry):
        plugin.note_failure()
    return f"{error} The traceback is in {getattr(sys.stderr, 'name', 'the log')}."
