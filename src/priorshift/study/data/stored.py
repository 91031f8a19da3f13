"""A data set that is a model's stored outputs: probabilities or logits, and their labels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, reading
from priorshift.core.arrays import Array, softmax
from priorshift.tables import columns
from priorshift.tables.order import natural_order
from priorshift.tables.probabilities import class_columns
from priorshift.tables.reader import read_table
from priorshift.weights.correction import sum_tolerance

Entry = Mapping[str, Any]
_ROUNDING = 1e-4  # past 0 or 1


def _read(path: str | Path, header: bool) -> Array | pd.DataFrame:
    problem = "is damaged, or holds Python objects: {}. Save one array of numbers with numpy.save."
    with reading(path, problem), Path(path).open("rb") as stream:
        if stream.read(6) == np.lib.format.MAGIC_PREFIX:
            return np.load(path, allow_pickle=False)
    return columns.data_rows(read_table(path, header=header))


def _labels(name: str, entry: Entry, held: Array | pd.DataFrame) -> Array:
    """As text, with whole numbers spelt as such."""
    if isinstance(held, pd.DataFrame):
        named = [column for column in held.columns if column]
        usual = named if len(named) == 1 else list(columns.match_names(["class", "label", "target"], named).values())
        if "label" not in entry and len(usual) != 1:
            raise InputError(f"data.{name} needs `label`, to say which of {listed(named)} holds the labels.")
        return columns.labels_of(held, columns.find_columns(held, [entry.get("label") or usual[0]])[0])
    if held.ndim == 2 and held.shape[1] > 1 and np.isin(held, (0, 1)).all() and (held.sum(axis=1) == 1).all():
        held = held.argmax(axis=1)
    if held.ndim not in (1, 2) or held.size != len(held):
        raise InputError(f"data.{name}.labels has the shape {held.shape}. Give one label for each row.")
    whole = held.dtype.kind in "bf" and np.isfinite(held).all() and (held % 1 == 0).all()
    return (held.astype(int) if whole else held).ravel().astype(str)


def _by_name(table: pd.DataFrame, entry: Entry, labels: Array) -> tuple[Array, list[str]]:
    classes = list(entry.get("classes") or natural_order(set(labels)))
    found = class_columns(table, classes, columns.find_columns(table, [entry["label"]] if "label" in entry else []))
    ordered = [*(label for label in classes if label not in found), *(label for label in classes if label in found)]
    return np.column_stack(
        [columns.numbers_of(table, found[label], False) for label in ordered if label in found]
    ), ordered


def _by_position(name: str, entry: Entry, values: Array, key: str) -> tuple[Array, list[str]]:
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2) or not values.size:
        problem = f"data.{name}.{key} holds {values.dtype} in the shape {values.shape}."
        raise InputError(f"{problem} Give numbers, with a row for each example and a column for each class.")
    values = values.reshape(len(values), -1).astype(np.float64)
    classes = entry.get("classes") or np.arange(max(2, values.shape[1])).astype(str).tolist()
    if len(classes) != max(2, values.shape[1]):
        raise InputError(f"data.{name}.classes has {len(classes)} names for {values.shape[1]} columns. Name each one.")
    return values, classes


def _proba(name: str, values: Array, key: str) -> Array:
    """One column is the second of two classes."""
    alone, where = values.shape[1] == 1, f"data.{name}.{key}"
    both = np.c_[1 - values, values] if alone else values
    with np.errstate(invalid="ignore"):
        valid = (both.min(axis=1) >= -_ROUNDING) & (np.abs(both.sum(axis=1) - 1) <= sum_tolerance(both))
    if key == "probabilities":
        if not valid.all():
            row = ", ".join(f"{value:.4g}" for value in values[valid.argmin(), :5]) + ", ..." * (values.shape[1] > 5)
            problem = f"{where}: row {valid.argmin()} (from 0) is not probabilities: it holds {row}."
            raise InputError(f"{problem} Rows must be 0 or more and sum to 1. Give raw scores under `logits`.")
        return both.clip(0) / both.clip(0).sum(axis=1, keepdims=True)
    if valid.all():
        raise InputError(f"{where} holds probabilities already. Give them under `probabilities`.")
    logits = np.c_[np.zeros_like(values), values.clip(-700, 700)] if alone else values
    if not (finite := np.isfinite(logits.max(axis=1))).all():
        raise InputError(f"{where}: row {finite.argmin()} (from 0) holds NaN or infinity. Correct it, or remove it.")
    return softmax(logits)


def _source_prior(name: str, given: Any, classes: list[str]) -> Array:
    shares = [1] * len(classes) if given == "uniform" else given
    if isinstance(given, Mapping):
        shares = [given[label] for label in classes] if set(given) == set(classes) else []
    if len(shares) != len(classes):
        raise InputError(f"data.{name}.source_prior must give a share or count for each of {listed(classes)}.")
    return np.array(shares, float)


def load(name: str, entry: Entry, files: Mapping[str, str | Path]) -> dict[str, Array]:
    """``proba``, integer ``labels``, the ``classes`` that both index, and any ``source_prior``."""
    key, header = "logits" if "logits" in files else "probabilities", entry.get("header", True)
    held = _read(files[key], header)
    if "labels" not in files and not isinstance(held, pd.DataFrame):
        raise InputError(f"data.{name}.{key} is an array, which holds no labels. Give their file under `labels`.")
    labels = _labels(name, entry, _read(files["labels"], header) if "labels" in files else held)
    if len(labels) != len(held):
        problem = f"data.{name} has {len(held):,} rows of {key} and {len(labels):,} labels."
        raise InputError(
            f"{problem} Give one label for each row, in order, and `header: false` for a file without one."
        )
    if isinstance(held, pd.DataFrame) and header:
        values, classes = _by_name(held, entry, labels)
    else:
        if isinstance(held, pd.DataFrame):
            used = [column for column in held.columns if "labels" in files or column != entry.get("label")]
            held = np.column_stack([columns.numbers_of(held, column, False) for column in used])
        values, classes = _by_position(name, entry, held, key)
    proba, spellings = _proba(name, values, key), natural_order(set(labels))
    spelt = columns.match_labels(spellings, classes)
    if unknown := [label for label in spellings if label not in spelt]:
        problem = f"data.{name} has the label {listed(unknown)}, but its columns stand for {listed(classes)}."
        raise InputError(f"{problem} Count the labels from 0, or name the columns in order under `classes`.")
    data = {"proba": proba, "labels": pd.Index(classes).get_indexer(pd.Series(labels).map(spelt))}
    data |= {"numbers": np.empty((len(labels), 0)), "text": np.empty((len(labels), 0), str)}
    given = {"source_prior": _source_prior(name, entry["source_prior"], classes)} if "source_prior" in entry else {}
    return data | given | {"classes": np.array(classes)}
