"""Another model's outputs in a table, as the options of priorshift adapt describe them."""

import re
from argparse import Namespace
from collections.abc import Collection

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, quoted
from priorshift.adaptation.outputs import Outputs
from priorshift.cli.target import known_labels
from priorshift.tables import columns
from priorshift.tables.order import natural_order
from priorshift.tables.origin import origin
from priorshift.tables.predicted import check_classes, check_shared, predicted_columns
from priorshift.tables.probabilities import class_columns, column_classes, outputs_of, scores_of
from priorshift.tables.spelling import match_labels


def as_in_columns(classes: Collection[str], table: pd.DataFrame) -> list[str]:
    """pandas writes 1.0 for the class 1 once a label was missing."""
    whole = not any(name.endswith(".0") for name in table.columns)
    names = [re.sub(r"^(-?[0-9]+)\.0$", r"\1", name) if whole else name for name in classes]
    return names if len(set(names)) == len(names) else list(classes)


def _named_outputs(table: pd.DataFrame, options: Namespace) -> list[str]:
    return columns.find_columns(table, [name for name in (options.predicted, options.score) if name])


def classes_in(table: pd.DataFrame, options: Namespace, without: list[str]) -> list[str]:
    """Where no file lists them: those that the columns name, or else the labels that occur."""
    if not (options.predicted or options.score):
        return natural_order(column_classes(table, without, options.logits))
    classes = [options.positive]
    if options.predicted:
        classes = sorted(set(columns.classes_of(table, columns.find_column(table, options.predicted))))
    used = _named_outputs(table, options)
    known = np.concatenate([[], *(labels.text for labels in known_labels(table, options, used).values())])
    labels, others = columns.class_indices(known, classes, "--known")
    check_classes(classes + others, origin(table).name)
    if options.predicted:
        check_shared(labels, len(classes), "The labels of --known")
    classes = as_in_columns(classes + others, table)
    return natural_order(classes)


def _check_whose_score(table: pd.DataFrame, options: Namespace, classes: list[str], without: list[str]) -> None:
    """Scores that never fall under a half, beside a column of both classes, are those of a predicted label."""
    for name in columns.named_columns(table, without):
        if {label.lower() for label in pd.unique(columns.text_of(table, name))} == set(map(str.lower, classes)):
            raise InputError(
                f"No score in {quoted(options.score)} is under 0.5, and {quoted(name)} holds the classes, so it may be "
                f"the score of that label. If so, replace --positive with --predicted {name}. If not, call the "
                f"column p_{options.positive}, and drop --score and --positive."
            )


def read_outputs(
    table: pd.DataFrame, options: Namespace, classes: list[str], without: list[str], lister: str
) -> tuple[Outputs, list[str]]:
    """The outputs, and the columns that they came from. ``lister`` is the file that gave the classes."""
    if len(classes) < 2:
        raise InputError(f"{lister} has only one class. List every class that the model was trained on.")
    if options.predicted:
        used = _named_outputs(table, options)
        label, *score = used
        text = columns.labels_of(table, label)
        scores = scores_of(table, score)[:, 0] if score else None
        values = predicted_columns(text, scores, classes, options.logits, origin(table).name, "--logits")
        return Outputs.of(values, options.logits), used
    if options.score is None:
        found = class_columns(table, classes, without, options.logits, lister)
        origin(table).notes.append(f"The model's outputs are read from {listed(found.values())}.")
    elif len(classes) > 2:
        raise InputError(f"--score is for two classes, and {lister} has {len(classes)}. Give a column for each class.")
    elif positive := match_labels([options.positive], classes, "--positive").get(options.positive):
        found = {positive: columns.find_column(table, options.score)}
    else:
        raise InputError(f"--positive {options.positive} is not a class of {lister}. Use {listed(classes)}.")
    outputs = Outputs.of(outputs_of(table, classes, found, options.logits, lister, "--logits"), options.logits)
    if options.score and np.all(outputs.proba[:, classes.index(next(iter(found)))] >= 0.5):
        _check_whose_score(table, options, classes, without)
    return outputs, list(found.values())
