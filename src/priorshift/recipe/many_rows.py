"""The recipe for a large table. Held-out rows decide which models are trained, and how large each may grow.

Every view is tried on a small sample. One that adds something is fitted to all rows, on a few landmarks and then on
twice as many. If it misses detail that neighbouring rows show, or that trend could bring it level with the boosted
trees, it is tuned again on a larger sample, and grows up to an exact fit.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from priorshift.core.arrays import Array, stratified_sample
from priorshift.recipe.boosting import MOST_CLASSES, boosted
from priorshift.recipe.candidates import WORTH_A_FIT, Candidate
from priorshift.recipe.landmarks import EXACT_ROWS, landmark_count
from priorshift.recipe.members import TUNING_CLASSES, VIEWS, Problem, Settings
from priorshift.recipe.model import Member
from priorshift.recipe.table import REFIT_ITER, Table
from priorshift.recipe.views import View

_FIRST_SAMPLE, _SECOND_SAMPLE, _SAMPLE_HELD_OUT = 1_500, 4_500, 800
_LANDMARKS = 600
_NARROWING = 0.2  # the best gamma grows as rows ** (2 / (4 + d)) in d dimensions, of which few tend to matter


class _Tried(NamedTuple):
    """A view on the first sample."""

    settings: Settings
    view: View
    scores: Array


def _useful_views(sample: Table) -> Iterator[_Tried]:
    """The best one, and then each that adds most to those before it, while that is worth a fit."""
    others = []
    chosen = list[Array]()
    loss = np.inf
    for settings in VIEWS:
        settings = sample.tuned(settings, view := sample.view(settings))
        others.append(_Tried(settings, view, sample.fitted(settings, view)[1]))
    while others:
        losses = [sample.loss(*chosen, other.scores) for other in others]
        if min(losses) >= (1 - WORTH_A_FIT) * loss:
            return
        yield (best := others.pop(int(np.argmin(losses))))
        chosen = [*chosen, best.scores]
        loss = min(losses)


def _refitted(settings: Settings, table: Table, rows: Array) -> Member:
    if not settings.landmarks:
        rows = rows[stratified_sample(table.labels[rows], EXACT_ROWS, np.random.default_rng(0))]
    X, labels = table.X[rows], table.labels[rows]
    return Problem(settings, settings.view(X, labels), X, labels).member()


def _kernel_model(table: Table, settings: Settings, view: View) -> Candidate:
    """An exact one has a sample of the rows, if they are too many."""
    held_out = int(table.held_out.sum())
    rows = table if settings.landmarks else table.sample(EXACT_ROWS - held_out, held_out, len(table.counts))
    problem, scores = rows.fitted(settings, view)
    return Candidate(problem.member(REFIT_ITER), scores, partial(_refitted, settings, table))


class _Started(NamedTuple):
    """A view on all rows and a few landmarks, and the loss that its trend promises for an exact fit."""

    settings: Settings
    model: Candidate
    loss: float
    promised: float
    too_coarse: bool

    @classmethod
    def of(cls, table: Table, tried: _Tried) -> "_Started":
        half = table.loss(table.fitted(replace(tried.settings, landmarks=_LANDMARKS // 2), tried.view)[1])
        model = _kernel_model(table, replace(tried.settings, landmarks=_LANDMARKS), tried.view)
        loss = table.loss(model.held_out)
        doublings = np.log2(min(len(table.X), EXACT_ROWS) / _LANDMARKS)
        promised = loss * min(loss / max(half, 1e-12), 1) ** doublings
        too_coarse = table.gain_from_neighbours(tried.view, model.held_out) > WORTH_A_FIT
        return cls(tried.settings, model, loss, promised, too_coarse)

    def grown(self, table: Table, rival: float) -> Candidate:
        """As it is, unless it promises a gain that matters beside the ``rival``'s loss."""
        if not (self.too_coarse or self.promised < min((1 - WORTH_A_FIT) * self.loss, (1 + WORTH_A_FIT) * rival)):
            return self.model
        sample = table.sample(_SECOND_SAMPLE, _SAMPLE_HELD_OUT, TUNING_CLASSES)
        settings = sample.tuned(self.settings, view := sample.view(self.settings))
        growth = min(len(table.X), EXACT_ROWS) / len(table.counts) / (len(sample.X) / len(sample.counts))
        settings = replace(settings, gamma_factor=settings.gamma_factor * max(growth, 1) ** _NARROWING)
        sizes = dict.fromkeys([landmark_count(len(table.X)), None])
        larger = (_kernel_model(table, replace(settings, landmarks=size), view) for size in sizes)
        return min(self.model, *larger, key=lambda candidate: table.loss(candidate.held_out))


def candidates(table: Table, for_trees: Array) -> Iterator[Candidate]:
    """``for_trees`` are the rows as trees see them."""
    sample = table.sample(_FIRST_SAMPLE, _SAMPLE_HELD_OUT, TUNING_CLASSES)
    first, *others = _useful_views(sample)
    leading = _Started.of(table, first)
    rival = np.inf
    kernel = leading.grown(table, rival) if leading.too_coarse else leading.model
    if len(table.counts) <= MOST_CLASSES:
        yield (trees := boosted(replace(table, X=for_trees), table.loss(kernel.held_out)))
        rival = table.loss(trees.held_out)
    yield (kernel := kernel if leading.too_coarse else leading.grown(table, rival))
    if table.loss(kernel.held_out) < (1 + 2 * WORTH_A_FIT) * rival:
        yield from (_Started.of(table, tried).grown(table, rival) for tried in others)
