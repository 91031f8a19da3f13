"""Another model's outputs as a caller gives them: a column a class, predicted labels, or labels with their scores."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed
from priorshift._utils.pairing import by_names
from priorshift.adaptation.outputs import Outputs
from priorshift.core.arrays import Array
from priorshift.tables.columns import class_indices
from priorshift.tables.frames import as_frame, label_cells, label_text
from priorshift.tables.order import natural_positions
from priorshift.tables.predicted import check_classes, check_shared, predicted_columns
from priorshift.tables.probabilities import as_logits
from priorshift.weights.correction import as_proba


def predicted_labels(outputs: Any) -> tuple[Any, Array | None] | None:
    """The labels and any scores, or None for a column a class. Beside labels that are numbers, a score is a float."""
    if not hasattr(outputs, "columns"):
        return (outputs, None) if np.ndim(outputs) == 1 else None
    columns = [cells for _, cells in as_frame(outputs).items()]
    kinds = "f" if all(map(pd.api.types.is_numeric_dtype, columns)) else "fiu"
    numbers = [cells.to_numpy(float, na_value=np.nan) for cells in columns if cells.dtype.kind in kinds]
    labels = [cells for cells in columns if cells.dtype.kind not in kinds]
    if len(labels) != 1 or len(numbers) > 1 or (labels[0].dtype.kind in "iu" and not labels[0].any()):
        return None  # a column of zeros is the other class's logit
    return labels[0], numbers[0] if numbers else None


def _distinct(labels: Any) -> list[Any]:
    """A gap makes whole numbers floats."""
    found = label_cells(labels).dropna().unique().tolist()
    return [int(label) if isinstance(label, float) and label.is_integer() else label for label in found]


def classes_of(outputs: Any, source_prior: Any, other_labels: Iterable[Any]) -> Array:
    """Those of the columns. For predicted labels, those of the source's mix, or else all labels that occur."""
    if (predicted := predicted_labels(outputs)) is None:
        if hasattr(outputs, "columns"):
            return as_frame(outputs).columns.to_numpy()
        return np.arange(np.shape(outputs)[-1] if np.ndim(outputs) else 0)
    classes = _distinct(predicted[0])
    if any(isinstance(label, float) for label in classes):
        raise InputError("proba has one number a row, and these are no labels. Give a column for each class.")
    if hasattr(source_prior, "items"):
        classes = [label for label, share in source_prior.items() if share]
    else:
        for labels in map(_distinct, other_labels):
            text = label_text(labels, np.array(classes, object), len(labels), "labels")
            indices, new = class_indices(text, list(map(str, classes)), "The labels")
            check_shared(indices, len(classes), "The labels that were given")
            classes += [labels[np.argmax(indices == len(classes) + i)] for i in range(len(new))]
    check_classes(classes, "proba")
    found = pd.Index(classes).to_numpy()
    return found[natural_positions(found)]


def outputs_of(given: Any, classes: Array, logits: bool, name: str, by_name: bool = True) -> Outputs:
    """A copy, with its columns in the order of the classes. Unless ``by_name``, other names go by position."""
    if predicted := predicted_labels(given):
        text = label_text(predicted[0], classes, len(predicted[0]), name)
        names = classes.astype(str).tolist()
        return Outputs.of(predicted_columns(text, predicted[1], names, logits, name, "logits=True"), logits)
    if hasattr(given, "columns"):
        frame = as_frame(given)
        if not (frame.columns.is_unique and all(map(pd.api.types.is_numeric_dtype, frame.dtypes))):
            remedy = "Give one of numbers for each class, and no other."
            raise InputError(f"{name} has the columns {listed(frame.columns)}. {remedy}")
        if (order := by_names(frame, classes)) is None and by_name:
            raise InputError(f"{name} has the columns {listed(frame.columns)}. Give those of proba: {listed(classes)}.")
        given = (frame if order is None else frame.iloc[:, order]).to_numpy(float, na_value=np.nan)
    if not logits:
        return Outputs.of(as_proba(given, name, len(classes)))
    values = np.asarray(given, float)
    if values.shape[1:] != classes.shape or len(classes) < 2 or not len(values):
        raise InputError(f"{name} has shape {values.shape}. Give one row a sample and one column a class.")
    return Outputs.of(as_logits(values, name, range(len(values)), "logits=True"), logits)
