"""priorshift predict: a model file and a table to corrected predictions."""

from argparse import Namespace

import numpy as np

from priorshift.adaptation.adapt import MAX_TESTED, some_rows
from priorshift.arrays import Array
from priorshift.cli.correction import correct_and_write, given_prior
from priorshift.cli.report import describe_gaps, say
from priorshift.errors import listed
from priorshift.files import columns
from priorshift.files.model_file import SavedModel, load_model
from priorshift.files.predictions import check_output
from priorshift.files.tables import read_table


def _read(options: Namespace, model: SavedModel) -> tuple[Array, Array, dict[str, Array]]:
    """The numbers, the text, and the identifier columns."""
    table = read_table(options.data)
    names = np.array(columns.find_columns(table, model.features.tolist()))
    numbers = np.empty((len(table), (~model.is_text).sum()))
    text = np.empty((len(table), model.is_text.sum()), object)
    for j, name in enumerate(names[~model.is_text].tolist()):
        numbers[:, j] = columns.numbers_of(table, name)
    for j, name in enumerate(names[model.is_text].tolist()):
        text[:, j] = columns.categories_of(table, name)
    ids = columns.match_names(model.ids.tolist(), table.columns)
    if absent := [name for name in model.ids if name not in ids]:
        say(f"{options.data} has no column {listed(absent)}, so the output has none either.")
    ids |= {name: name for name in columns.find_columns(table, options.id)}
    return numbers, text, {name: columns.text_of(table, found) for name, found in ids.items()}


def run(options: Namespace) -> None:
    check_output(options.output, [options.model, options.data, options.prior])
    model = load_model(options.model)
    known = given_prior(options, model.source)
    numbers, text, ids = _read(options, model)
    describe_gaps(model, numbers, text)
    proba, tested = model.ensemble.predict_proba(numbers, text, verbose=True), some_rows(len(numbers), MAX_TESTED)
    correct_and_write(options, model.source, known, proba, model.lens(numbers[tested], text[tested]), ids)
