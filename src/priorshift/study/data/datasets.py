"""A config entry's table as plain arrays, checked against what the entry says it is."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, about, listed
from priorshift.core.arrays import Array, Arrays, stream
from priorshift.study.data import stored
from priorshift.study.data.download import DownloadError, download
from priorshift.study.data.from_openml import OpenMLFile, openml_file
from priorshift.study.data.grouping import groups_of
from priorshift.study.data.local import STORED, is_stored
from priorshift.tables import columns
from priorshift.tables.frames import numbers_and_text, text_columns
from priorshift.tables.identifiers import identifiers
from priorshift.tables.order import natural_order
from priorshift.tables.origin import Reading
from priorshift.tables.reader import read_table
from priorshift.tables.spelling import match_names, with_unified_categories

Entry = Mapping[str, Any]
_INFORMATIVE, _LEVELS = 10, 100  # of a generated table


def _check(name: str, entry: Entry, file: str, shape: tuple[int, int], counts: list[int]) -> None:
    found = {"rows": shape[0], "features": shape[1], "classes": len(counts), "class_counts": sorted(counts)}
    expect = {key: sorted(value) if key == "class_counts" else value for key, value in entry.get("expect", {}).items()}
    if differences := [key for key in expect if found[key] != expect[key]]:
        said = "; ".join(f"{key} {found[key]}, but data.{name}.expect.{key} is {expect[key]}" for key in differences)
        remedy = "Use the complete data set, correct `expect`, or give this table a config entry of its own."
        raise InputError(f"{file} is not the data set {name}: it has {said}. {remedy}")


def _kept_classes(name: str, entry: Entry, counts: pd.Series) -> list[str]:
    present = natural_order(counts.index)
    wanted = entry.get("classes", len(present))
    if isinstance(wanted, int):
        kept = present[:wanted]
    elif unknown := set(wanted) - set(present):
        raise InputError(f"data.{name}.classes names {listed(sorted(unknown))}. Choose from {listed(present)}.")
    else:
        kept = natural_order(wanted)
    if len(kept) < 2:
        raise InputError(f"data.{name} has only the class {listed(kept)}. Check data.{name}.label.")
    if len(kept := [label for label in kept if counts[label] >= entry.get("min_class_rows", 0)]) < 2:
        most = counts.nlargest(2).min()
        raise InputError(f"data.{name}.min_class_rows leaves fewer than two classes. Set it to {most} or less.")
    return kept


def _labels(name: str, entry: Entry, table: pd.DataFrame, column: str) -> pd.Series:
    labels = pd.Series(columns.classes_of(table, column))
    if (one := entry.get("versus_rest")) is None:
        return labels
    if one not in labels.unique():
        raise InputError(f"data.{name}.versus_rest is {one!r}. Choose from {listed(natural_order(labels.unique()))}.")
    return labels.where(labels == one, f"not {one}")


def load(name: str, entry: Entry, path: str | Path, described: OpenMLFile | None = None) -> dict[str, Array]:
    """``numbers`` (NaN where missing), ``text``, integer ``labels`` and the ``classes`` that they index.

    With a ``group``, also ``groups`` and the ``group_names`` that they index. OpenML may have ``described`` it.
    """
    table = columns.data_rows(read_table(path, Reading.of(entry)))
    group = entry.get("group")
    described = described or OpenMLFile(Path(path), verified=False)
    usual = (column for column in ("class", "target") if match_names([column], table.columns))
    fallback = described.target or (next(usual, "class") if entry.get("header", True) else table.columns[-1])
    unused = [entry.get("label", fallback), *entry.get("ignore", []), *([group] if isinstance(group, str) else [])]
    label, *ignored = columns.find_columns(table, unused)
    ignored += [column for column in described.ignored if column in table and column not in (label, *ignored)]
    text, measured = (columns.find_columns(table, entry.get(key, [])) for key in ("text", "numbers"))
    remedy = f"for categories, list it in data.{name}.text"
    features = columns.features_of(table, [label, *ignored], text, measured, remedy)
    labels = _labels(name, entry, table, label)
    _check(name, entry, str(path), features.shape, labels.value_counts().tolist())
    with about(path):
        remedy = f"List it in data.{name}.ignore, or in `numbers` or `text` if it is a feature."
        features = features.drop(columns=identifiers(features, labels.to_numpy(), text + measured, remedy))
    classes = _kept_classes(name, entry, labels.value_counts())
    kept = labels.isin(classes).to_numpy()
    numbers, categories = numbers_and_text(features[kept], text_columns(features))
    data = {"numbers": numbers, "text": with_unified_categories(categories).astype(str), "classes": np.array(classes)}
    return data | groups_of(table, group, kept) | {"labels": pd.Index(classes).get_indexer(labels[kept])}


def load_from_openml(name: str, entry: Entry, server: str, timeout: float, cache: Path) -> dict[str, Array]:
    described = openml_file(entry["openml"], server, timeout, cache)
    try:
        return load(name, entry, described.path, described)
    except InputError as error:
        if not described.verified:
            described.path.unlink(missing_ok=True)  # so that the next run asks the server again
        raise DownloadError(f"OpenML data set {entry['openml']} is not what the config describes. {error}") from error


def obtain(
    name: str, entry: Entry, files: Mapping[str, str], server: str = "", timeout: float = 0, cache: Path = Path()
) -> tuple[dict[str, Array], str]:
    """The arrays, and where they came from. ``files`` has those that are at hand, by the entry's key."""

    def downloaded(address: Entry) -> Path:
        digest = address["sha256"].lower()
        return download(address["url"], f"sha256:{digest}", cache / digest, timeout)

    if is_stored(entry):
        remote = {key: entry[key] for key in STORED if key in entry and key not in files}
        origins = [*(Path(file).name for file in files.values()), *(address["url"] for address in remote.values())]
        paths: dict[str, str | Path] = {**files, **{key: downloaded(address) for key, address in remote.items()}}
        return stored.load(name, entry, paths), ", ".join(origins)
    if files:
        return load(name, entry, files["file"]), Path(files["file"]).name
    if "generated" in entry:
        return generate(name, entry["generated"]), "generated"
    if "url" in entry:
        return load(name, entry, downloaded(entry)), entry["url"]
    return load_from_openml(name, entry, server, timeout, cache), f"OpenML {entry['openml']}"


def compact(data: Arrays) -> Arrays:
    """With its numbers in half the room, where that loses nothing."""
    with np.errstate(over="ignore"):
        narrow = data["numbers"].astype(np.float32)
    return {**data, "numbers": narrow} if np.array_equal(narrow, data["numbers"], equal_nan=True) else data


def describe(data: Arrays, origin: str) -> dict[str, Any]:
    """Where the data came from, and a hash of its values that does not depend on the file's format."""
    content = hashlib.sha256()
    for array in (data.get("proba", data["numbers"]).astype("<f8"), data["labels"].astype("<i8")):
        content.update(array.tobytes())
    content.update(repr(data["text"].tolist() if data["text"].size else []).encode())
    return {
        "origin": origin,
        "sha256": content.hexdigest(),
        "rows": len(data["labels"]),
        "features": data["numbers"].shape[1] + data["text"].shape[1],
        "classes": len(data["classes"]),
    }


def generate(name: str, shape: Mapping[str, int]) -> dict[str, Array]:
    """Unit Gaussians whose means differ in ten columns, and columns of 100 categories that say nothing of the class."""
    rng = stream("generated", name)
    rows = shape["rows"]
    n_classes = shape["classes"]
    labels = rng.permutation(rows) % n_classes
    numbers = rng.normal(size=(rows, shape["numbers"]))
    informative = min(_INFORMATIVE, shape["numbers"])
    numbers[:, :informative] += rng.normal(scale=3 / informative**0.5, size=(n_classes, informative))[labels]
    text = rng.integers(_LEVELS, size=(rows, shape.get("categories", 0))).astype(str)
    return {"numbers": numbers, "text": text, "labels": labels, "classes": np.arange(n_classes).astype(str)}
