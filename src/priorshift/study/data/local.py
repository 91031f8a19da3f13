"""Where a data set's files are."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

BUNDLED = Path(__file__).parents[2] / "data"
SUFFIXES = (".csv.gz", ".csv", ".tsv.gz", ".tsv", ".arff.gz", ".arff", ".parquet", ".xlsx", ".zip")
STORED = ("probabilities", "logits", "labels")  # the keys of an entry that name a model's stored outputs


def is_stored(entry: Mapping[str, Any]) -> bool:
    return "probabilities" in entry or "logits" in entry


def name_in_url(url: str) -> str:
    return unquote(urlsplit(url).path).rpartition("/")[2]


def _first_found(names: Sequence[str], folder: str | None, *others: Path) -> str | None:
    homes = [Path(folder).expanduser(), *sorted(Path(folder).expanduser().glob("*/"))] if folder else []
    paths = [*(home / file for home in homes for file in names), *others]
    return next(map(str, [path for path in paths if path.is_file()] or paths), None)


def _table_file(name: str, entry: Mapping[str, Any], folder: str | None) -> str | None:
    if "file" in entry:
        return str(Path(entry["file"]).expanduser())
    stem = entry.get("local_name", name)
    names = [f"{stem}{suffix}" for suffix in SUFFIXES] + ([name_in_url(entry["url"])] if "url" in entry else [])
    bundled = [BUNDLED / f"{stem}.csv.gz"] if entry.get("bundled") else []
    return _first_found(names, folder, *bundled)


def local_files(name: str, entry: Mapping[str, Any], folder: str | None) -> dict[str, str]:
    """By the entry's key, less what is to be downloaded or generated. ``folder`` is the config's ``local_data``."""
    files = {} if is_stored(entry) or "generated" in entry else {"file": _table_file(name, entry, folder)}
    home = BUNDLED if entry.get("bundled") else Path()
    for key in filter(entry.get, STORED):
        if isinstance(entry[key], str):
            files[key] = str(home / Path(entry[key]).expanduser())
        else:
            files[key] = _first_found([name_in_url(entry[key]["url"])], folder)
    return {key: file for key, file in files.items() if file}


def local_names(name: str, entry: Mapping[str, Any]) -> list[str]:
    """What the files that are to be downloaded would be called under ``local_data``."""
    addresses = [
        place["url"] for place in (entry, *map(entry.get, STORED)) if isinstance(place, Mapping) and "url" in place
    ]
    return list(map(name_in_url, addresses)) or [f"{entry.get('local_name', name)}.csv.gz"]
