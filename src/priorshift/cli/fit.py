"""priorshift fit: a labelled table to a model file."""

import warnings
from argparse import Namespace

import numpy as np
import pandas as pd

from priorshift.adaptation.source import MAX_HELD_OUT, Labelled, Source
from priorshift.arrays import class_shares
from priorshift.cli.report import describe_gaps, say
from priorshift.errors import InputError, listed
from priorshift.files import columns
from priorshift.files.model_file import SavedModel, save_model
from priorshift.files.predictions import check_output
from priorshift.files.tables import read_table
from priorshift.frames import numbers_and_text, text_columns
from priorshift.recipe.lens import Lens
from priorshift.recipe.training import train
from priorshift.weights.identifiability import naming, warn_of_single_rows


def _warn_of_identifiers(features: pd.DataFrame) -> None:
    for name, cells in features.items():
        counts_up = cells.dtype.kind == "f" and cells.is_monotonic_increasing and (cells % 1 == 0).all()
        if len(cells) >= 10 and cells.is_unique and (cells.dtype.kind != "f" or counts_up):
            warnings.warn(f"Column {name!r} looks like an identifier. If it is one, name it with --id.", stacklevel=1)


def run(options: Namespace) -> None:
    check_output(options.output, [options.train], is_table=False)
    table = read_table(options.train)
    label, *ids = columns.find_columns(table, [options.label, *options.id])
    given = columns.labels_of(table, label)
    classes = np.array(columns.natural_order(np.unique(given).tolist()))
    if len(classes) < 2:
        raise InputError(
            f"{options.train}, column {label!r} has only one class, {listed(classes)}. Add rows of another."
        )
    labels, text = pd.Index(classes).get_indexer(given), columns.find_columns(table, options.text)
    features = columns.features_of(table, [label, *ids], text, "if the column holds categories, name it with --text")
    if "" in table.columns:
        say("Columns without a name are left out.")
    if constant := features.columns[features.nunique() <= 1].tolist():
        say(f"Columns that never vary are left out: {listed(constant)}.")
        features = features.drop(columns=constant)
    del table
    _warn_of_identifiers(features)
    is_text = text_columns(features)
    numbers, categories = numbers_and_text(features, is_text)
    try:
        ensemble, held_out = train(numbers, categories, labels, abs(options.seed), verbose=True)
    except InputError as error:
        raise InputError(f"{options.train}: {error}") from error
    with naming(classes):
        warn_of_single_rows(labels)

    lens, reference = Lens.fit(numbers, categories, labels)
    source = Source(
        classes, class_shares(labels, len(classes)), Labelled.sample(held_out, labels, MAX_HELD_OUT), reference
    )
    model = SavedModel(np.array(features.columns, str), np.array(is_text), np.array(ids, str), ensemble, source, lens)
    save_model(options.output, model)

    say(f"Trained on {len(labels):,} rows, {len(is_text)} features and {len(classes)} classes.")
    for j, name in enumerate(model.features[model.is_text].tolist()):
        say(f"Column {name!r} is text: encoded as {(ensemble.encoder.category_columns == j).sum()} categories.")
    describe_gaps(model, numbers, categories)
    say(f"Out-of-fold accuracy: {np.mean(held_out.argmax(axis=1) == labels):.1%}. Wrote {options.output}.")
