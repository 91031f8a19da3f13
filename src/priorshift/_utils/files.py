"""Write a file whole or not at all, and read back JSON and named arrays, which are never pickled."""

import hashlib
import json
import os
import secrets
import shutil
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from priorshift._utils.errors import reading
from priorshift._utils.terminal import is_stdout

DAMAGED = "is cut off or damaged. Delete it and run again, which makes it anew."


def _draft(target: Path) -> Path:
    """A name for this process to write under. Drafts of the same file, by a process that was killed, are removed."""
    stem = f".{zlib.crc32(os.fsencode(target.name)):08x}"
    for old in target.parent.glob(f"{stem}-*-*.part"):
        import psutil

        owner = old.name.split("-")[1]
        if owner.isdecimal() and not psutil.pid_exists(int(owner)):
            with suppress(OSError):
                old.unlink()
    return target.with_name(f"{stem}-{os.getpid()}-{secrets.token_hex(4)}.part")


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of ``path`` only if the block ends without an error.

    Standard output, a pipe or another open file is added to instead.
    """
    target = Path(path).resolve()
    draft = _draft(target)
    try:
        is_open = str(path).startswith(("/dev/fd/", "/dev/stderr", "/proc/self/fd/"))
        if is_stdout(path) or is_open or (Path(path).exists() and not Path(path).is_file()):
            with os.fdopen(os.dup(1), "wb") if is_stdout(path) else Path(path).open("ab") as stream:
                yield stream
            return
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):  # not where it concerns another file
            error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()


def file_digest(path: str | Path) -> str:
    """The SHA-256 of a file's content, or "" if there is none."""
    if not Path(path).is_file():
        return ""
    with Path(path).open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_text(path: str | Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode())


def write_json(path: str | Path, content: Any, indent: int | None = 2) -> None:
    text = json.dumps(content, indent=indent, ensure_ascii=False, default=lambda array: array.tolist())
    write_text(path, text + "\n")


def read_json(path: str | Path) -> Any:
    with reading(path, DAMAGED):
        return json.loads(Path(path).read_bytes())


def write_arrays(path: str | Path, arrays: Mapping[str, Any]) -> None:
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)


def read_arrays(path: str | Path, without: Collection[str] = ()) -> dict[str, Any]:
    with reading(path, DAMAGED), Path(path).open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
        return {name: archive[name] for name in archive.files if name not in without}
