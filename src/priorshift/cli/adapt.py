"""priorshift adapt: another model's outputs to corrected predictions."""

from argparse import Namespace
from itertools import count

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed
from priorshift.adaptation.correction import Target
from priorshift.adaptation.outputs import Outputs
from priorshift.cli.correction import check_outputs, correct_and_write, prior_of
from priorshift.cli.outputs import as_in_columns, classes_in, read_outputs
from priorshift.cli.target import TargetColumns
from priorshift.core.arrays import Array
from priorshift.model.deployed import deployed_source
from priorshift.tables import columns
from priorshift.tables.order import natural_order
from priorshift.tables.origin import Reading, origin
from priorshift.tables.priors import read_prior
from priorshift.tables.probabilities import has_column, labelled_classes
from priorshift.tables.reader import read_table


def _check_options(options: Namespace) -> None:
    if not (options.source_prior or options.labelled or options.known or options.to_label):
        raise InputError(
            "Give labels of some random rows with --known, which --to-label draws, or labelled rows with --labelled "
            "FILE and --label COLUMN, or the model's training mix with --source-prior FILE."
        )
    if bool(options.labelled) != bool(options.label):
        raise InputError("Give --labelled FILE together with --label COLUMN, its column of classes.")
    if options.predicted and options.positive:
        raise InputError("With --predicted, --score is the predicted label's own. Drop --positive or --predicted.")
    if not options.predicted and (options.score is None) != (options.positive is None):
        raise InputError(
            "Give --score COLUMN together with --positive CLASS, the class that it scores, or --predicted."
        )


def _stated_counts(path: str, options: Namespace, table: pd.DataFrame) -> dict[str, float]:
    """A class at zero that the model has no column for is a category that was never used."""
    has = has_column(table)
    if options.predicted:
        has = set(columns.text_of(table, columns.find_column(table, options.predicted))).__contains__
    read = read_prior(path, lambda name: has(name) or name == options.positive, origin(table).how)
    given = dict(zip(as_in_columns(read, table), read.values(), strict=True))
    if zero := [name for name, share in given.items() if not share and has(name)]:
        raise InputError(
            f"{path} gives the class {listed(zero)} a source share of zero, and a weight divides by that. "
            "Give the counts that the model was trained on, unrounded."
        )
    return {name: given[name] for name in natural_order(given) if given[name]}


def _labelled(
    options: Namespace, classes: list[str], target: pd.DataFrame, lister: str
) -> tuple[list[str], tuple[Outputs, Array]]:
    """Without stated ``classes``, they are those of these rows."""
    table = columns.data_rows(read_table(options.labelled, origin(target).how))
    label = columns.find_column(table, options.label)
    given = columns.labels_of(table, label)
    classes = classes or natural_order(as_in_columns(labelled_classes(table, table, label), table))
    labels, _ = columns.class_indices(given, classes, options.labelled)
    if (foreign := (labels < 0) | (labels >= len(classes))).any():
        raise columns.cell_error(table, label, foreign, f"is not a class. Use {listed(classes)}.")
    if missing := sorted(np.delete(classes, np.unique(labels)).tolist()):
        remedy = "Add at least one row of every class."
        raise InputError(f"{options.labelled} has no row of the class {listed(missing)}. {remedy}")
    outputs, used = read_outputs(table, options, classes, [label], lister)
    if label in used:
        raise InputError(f"--label {label} names a column of the model's outputs. Name the column of true classes.")
    return classes, (outputs, labels)


def run(options: Namespace) -> None:
    check_outputs(options, [options.probabilities, options.source_prior, options.labelled, options.prior])
    _check_options(options)
    table = columns.data_rows(read_table(options.probabilities, Reading.of(vars(options))))
    beside = TargetColumns.of(table, options)
    without = [*beside.flags, *beside.groups.keys]
    stated = options.source_prior
    labelled = None
    classes = list[str]()
    lister = options.labelled or options.probabilities
    if stated not in (None, "uniform", "mean"):
        counts = _stated_counts(stated, options, table)
        lister = stated
        classes = list(counts)
        stated = np.array(list(counts.values()))
    if options.labelled:
        classes, labelled = _labelled(options, classes, table, lister)
    classes = classes or classes_in(table, options, without)
    outputs, used = read_outputs(table, options, classes, without, lister)
    beside.keep_labels_out_of(used)
    target = Target(outputs, beside.groups)
    source = deployed_source(np.array(classes), stated, labelled, target=target)
    prior = prior_of(options, source)

    labelling = beside.labelling(table, options, source.classes, used, outputs.values)
    carried = {name: columns.copied(table, name, options.output) for name in columns.named_columns(table, used)}
    if (names := columns.row_names(table)) is not None:
        carried = {next(name for n in count() if (name := "row" + "_" * n) not in carried): names} | carried
    if not carried:
        columns.check_aligned(table, used)
    notes = origin(table).notes
    likeliest = source.classes[outputs.values.argmax(axis=1)]
    repeats = "prediction" in carried and (columns.text_of(table, "prediction") == likeliest).all()
    del table
    if repeats:
        del carried["prediction"]
        notes.append("The input's column 'prediction' only names the likeliest class, and the new one takes its place.")
    correct_and_write(options, source, prior, options.probabilities, labelling, target, carried, notes)
