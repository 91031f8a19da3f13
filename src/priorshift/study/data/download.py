"""Fetch a file patiently, and keep it only if it is whole."""

import hashlib
import math
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, BinaryIO, TypeVar

from priorshift._utils.errors import InputError
from priorshift._utils.files import replacing

WAITS = (1.0, 4.0)  # seconds before each further try, unless the server asks for more
LONGEST_WAIT = 300
T = TypeVar("T")


class DownloadError(InputError):
    """The server could not be reached, or did not deliver. ``wait`` is how long asking again would be pointless."""

    def __init__(self, message: str, wait: float = 0.0) -> None:
        super().__init__(message)
        self.wait = wait


def retried(attempt: Callable[[], T]) -> T:
    for wait in WAITS:
        try:
            return attempt()
        except DownloadError as error:
            if error.wait > LONGEST_WAIT:
                raise
            print(f"{error} Trying again in {max(wait, error.wait):g} s.")
            time.sleep(max(wait, error.wait))
    return attempt()


def refusal(url: str, response: Any, said: str = "", passing: bool = False) -> DownloadError:
    """``said`` is the server's own account, and ``passing`` says that it is of a fault that passes."""
    from urllib3 import Retry, exceptions

    status, wait = response.status_code, 0.0
    with suppress(exceptions.InvalidHeader):
        wait = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    message = f"{url} answered HTTP {status} {said or response.reason}"
    message += f", and asks for a wait of {wait:.0f} s." if wait else "."
    return DownloadError(message, wait if passing or wait or status >= 500 or status in (408, 429) else math.inf)


def breakdown(url: str, error: BaseException, timeout: float) -> DownloadError:
    """Named by its innermost cause, such as a refused connection."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, TimeoutError):
        return DownloadError(f"{url} timed out: it was silent for {timeout:g} s, which is `download_timeout`.")
    return DownloadError(f"{url} could not be read ({type(error).__name__}: {' '.join(str(error).split())[:200]}).")


def _digest(file: Any, checksum: str) -> str:
    kind = checksum.partition(":")[0]
    file.seek(0)
    return f"{kind}:{hashlib.file_digest(file, lambda: hashlib.new(kind, usedforsecurity=False)).hexdigest()}"


def _receive(url: str, checksum: str | None, timeout: float, file: BinaryIO) -> None:
    """Under ``Content-Encoding`` a server may have packed the file for the way, or may describe a packed file."""
    import requests
    import urllib3

    try:
        with (
            requests.get(url, stream=True, timeout=timeout) as reply,
            TemporaryFile(dir=Path(file.name).parent) as sent,
        ):
            if reply.status_code != 200:
                raise refusal(url, reply)
            shutil.copyfileobj(reply.raw, sent)
            is_the_file = checksum and _digest(sent, checksum) == checksum
            sent.seek(0)
            decoded = urllib3.HTTPResponse(sent, {} if is_the_file else reply.headers, preload_content=False)
            shutil.copyfileobj(decoded, file)
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise breakdown(url, error, timeout) from error


def _check(url: str, checksum: str | None, path: Path) -> None:
    with path.open("rb") as file:
        if not file.read(1):
            raise DownloadError(f"{url} gave an empty file.")
        if checksum and (found := _digest(file, checksum)) != checksum:
            raise DownloadError(
                f"{url} gave a file whose {found.replace(':', ' is ')}, not {checksum.partition(':')[2]}."
            )


def download(url: str, checksum: str | None, path: Path, timeout: float) -> Path:
    """``checksum`` is as in ``md5:...``, and a file at ``path`` that has it is kept. ``timeout`` bounds a silence."""

    def attempt() -> None:
        with replacing(path) as draft:
            _receive(url, checksum, timeout, draft)
            draft.flush()
            _check(url, checksum, Path(draft.name))

    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError, DownloadError):
        _check(url, checksum, path)
        return path
    retried(attempt)
    return path
