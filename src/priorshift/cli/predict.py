"""priorshift predict: a model file and a table to corrected predictions."""

from argparse import Namespace

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, about, listed
from priorshift.adaptation.correction import Target
from priorshift.cli.correction import check_outputs, correct_and_write, prior_of
from priorshift.cli.target import Labelling, TargetColumns
from priorshift.core.arrays import Array
from priorshift.model.recipe import Cells, Columns, RecipeModel
from priorshift.model_file import load_model
from priorshift.tables import columns
from priorshift.tables.order import Groups, natural_positions
from priorshift.tables.origin import Reading, origin
from priorshift.tables.reader import read_table
from priorshift.tables.spelling import match_names


def _feature_names(table: pd.DataFrame, trained: Columns, others: list[str]) -> list[str]:
    if trained.named or set(trained.names) <= set(table.columns):
        return columns.find_columns(table, trained.features.tolist())
    present = columns.named_columns(table, others)
    if len(present) != len(trained.names):
        raise InputError(
            f"The model was trained on {len(trained.names)} columns without names, and {origin(table).name} has "
            f"{len(present)}. Give the same columns in the same order, and name any others with --id."
        )
    origin(table).notes.append(f"The model's columns have no names, so it reads these in order: {listed(present)}.")
    return [name for name, used in zip(present, trained.used, strict=True) if used]


def _read(options: Namespace, model: RecipeModel) -> tuple[Cells, Groups, Labelling, dict[str, Array], list[str]]:
    """The features, the groups and labels, the columns to copy, and notes."""
    table = columns.data_rows(read_table(options.data, Reading.of(vars(options))))
    ids = match_names(model.columns.ids.tolist(), table.columns)
    ids |= {name: name for name in columns.find_columns(table, options.id)}
    target = TargetColumns.of(table, options)
    ids |= {name: name for name in target.groups.keys if name not in ids.values()}
    names = _feature_names(table, model.columns, [*ids.values(), *target.flags])
    target.keep_labels_out_of(names)
    encoder = model.ensemble.encoder
    is_text = dict(zip(names, model.columns.is_text, strict=True))
    numeric = table.drop(columns=[name for name in names if is_text[name]])
    largest = iter(np.abs(encoder.mean) + 100 * encoder.scale)
    cells = {
        name: columns.categories_of(table, name)
        if is_text[name]
        else columns.numbers_of(numeric, name, largest=next(largest))
        for name in names
    }
    if set(ids.values()) <= set(target.groups.keys):
        columns.check_aligned(table, names)
    notes = origin(table).notes
    gaps = [np.isin(column, ("", "-")) if column.dtype == object else pd.isna(column) for column in cells.values()]
    blank = np.all(gaps, axis=0)
    if blank.any():
        notes.append(f"{blank.sum():,} rows, from row {table.index[blank.argmax()]} on, have no value in any feature.")
    if absent := [name for name in model.columns.ids if name not in ids]:
        notes.append(f"{options.data} has no column {listed(absent)}, so the output has none either.")
    carried = {name: columns.copied(table, found, options.output) for name, found in ids.items()}
    labelling = target.labelling(table, options, model.source.classes, names)
    del table, numeric
    with about(options.data):
        features = model.table(pd.DataFrame(cells, copy=False))
    return features, target.groups, labelling, carried, notes


def run(options: Namespace) -> None:
    check_outputs(options, [options.model, options.data, options.prior])
    model, _ = load_model(options.model)
    model = model.reordered(natural_positions(model.source.classes))
    prior = prior_of(options, model.source)
    table, groups, labelling, carried, notes = _read(options, model)
    outputs, features, names = model.outputs(table, verbose=True)
    target = Target(outputs, groups, features=features, names=names)
    notes += model.gaps(table)
    correct_and_write(options, model.source, prior, options.data, labelling, target, carried, notes)
