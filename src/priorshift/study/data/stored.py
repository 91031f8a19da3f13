"""A data set that is a model's stored outputs: probabilities or logits, and their labels."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, reading
from priorshift.core.arrays import Array, softmax
from priorshift.study.data.grouping import groups_of
from priorshift.study.data.matching import check_related, matched_rows
from priorshift.tables import columns
from priorshift.tables.order import natural_order
from priorshift.tables.origin import Reading
from priorshift.tables.probabilities import (
    as_logits,
    as_probabilities,
    class_columns,
    labelled_classes,
    outputs_of,
    scores_of,
)
from priorshift.tables.reader import read_table
from priorshift.tables.spelling import match_labels, match_names

Entry = Mapping[str, Any]
Contents = Any  # what a file holds: an array or a data frame


def _read(path: str | Path, how: Reading) -> Contents:
    problem = "is damaged, or holds Python objects: {}. Save one array of numbers with numpy.save."
    with reading(path, problem), Path(path).open("rb") as stream:
        if stream.read(6) == np.lib.format.MAGIC_PREFIX:
            return np.load(path, allow_pickle=False)
    return columns.data_rows(read_table(path, how))


def _label_column(name: str, entry: Entry, table: pd.DataFrame) -> str:
    named = columns.named_columns(table)
    usual = named if len(named) == 1 else list(match_names(["class", "label", "target"], named).values())
    if "label" not in entry and len(usual) != 1:
        raise InputError(f"data.{name} needs `label`, to say which of {listed(named)} holds the labels.")
    return columns.find_column(table, entry.get("label") or usual[0])


def _labels(name: str, labels: Array) -> Array:
    """As text, with whole numbers spelt as such."""
    if labels.ndim == 2 and labels.shape[1] > 1 and np.isin(labels, (0, 1)).all() and (labels.sum(axis=1) == 1).all():
        labels = labels.argmax(axis=1)
    if labels.ndim not in (1, 2) or labels.size != len(labels):
        raise InputError(f"data.{name}.labels has the shape {labels.shape}. Give one label for each row.")
    whole = labels.dtype.kind in "bf" and np.isfinite(labels).all() and (labels % 1 == 0).all()
    return (labels.astype(int) if whole else labels).ravel().astype(str)


def _by_position(name: str, entry: Entry, values: Array, key: str) -> tuple[Array, list[str]]:
    if values.dtype.kind not in "fiu" or values.ndim not in (1, 2) or not values.size:
        problem = f"data.{name}.{key} holds {values.dtype} in the shape {values.shape}."
        raise InputError(f"{problem} Give numbers, with a row for each example and a column for each class.")
    values = values.reshape(len(values), -1).astype(np.float64)
    classes = entry.get("classes") or np.arange(max(2, values.shape[1])).astype(str).tolist()
    if len(classes) != max(2, values.shape[1]):
        raise InputError(f"data.{name}.classes has {len(classes)} names for {values.shape[1]} columns. Name each one.")
    return values, classes


def _indices(name: str, labels: Array, classes: list[str]) -> Array:
    spellings = natural_order(set(labels))
    spelt = match_labels(spellings, classes, f"data.{name}")
    if unknown := [label for label in spellings if label not in spelt]:
        problem = f"data.{name} has the label {listed(unknown)}, but its columns stand for {listed(classes)}."
        raise InputError(f"{problem} Count the labels from 0, or name the columns in order under `classes`.")
    return pd.Index(classes).get_indexer(pd.Series(labels).map(spelt))


def _source_prior(name: str, given: Any, classes: list[str], in_order: bool) -> Array:
    """A list says which share is whose only if the classes are ``in_order``: that of the file, or of `classes`."""
    shares = [1] * len(classes) if given == "uniform" else given
    if isinstance(given, Mapping):
        matched = match_labels(list(given), classes, f"data.{name}.source_prior")
        spelt = {label: given[key] for key, label in matched.items()}
        shares = [spelt[label] for label in classes] if len(spelt) == len(given) == len(classes) else []
    elif len(set(shares)) > 1 and not in_order:
        problem = f"data.{name}.source_prior is a list, and the order of the classes {listed(classes)} is in doubt."
        raise InputError(f"{problem} Give a mapping from each class to its share, as in {{{classes[0]}: 0.2, ...}}.")
    if len(shares) != len(classes):
        raise InputError(f"data.{name}.source_prior must give a share or count for each of {listed(classes)}.")
    return np.array(shares, float)


def _labelled(name: str, entry: Entry, outputs: Contents, labelled: Contents) -> tuple[Contents, str, bool]:
    """The labels' table or array in the order of the outputs, their column, and whether only position pairs them."""
    column = _label_column(name, entry, labelled) if isinstance(labelled, pd.DataFrame) else ""
    named = isinstance(outputs, pd.DataFrame) and entry.get("header", True)
    if (
        named
        and column
        and labelled is not outputs
        and (order := matched_rows(name, outputs, labelled, column)) is not None
    ):
        return labelled.iloc[order], column, False
    if len(labelled) != len(outputs):
        problem = f"data.{name} has {len(outputs):,} rows of outputs and {len(labelled):,} labels."
        raise InputError(
            f"{problem} Give one label for each row, in order, and `header: false` for a file without one."
        )
    return labelled, column, labelled is not outputs


def _with_groups(name: str, group: str | int | None, tables: list[pd.DataFrame], rows: int) -> pd.DataFrame:
    """The table that has the column of groups. Blocks of rows need none."""
    if not isinstance(group, str):
        return pd.DataFrame(index=range(rows))
    if not tables:
        raise InputError(f"data.{name}.group names a column, and its files are arrays. Give the labels as a table.")
    return next((table for table in tables if match_names([group], table.columns)), tables[0])


def load(name: str, entry: Entry, files: Mapping[str, str | Path]) -> dict[str, Array]:
    """``proba``, integer ``labels``, the ``classes`` that both index, and any ``source_prior`` and groups."""
    key = "logits" if "logits" in files else "probabilities"
    how = Reading.of(entry)
    group = entry.get("group")
    outputs = _read(files[key], how)
    where = f"data.{name}.{key}"
    in_order = True
    is_table = isinstance(outputs, pd.DataFrame)
    if "labels" not in files and not is_table:
        raise InputError(f"{where} is an array, which holds no labels. Give their file under `labels`.")
    labelled = _read(files["labels"], how) if "labels" in files else outputs
    labelled, column, by_position = _labelled(name, entry, outputs, labelled)
    labels = columns.labels_of(labelled, column) if column else _labels(name, labelled)
    tables = [table for table in (labelled, outputs) if isinstance(table, pd.DataFrame)]
    grouped = _with_groups(name, group, tables, len(labels))
    unused = [heading for heading, table in [(column, labelled), (str(group), grouped)] if table is outputs]
    if is_table and how.header:
        lister = f"data.{name}'s {'`classes`' if 'classes' in entry else 'labels'}"
        classes = entry.get("classes") or natural_order(
            labelled_classes(outputs, labelled, column) if column else labels
        )
        found = class_columns(outputs, classes, unused, key == "logits", lister)
        print(f"{where} is read from {listed(found.values())}.")
        values = outputs_of(outputs, classes, found, key == "logits", lister, "`logits`")
        in_order = "classes" in entry or list(map(found.get, classes)) == [
            heading for heading in outputs if heading in found.values()
        ]
    else:
        rows = outputs.index if is_table else [f"{row} (from 0)" for row in range(len(outputs))]
        values = scores_of(outputs, outputs.columns.drop(unused)) if is_table else outputs
        values, classes = _by_position(name, entry, values, key)
        values = (as_logits if key == "logits" else as_probabilities)(values, where, rows, "`logits`")
    proba = softmax(values) if key == "logits" else values
    data = {"proba": proba, "labels": _indices(name, labels, classes), "classes": np.array(classes)}
    if by_position:
        check_related(name, proba, data["labels"], in_doubt=bool(tables))
    if "source_prior" in entry:
        data["source_prior"] = _source_prior(name, entry["source_prior"], classes, in_order)
    data |= {"numbers": np.empty((len(labels), 0)), "text": np.empty((len(labels), 0), str)}
    return data | groups_of(grouped, group)
