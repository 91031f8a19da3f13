"""Where a data set's file is, and what can be known of it before any job runs."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np

from priorshift.core.arrays import Array

BUNDLED = Path(__file__).parents[2] / "data"
SUFFIXES = (".csv.gz", ".csv", ".tsv.gz", ".tsv", ".arff.gz", ".arff", ".parquet", ".xlsx", ".zip")


def local_file(name: str, entry: Mapping[str, Any], folder: str | None) -> str | None:
    """None for a data set that is to be downloaded or generated. ``folder`` is the config's ``local_data``."""
    if "generated" in entry:
        return None
    if "file" in entry:
        return str(Path(entry["file"]).expanduser())
    stem = entry.get("local_name", name)
    names = [f"{stem}{suffix}" for suffix in SUFFIXES]
    names += [unquote(urlsplit(entry["url"]).path).rpartition("/")[2]] if "url" in entry else []
    homes = [Path(folder).expanduser(), *sorted(Path(folder).expanduser().glob("*/"))] if folder else []
    paths = [home / file for home in homes for file in names]
    paths += [BUNDLED / f"{stem}.csv.gz"] if entry.get("bundled") else []
    return next(map(str, [path for path in paths if path.is_file()] or paths), None)


def known_classes(name: str, entry: Mapping[str, Any], file: str | None) -> tuple[Array, Array] | None:
    """Their counts and names, as far as they can be known before anything is downloaded."""
    expect, kept = {} if "min_class_rows" in entry else entry.get("expect", {}), entry.get("classes")
    if "sizes" in entry and "class_counts" in expect and kept is None:
        return np.array(expect["class_counts"]), np.arange(len(expect["class_counts"]))
    if "sizes" in entry and {"rows", "classes"} <= set(expect):
        n_classes = len(kept) if isinstance(kept, list) else min(kept or expect["classes"], expect["classes"])
        return np.full(n_classes, -(-expect["rows"] // expect["classes"])), np.arange(n_classes)
    if not file:
        return None
    from priorshift.study.data.datasets import load

    with warnings.catch_warnings(action="ignore"):  # `fetch` gives them
        data = load(name, entry, file)
    return np.bincount(data["labels"]), data["classes"]
