"""priorshift adapt: another model's probabilities to corrected predictions."""

import re
from argparse import Namespace
from collections.abc import Collection
from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed
from priorshift.adaptation.adapt import deployed_source
from priorshift.adaptation.source import Source
from priorshift.adaptation.uncertainty import Labelled
from priorshift.cli.correction import check_outputs, correct_and_write, given_prior
from priorshift.cli.target import Target
from priorshift.core.arrays import Array
from priorshift.tables import columns
from priorshift.tables.order import natural_order
from priorshift.tables.origin import Reading, origin
from priorshift.tables.priors import read_prior
from priorshift.tables.probabilities import class_columns, has_column, labelled_classes, probabilities_of
from priorshift.tables.reader import read_table
from priorshift.tables.spelling import match_labels


def _as_in_columns(classes: Collection[str], table: pd.DataFrame) -> list[str]:
    """pandas writes 1.0 for the class 1 once a label was missing."""
    whole = not any(name.endswith(".0") for name in table.columns)
    names = [re.sub(r"^(-?[0-9]+)\.0$", r"\1", name) if whole else name for name in classes]
    return names if len(set(names)) == len(names) else list(classes)


def _stated_counts(options: Namespace, table: pd.DataFrame) -> dict[str, float]:
    """A class at zero that the model has no column for is a category that was never used."""
    path, has = options.source_prior, has_column(table)
    read = read_prior(path, lambda name: has(name) or name == options.positive, origin(table).how)
    given = dict(zip(_as_in_columns(read, table), read.values(), strict=True))
    if zero := [name for name, share in given.items() if not share and has(name)]:
        raise InputError(
            f"{path} gives the class {listed(zero)} a source share of zero, and a weight divides by that. "
            "Give the counts that the model was trained on, unrounded."
        )
    return {name: given[name] for name in natural_order(given) if given[name]}


def _proba(table: pd.DataFrame, options: Namespace, classes: list[str], without: list[str]) -> tuple[Array, list[str]]:
    """The table's probabilities, and the columns that they came from."""
    lister = options.source_prior or options.labelled
    if len(classes) < 2:
        raise InputError(f"{lister} has only one class. List every class that the model was trained on.")
    if options.score is None:
        found = class_columns(table, classes, without, lister)
    elif len(classes) > 2:
        raise InputError(f"--score is for two classes, and {lister} has {len(classes)}. Give a column for each class.")
    elif positive := match_labels([options.positive], classes, "--positive").get(options.positive):
        found = {positive: columns.find_columns(table, [options.score])[0]}
    else:
        raise InputError(f"--positive {options.positive} is not a class of {lister}. Use {listed(classes)}.")
    return probabilities_of(table, classes, found, options.logits, lister, "--logits"), list(found.values())


def _labelled(options: Namespace, classes: list[str], target: pd.DataFrame) -> tuple[list[str], Labelled]:
    """Without stated ``classes``, they are those of these rows."""
    table = columns.data_rows(read_table(options.labelled, origin(target).how))
    (label,) = columns.find_columns(table, [options.label])
    given = columns.labels_of(table, label)
    classes = classes or natural_order(_as_in_columns(labelled_classes(table, table, label), table))
    labels, _ = columns.class_indices(given, classes, options.labelled)
    if (foreign := (labels < 0) | (labels >= len(classes))).any():
        raise columns.cell_error(table, label, foreign, f"is not a class. Use {listed(classes)}.")
    if missing := sorted(np.delete(classes, np.unique(labels)).tolist()):
        remedy = "Add at least one row of every class."
        raise InputError(f"{options.labelled} has no row of the class {listed(missing)}. {remedy}")
    return classes, Labelled(_proba(table, options, classes, [label])[0], labels)


def _source(options: Namespace, table: pd.DataFrame) -> Source:
    if not (options.source_prior or options.labelled) or bool(options.labelled) != bool(options.label):
        raise InputError("Give --source-prior FILE, or --labelled FILE with --label COLUMN, or both.")
    if (options.score is None) != (options.positive is None):
        raise InputError("Give --score COLUMN together with --positive CLASS, the class that it scores.")
    stated = _stated_counts(options, table) if options.source_prior else {}
    classes, held_out = _labelled(options, list(stated), table) if options.labelled else (list(stated), None)
    counts = np.array(list(stated.values())) if options.source_prior else None
    return deployed_source(np.array(classes), counts, held_out)


def run(options: Namespace) -> None:
    check_outputs(options, [options.probabilities, options.source_prior, options.labelled, options.prior])
    table = columns.data_rows(read_table(options.probabilities, Reading.of(vars(options))))
    source = _source(options, table)
    given = given_prior(options, source)
    target = Target.of(table, options, source.classes)
    proba, used = _proba(table, options, source.classes.tolist(), [*target.flags, *target.groups.keys])
    target.keep_labels_out_of(used)
    if target.sheet is not None:  # the model's opinion would sway the labels
        target = replace(target, sheet=target.sheet.drop(columns=used))
    carried = {name: columns.copied(table, name, options.output) for name in table.columns if name and name not in used}
    if (names := columns.row_names(table)) is not None:
        carried = {next(name for n in count() if (name := "row" + "_" * n) not in carried): names} | carried
    if not carried:
        columns.check_aligned(table, used)
    notes, likeliest = origin(table).notes, source.classes[proba.argmax(axis=1)]
    repeats = "prediction" in carried and (columns.text_of(table, "prediction") == likeliest).all()
    del table
    if repeats:
        del carried["prediction"]
        notes.append("The input's column 'prediction' only names the likeliest class, and the new one takes its place.")
    correct_and_write(options, source, given, target, proba, proba.__getitem__, carried, notes)
