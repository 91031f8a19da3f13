"""priorshift fit: a labelled table to a model file."""

from argparse import Namespace
from collections import Counter

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, about, listed, quoted
from priorshift._utils.terminal import say
from priorshift.adaptation.validation import supported
from priorshift.core.arrays import Array
from priorshift.model.recipe import RecipeModel
from priorshift.model_file import save_model
from priorshift.recipe.training import MAX_FEATURES, check_limits
from priorshift.tables import columns
from priorshift.tables.delimited import NUMBER
from priorshift.tables.frames import as_text, as_typed, holds_dates
from priorshift.tables.identifiers import identifiers
from priorshift.tables.missing import MISSING
from priorshift.tables.origin import Reading, origin
from priorshift.tables.outputs import check_output
from priorshift.tables.reader import read_table

_HEAD = 30


def _least_features(head: Array) -> int:
    """That a column must give, by its first cells: one for numbers that are no identifiers, or each repeated word."""
    cells = Counter(as_typed(cell).strip().lower().removesuffix(".0") for cell in head)
    if len(filled := set(cells) - set(MISSING)) < 2:
        return 0
    if filled == {"true", "false"} or holds_dates(pd.Series(head)) or any(map(NUMBER.fullmatch, filled)):
        return int(max(cells.values()) > 1 or not all(map(str.isalnum, filled)))
    return sum(cells[word] > 1 for word in filled)


def _read(options: Namespace) -> tuple[pd.DataFrame, Array, Array | None, list[str]]:
    """The features, the labels, any groups, and the identifiers. Each limit is checked as soon as it can be."""
    table = columns.data_rows(read_table(options.train, Reading.of(vars(options))))
    label, *ids = columns.find_columns(table, [options.label, *options.id])
    text, numbers, by = (columns.find_columns(table, names) for names in (options.text, options.number, options.group))
    if label in by:
        raise InputError(f"--group {label} is the column of labels. Name the month, site or batch of each row.")
    others = table.drop(columns=[name for name in {"", label, *ids, *by} if name in table])
    with about(options.train):  # a far wider table is not worth reading, in the hope that most of it never varies
        too_wide = others.shape[1] >= 5 * MAX_FEATURES
        width = others.shape[1] if too_wide else sum(map(_least_features, others.head(_HEAD).to_numpy(object).T))
        check_limits(len(table), width, as_text(table[label]).str.lower().str.strip().nunique())
    y = columns.typed(columns.classes_of(table, label))
    if len(classes := np.unique(y)) < 2:
        remedy = "Add rows of another."
        raise InputError(f"{options.train}, column {quoted(label)} has only one class, {listed(classes)}. {remedy}")
    groups = columns.groups_of(table, by).codes if by else None
    remedy = "if the column holds categories, name it with --text"
    frame = columns.features_of(table, [label, *ids, *by], text, numbers, remedy)
    with about(options.train):
        found = identifiers(
            frame, y, text + numbers, "Name it with --id, or with --number or --text if it is a feature."
        )
    say(*origin(table).notes)
    if "" in table.columns:
        say("Columns without a name are left out.")
    if found:
        say(f"Identifiers are not trained on: {listed(found)}. If one is a measurement, name it with --number.")
    return frame.drop(columns=found), y, groups, ids + found


def run(options: Namespace) -> None:
    check_output(options.output, [options.train], is_table=False)
    frame, y, groups, ids = _read(options)
    if (frame.nunique() <= 1).all():
        raise InputError(f"{options.train}: No feature is left, since no column varies. Add one that does.")
    seed = np.random.RandomState(abs(options.seed) % 2**32).randint(2**31 - 1)  # as random_state does in Python
    with about(options.train):
        model, accuracy = RecipeModel.train(frame, y, seed, groups=groups, ids=ids, verbose=True)
    save_model(options.output, model)

    features = model.columns.features
    if constant := model.columns.names[~model.columns.used].tolist():
        say(f"Columns that never vary are left out: {listed(constant)}.")
    say(f"Trained on {len(y):,} rows, {len(features)} features and {len(model.source.classes)} classes.")
    for j, name in enumerate(features[model.columns.is_text].tolist()):
        say(f"Column {quoted(name)} is text: encoded as {len(model.categories(j))} categories.")
    say(*model.gaps(model.table(frame[features])))
    if validation := model.source.validation:
        said = "show that a correction is real, so predict will make it"
        if not supported(model.source, careful=True):
            said = "do not support a correction, so predict will make none unless asked"
        say(f"The labels of {validation.groups} groups {said}.")
    say(f"Out-of-fold accuracy: {accuracy:.1%}. Wrote {options.output}.")
