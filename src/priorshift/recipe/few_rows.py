"""The recipe for a small table: an exact kernel model on every view, each scored on all rows out of fold."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from priorshift.core.arrays import Array
from priorshift.core.folds import Folds, stratified_folds
from priorshift.recipe import views
from priorshift.recipe.candidates import Candidate
from priorshift.recipe.members import TUNING_CLASSES, VIEWS, Problem, Settings, refitted


def _candidate(settings: Settings, view: views.View, X: Array, labels: Array, folds: Folds) -> Candidate:
    """A view that had seen the labels of held-out rows would flatter them, so each fold learns its own."""
    scores = np.zeros((len(X), labels.max() + 1), np.float32)
    if settings.learn_view is views.plain:  # it learns nothing, so all folds are solved as one problem
        problem = Problem(settings, view, X, labels)
        fold_of, held_out = np.nonzero(folds.test)
        scores[held_out] = problem.scores(folds.train)[fold_of, held_out]
    else:
        for rows, others in zip(folds.train, folds.test, strict=True):
            its_view = settings.view(X[rows], labels[rows])
            scores[others] = Problem(settings, its_view, X, labels).scores(rows[None])[0, others]
        problem = Problem(settings, view, X, labels)
    return Candidate(problem.member(), scores[folds.test.any(axis=0)], partial(refitted, settings, X, labels))


def candidates(X: Array, labels: Array, folds: Folds, tuning: Array, rng: np.random.Generator) -> Iterator[Candidate]:
    """Views and settings are learnt from the ``tuning`` rows."""
    for settings in VIEWS:
        view = settings.learn_view(X[tuning], labels[tuning])
        rows = tuning[np.isin(labels[tuning], rng.permutation(labels.max() + 1)[:TUNING_CLASSES])]
        codes = np.unique(labels[rows], return_inverse=True)[1]
        yield _candidate(settings.tuned(view(X[rows]), codes, stratified_folds(codes, 3, rng)), view, X, labels, folds)
