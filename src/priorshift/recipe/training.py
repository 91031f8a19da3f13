"""Train the recipe: a few models, blended and calibrated on their scores for rows that they have not seen."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from priorshift._utils import memory
from priorshift._utils.errors import InputError
from priorshift._utils.parallel import threads
from priorshift._utils.terminal import progress
from priorshift.core.arrays import Array, stratified_sample, truncate
from priorshift.core.folds import FOLDS, stratified_folds
from priorshift.klr.memory import fit_bytes
from priorshift.recipe import few_rows, many_rows
from priorshift.recipe.candidates import blend
from priorshift.recipe.members import TUNING_ROWS
from priorshift.recipe.model import Ensemble
from priorshift.recipe.table import Table, held_out_rows
from priorshift.recipe.trees import with_gaps
from priorshift.tables.encoding import Encoder

MAX_ROWS, MAX_FEATURES, MAX_CLASSES = 500_000, 2_000, 1_000
FEW_ROWS = 4_000  # above this, a fifth of the rows is enough to hold out


def check_limits(rows: int, features: int, classes: int) -> None:
    limits = [
        (rows, MAX_ROWS, "rows", "Train on a random sample."),
        (features, MAX_FEATURES, "features, once text is encoded", "Leave out some columns."),
        (classes, MAX_CLASSES, "classes", "Check that the label column holds classes, not numbers or identifiers."),
    ]
    for size, limit, what, remedy in limits:
        if size > limit:
            raise InputError(f"There are {size:,} {what}, and the limit is {limit:,}. {remedy}")


def _check_size(rows: int, features: int, classes: int) -> None:
    check_limits(rows, features, classes)
    if not features:
        raise InputError("No feature is left. Add numbers that vary, or categories that repeat.")
    needed = fit_bytes(rows, 6 * features, 2 * classes, 4)
    memory.require(needed, f"Training on {rows:,} rows of {classes:,} classes", "Train on a random sample.")


class Training(NamedTuple):
    """The model; posteriors of ``held_out_rows``, out of fold; and a way to train on some rows and predict others."""

    ensemble: Ensemble
    held_out: Array
    held_out_rows: Array
    refit: Callable[[Array, Array], Array]


@threads()
def train(numbers: Array, text: Array, labels: Array, seed: int = 0, verbose: bool = False) -> Training:
    """For labels 0 to K - 1."""
    rng = np.random.default_rng(seed)
    counts = np.bincount(labels)
    encoder = Encoder.fit(numbers, text, fenced=True)
    _check_size(len(labels), numbers.shape[1] + len(encoder.categories), len(counts))
    X = encoder(numbers, text)
    if len(X) <= FEW_ROWS:
        tuning = stratified_sample(labels, TUNING_ROWS, rng)
        folds = stratified_folds(labels, FOLDS, rng)
        held_out: Array = np.any(folds.test, axis=0)
        coming = few_rows.candidates(X, labels, folds, tuning, rng)
    else:
        held_out = held_out_rows(labels, rng)
        coming = many_rows.candidates(Table(X, labels, held_out), with_gaps(X, numbers))
    found = []
    with progress("Training", "models", verbose) as bar:
        for candidate in coming:
            found.append(candidate)
            bar.update()
    scores = np.array([candidate.held_out for candidate in found])
    scaling = blend(list(scores), labels[held_out], counts)
    ensemble = Ensemble.of(encoder, [candidate.model for candidate in found], scaling)

    @threads()
    def refit(rows: Array, others: Array) -> Array:
        models = [candidate.refit(rows) for candidate in found]
        return Ensemble.of(encoder, models, scaling).predict_proba(numbers[others], text[others])

    scored = np.flatnonzero(held_out | (counts[labels] == 1))
    single = scored[~held_out[scored]]  # a class's only row cannot be held out
    proba = np.vstack([truncate(scaling(scores)), ensemble.predict_proba(numbers[single], text[single])])
    return Training(ensemble, proba[np.argsort(np.r_[np.flatnonzero(held_out), single])], scored, refit)
