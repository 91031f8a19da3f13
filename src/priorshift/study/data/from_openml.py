"""A data set's file and the roles of its columns, from OpenML or from a cache that is checked on every use.

The client reads the description. It has no time-out and holds a whole file in memory, so `download` takes the file.
"""

import os
import tempfile
import threading
import traceback
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

from priorshift._utils.errors import warn
from priorshift._utils.files import read_json, write_json
from priorshift.study.data.download import DownloadError, breakdown, download, refusal, retried

_BUSY = 107  # OpenML's code for an overloaded database


class OpenMLFile(NamedTuple):
    """``verified`` says that the file has the server's checksum. ``ignored`` includes the row id."""

    path: Path
    verified: bool
    target: str | None = None
    ignored: tuple[str, ...] = ()


def _client(server: str, scratch: str) -> Any:
    """On import it reads the user's config and makes folders. Its cache is never rechecked, so each try has its own."""
    environment = os.environ.copy()
    os.environ.update(OPENML_CACHE_DIR=scratch, XDG_CONFIG_HOME=scratch)
    try:
        import openml
    finally:
        os.environ.clear()
        os.environ.update(environment)
    openml.config.set_root_cache_directory(scratch)
    openml.config.server = server.rstrip("/")
    openml.config.set_retry_policy("human", 1)
    return openml


def _explained(url: str, error: BaseException, timeout: float) -> DownloadError:
    """The client's errors leave out the HTTP status, which is still in the frames that they passed."""
    from openml.exceptions import OpenMLServerException

    error = error.__context__ if isinstance(error.__context__, OpenMLServerException) else error
    responses = (frame.f_locals.get("response") for frame, _ in traceback.walk_tb(error.__traceback__))
    if (response := next((r for r in responses if r is not None and r.status_code != 200), None)) is not None:
        if not isinstance(error, OpenMLServerException):
            return refusal(url, response)
        said = f"with OpenML's error {error.code}, {error.message.removesuffix(' - None')}"
        return refusal(url, response, said, passing=error.code == _BUSY)
    if isinstance(error, OSError):
        return breakdown(url, error, timeout)
    return DownloadError(f"{url} answered HTTP 200 with a page that is no complete description of a data set.")


def _describe(identifier: int, server: str, timeout: float) -> dict[str, Any]:
    answer: Future[Any] = Future()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        client = _client(server, scratch)

        def ask() -> None:
            try:
                answer.set_result(client.datasets.get_dataset(identifier, download_data=False))
            except Exception as error:  # the client raises anything, down to KeyError for an error page
                answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()  # if the server stays silent, it is left behind
        try:
            found = answer.result(timeout)
        except Exception as error:
            raise _explained(f"{server}/data/{identifier}", error, timeout) from error
    unused = [found.row_id_attribute or "", *(found.ignore_attribute or [])]
    return {
        "url": found.url,
        "parquet_url": found._parquet_url,
        "md5": found.md5_checksum,
        "target": found.default_target_attribute,
        "ignored": [name.strip(' "') for names in unused for name in names.split(",") if name.strip()],
    }


def _file(stem: Path, description: dict[str, Any], timeout: float) -> Path:
    """The ARFF whenever it can be had, since only that has a checksum."""
    md5 = description["md5"]
    parquet = stem.with_suffix(".parquet")
    try:
        path = download(description["url"], md5 and f"md5:{md5}", Path(f"{stem}-{md5}.arff"), timeout)
    except DownloadError as error:
        if not description["parquet_url"]:
            raise
        try:
            download(description["parquet_url"], None, parquet, timeout)
        except DownloadError as second:
            raise DownloadError(f"{error} {second}") from second
        warn(f"{error} OpenML's Parquet copy is used, which has no checksum. `--forcerun fetch` asks again.")
        return parquet
    parquet.unlink(missing_ok=True)
    return path


def openml_file(identifier: int, server: str, timeout: float, cache: Path) -> OpenMLFile:
    """The description is kept only beside a file that has its checksum."""
    notes = cache / f"{identifier}.json"
    try:
        description = read_json(notes) if notes.exists() else retried(lambda: _describe(identifier, server, timeout))
        path = _file(cache / str(identifier), description, timeout)
    except DownloadError as error:
        notes.unlink(missing_ok=True)
        raise DownloadError(f"OpenML data set {identifier} could not be downloaded. {error}") from error
    if verified := path.suffix == ".arff" and bool(description["md5"]):
        write_json(notes, description)
    return OpenMLFile(path, verified, description["target"], tuple(description["ignored"]))
