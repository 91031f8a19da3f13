"""A data set that is a model's stored outputs: probabilities or logits, and their labels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, reading
from priorshift.core.arrays import Array
from priorshift.tables import columns
from priorshift.tables.order import natural_order
from priorshift.tables.origin import Reading
from priorshift.tables.probabilities import (
    as_probabilities,
    class_columns,
    labelled_classes,
    probabilities_of,
    scores_of,
)
from priorshift.tables.reader import read_table
from priorshift.tables.spelling import match_labels, match_names

Entry = Mapping[str, Any]


def _read(path: str | Path, how: Reading) -> Array | pd.DataFrame:
    problem = "is damaged, or holds Python objects: {}. Save one array of numbers with numpy.save."
    with reading(path, problem), Path(path).open("rb") as stream:
        if stream.read(6) == np.lib.format.MAGIC_PREFIX:
            return np.load(path, allow_pickle=False)
    return columns.data_rows(read_table(path, how))


def _label_column(name: str, entry: Entry, table: pd.DataFrame) -> str:
    named = [column for column in table.columns if column]
    usual = named if len(named) == 1 else list(match_names(["class", "label", "target"], named).values())
    if "label" not in entry and len(usual) != 1:
        raise InputError(f"data.{name} needs `label`, to say which of {listed(named)} holds the labels.")
    return columns.find_columns(table, [entry.get("label") or usual[0]])[0]


def _labels(name: str, held: Array) -> Array:
    """As text, with whole numbers spelt as such."""
    if held.ndim == 2 and held.shape[1] > 1 and np.isin(held, (0, 1)).all() and (held.sum(axis=1) == 1).all():
        held = held.argmax(axis=1)
    if held.ndim not in (1, 2) or held.size != len(held):
        raise InputError(f"data.{name}.labels has the shape {held.shape}. Give one label for each row.")
    whole = held.dtype.kind in "bf" and np.isfinite(held).all() and (held % 1 == 0).all()
    return (held.astype(int) if whole else held).ravel().astype(str)


def _by_position(name: str, entry: Entry, values: Array, key: str) -> tuple[Array, list[str]]:
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2) or not values.size:
        problem = f"data.{name}.{key} holds {values.dtype} in the shape {values.shape}."
        raise InputError(f"{problem} Give numbers, with a row for each example and a column for each class.")
    values = values.reshape(len(values), -1).astype(np.float64)
    classes = entry.get("classes") or np.arange(max(2, values.shape[1])).astype(str).tolist()
    if len(classes) != max(2, values.shape[1]):
        raise InputError(f"data.{name}.classes has {len(classes)} names for {values.shape[1]} columns. Name each one.")
    return values, classes


def _source_prior(name: str, given: Any, classes: list[str]) -> Array:
    shares = [1] * len(classes) if given == "uniform" else given
    if isinstance(given, Mapping):
        shares = [given[label] for label in classes] if set(given) == set(classes) else []
    if len(shares) != len(classes):
        raise InputError(f"data.{name}.source_prior must give a share or count for each of {listed(classes)}.")
    return np.array(shares, float)


def load(name: str, entry: Entry, files: Mapping[str, str | Path]) -> dict[str, Array]:
    """``proba``, integer ``labels``, the ``classes`` that both index, and any ``source_prior``."""
    key, how = "logits" if "logits" in files else "probabilities", Reading.of(entry)
    held, where = _read(files[key], how), f"data.{name}.{key}"
    if "labels" not in files and not isinstance(held, pd.DataFrame):
        raise InputError(f"{where} is an array, which holds no labels. Give their file under `labels`.")
    labelled = _read(files["labels"], how) if "labels" in files else held
    column = _label_column(name, entry, labelled) if isinstance(labelled, pd.DataFrame) else ""
    labels = columns.labels_of(labelled, column) if column else _labels(name, np.asarray(labelled))
    if len(labels) != len(held):
        problem = f"data.{name} has {len(held):,} rows of {key} and {len(labels):,} labels."
        raise InputError(
            f"{problem} Give one label for each row, in order, and `header: false` for a file without one."
        )
    unused, lister = [column] * (labelled is held), f"data.{name}'s {'`classes`' if 'classes' in entry else 'labels'}"
    if isinstance(held, pd.DataFrame) and how.header:
        classes = entry.get("classes") or natural_order(labelled_classes(held, labelled, column) if column else labels)
        found = class_columns(held, classes, unused, lister)
        proba = probabilities_of(held, classes, found, key == "logits", lister, "`logits`")
    else:
        rows = held.index if isinstance(held, pd.DataFrame) else [f"{row} (from 0)" for row in range(len(held))]
        values = scores_of(held, held.columns.drop(unused)) if isinstance(held, pd.DataFrame) else held
        values, classes = _by_position(name, entry, values, key)
        proba = as_probabilities(values, key == "logits", where, rows, "`logits`")
    spelt = match_labels(spellings := natural_order(set(labels)), classes, f"data.{name}")
    if unknown := [label for label in spellings if label not in spelt]:
        problem = f"data.{name} has the label {listed(unknown)}, but its columns stand for {listed(classes)}."
        raise InputError(f"{problem} Count the labels from 0, or name the columns in order under `classes`.")
    data = {"proba": proba, "labels": pd.Index(classes).get_indexer(pd.Series(labels).map(spelt))}
    data |= {"numbers": np.empty((len(labels), 0)), "text": np.empty((len(labels), 0), str)}
    given = {"source_prior": _source_prior(name, entry["source_prior"], classes)} if "source_prior" in entry else {}
    return data | given | {"classes": np.array(classes)}
