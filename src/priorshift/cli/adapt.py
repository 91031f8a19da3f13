"""priorshift adapt: another model's probabilities to corrected predictions."""

from argparse import Namespace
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
from priorshift.tables.probabilities import class_columns, has_column, probabilities_of, read_prior
from priorshift.tables.reader import read_table


def _stated_counts(path: str, table: pd.DataFrame) -> dict[str, float]:
    """A class at zero that the model has no column for is a category that was never used."""
    given = read_prior(path)
    if zero := [name for name, share in given.items() if not share and has_column(table, name)]:
        raise InputError(
            f"{path} gives the class {listed(zero)} a source share of zero, and a weight divides by that. "
            "Give the counts that the model was trained on, unrounded."
        )
    return {name: given[name] for name in natural_order(given) if given[name]}


def _proba(table: pd.DataFrame, options: Namespace, classes: list[str], without: list[str]) -> tuple[Array, list[str]]:
    """The table's probabilities, and the columns that they came from."""
    if len(classes) < 2:
        file = options.source_prior or options.labelled
        raise InputError(f"{file} has only one class. List every class that the model was trained on.")
    if options.score is None:
        found = class_columns(table, classes, without)
    elif len(classes) > 2:
        raise InputError(f"--score is for two classes, and there are {len(classes)}. Give a column for each class.")
    elif positive := columns.match_labels([options.positive], classes).get(options.positive):
        found = {positive: columns.find_columns(table, [options.score])[0]}
    else:
        raise InputError(f"--positive {options.positive} is not a class. Use {listed(classes)}.")
    return probabilities_of(table, classes, found, options.logits, without), list(found.values())


def _labelled(options: Namespace, classes: list[str]) -> tuple[list[str], Labelled]:
    """Without stated ``classes``, they are those of these rows."""
    table = columns.data_rows(read_table(options.labelled))
    (label,) = columns.find_columns(table, [options.label])
    given = columns.labels_of(table, label)
    classes = classes or natural_order(set(given))
    labels, _ = columns.class_indices(given, classes)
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
    stated = _stated_counts(options.source_prior, table) if options.source_prior else {}
    classes, held_out = _labelled(options, list(stated)) if options.labelled else (list(stated), None)
    counts = np.array(list(stated.values())) if options.source_prior else None
    return deployed_source(np.array(classes), counts, held_out)


def run(options: Namespace) -> None:
    check_outputs(options, [options.probabilities, options.source_prior, options.labelled, options.prior])
    table = columns.data_rows(read_table(options.probabilities), aligned=True)
    source = _source(options, table)
    given = given_prior(options, source)
    target = Target.of(table, options, source.classes)
    proba, used = _proba(table, options, source.classes.tolist(), [*target.flags, *target.groups.keys])
    target.keep_labels_out_of(used)
    if target.sheet is not None:  # the model's opinion would sway the labels
        target = replace(target, sheet=target.sheet.drop(columns=used))
    carried, notes = {name: columns.text_of(table, name) for name in table.columns if name and name not in used}, []
    if (names := columns.row_names(table)) is not None:
        carried = {next(name for n in count() if (name := "row" + "_" * n) not in carried): names} | carried
    del table
    if "prediction" in carried and (carried["prediction"] == source.classes[proba.argmax(axis=1)]).all():
        del carried["prediction"]
        notes.append("The input's column 'prediction' only names the likeliest class, and the new one takes its place.")
    correct_and_write(options, source, given, target, proba, proba.__getitem__, carried, notes)
