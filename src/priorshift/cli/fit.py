"""priorshift fit: a labelled table to a model file."""

from argparse import Namespace

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed, warn
from priorshift._utils.terminal import say
from priorshift.adaptation.belief import vouched
from priorshift.cli.target import groups_of
from priorshift.model.recipe import RecipeModel
from priorshift.model_file import save_model
from priorshift.recipe.training import MAX_FEATURES
from priorshift.tables import columns
from priorshift.tables.columns import typed
from priorshift.tables.outputs import check_output
from priorshift.tables.reader import read_table


def _warn_of_identifiers(features: pd.DataFrame) -> None:
    for name, cells in features.items():
        counts_up = cells.dtype.kind == "f" and cells.is_monotonic_increasing and (cells % 1 == 0).all()
        if len(cells) >= 10 and cells.is_unique and (cells.dtype.kind != "f" or counts_up):
            warn(f"Column {name!r} looks like an identifier. If it is one, name it with --id.")


def run(options: Namespace) -> None:
    check_output(options.output, [options.train], is_table=False)
    table = columns.data_rows(read_table(options.train))
    if (width := table.shape[1] - 1) >= 5 * MAX_FEATURES:  # not worth reading, in the hope that most never vary
        problem = f"There are {width:,} features, and the limit is {MAX_FEATURES:,}."
        raise InputError(f"{options.train}: {problem} Leave out some columns.")
    label, *ids = columns.find_columns(table, [options.label, *options.id])
    y = typed(written := columns.labels_of(table, label))
    columns.warn_of_respelt(written, options.train)
    if len(classes := np.unique(y)) < 2:
        remedy = "Add rows of another."
        raise InputError(f"{options.train}, column {label!r} has only one class, {listed(classes)}. {remedy}")
    text = columns.find_columns(table, options.text)
    if label in (by := columns.find_columns(table, options.group)):
        raise InputError(f"--group {label} is the column of labels. Name the month, site or batch of each row.")
    groups = groups_of(table, by).codes if by else None
    frame = columns.features_of(table, [label, *ids, *by], text, "if the column holds categories, name it with --text")
    if "" in table.columns:
        say("Columns without a name are left out.")
    del table
    if (frame.nunique() <= 1).all():
        raise InputError(f"{options.train}: No feature is left, since no column varies. Add one that does.")
    _warn_of_identifiers(frame)
    seed = np.random.RandomState(abs(options.seed) % 2**32).randint(2**31 - 1)  # as random_state does in Python
    try:
        model, accuracy = RecipeModel.train(frame, y, seed, groups=groups, ids=ids, verbose=True)
    except InputError as error:
        raise InputError(f"{options.train}: {error}") from error
    save_model(options.output, model)

    features = model.columns.features
    if constant := model.columns.names[~model.columns.used].tolist():
        say(f"Columns that never vary are left out: {listed(constant)}.")
    say(f"Trained on {len(y):,} rows, {len(features)} features and {len(classes)} classes.")
    for j, name in enumerate(features[model.columns.is_text].tolist()):
        say(f"Column {name!r} is text: encoded as {len(model.categories(j))} categories.")
    say(*model.gaps(model.table(frame[features])))
    if validation := model.source.validation:
        said = "show that a correction is real, so predict will make it"
        said = (
            said if vouched(model.source) else "do not vouch for a correction, so predict will make none unless asked"
        )
        say(f"The labels of {validation.groups} groups {said}.")
    say(f"Out-of-fold accuracy: {accuracy:.1%}. Wrote {options.output}.")
