"""Write a file whole or not at all, and read back JSON and named arrays, which are never pickled."""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from priorshift._utils.errors import reading

DAMAGED = "is cut off or damaged. Delete it and run again, which makes it anew."


@contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A stream whose content takes the place of ``path`` only if the block ends without an error."""
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():  # such as a pipe, which must not be replaced
            with Path(path).open("wb") as stream:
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


def read_arrays(path: str | Path, *names: str) -> dict[str, Any]:
    """The named arrays, or all of them."""
    with reading(path, DAMAGED), Path(path).open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
        return {name: archive[name] for name in names or archive.files}
