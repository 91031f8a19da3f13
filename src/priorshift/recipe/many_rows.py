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

from priorshift.core.arrays import Array
from priorshift.recipe.boosting import MOST_CLASSES, boosted
from priorshift.recipe.candidates import WORTH_A_FIT, Candidate
from priorshift.recipe.landmarks import EXACT_ROWS, landmark_count
from priorshift.recipe.members import TUNING_CLASSES, VIEWS, Settings, refitted
from priorshift.recipe.table import REFIT_ITER, Table
from priorshift.recipe.views import View

_FIRST_SAMPLE, _SECOND_SAMPLE, _SAMPLE_HELD_OUT = 1_500, 4_500, 800
_LANDMARKS = 600
_NARROWING = 0.2  # the best gamma grows as rows ** (2 / (4 + d)) in d dimensions, of which few tend to matter


class _SampleFit(NamedTuple):
    """A view on the first sample."""

    settings: Settings
    view: View
    scores: Array


def _useful_views(sample: Table) -> Iterator[_SampleFit]:
    """The best one, and then each that adds most to those before it, while that is worth a fit."""
    others = []
    chosen = list[Array]()
    loss = np.inf
    for settings in VIEWS:
        view = sample.view(settings)
        settings = sample.tuned(settings, view)
        others.append(_SampleFit(settings, view, sample.fitted(settings, view)[1]))
    while others:
        losses = [sample.loss(*chosen, other.scores) for other in others]
        if min(losses) >= (1 - WORTH_A_FIT) * loss:
            return
        best = others.pop(int(np.argmin(losses)))
        yield best
        chosen.append(best.scores)
        loss = min(losses)


def _kernel_model(table: Table, settings: Settings, view: View) -> Candidate:
    """An exact one has a sample of the rows, if they are too many."""
    held_out = int(table.held_out.sum())
    rows = table if settings.landmarks else table.sample(EXACT_ROWS - held_out, held_out, len(table.counts))
    problem, scores = rows.fitted(settings, view)
    return Candidate(problem.member(REFIT_ITER), scores, partial(refitted, settings, table.X, table.labels))


class _LandmarkFit(NamedTuple):
    """A view on all rows and a few landmarks, and the loss that its trend promises for an exact fit."""

    settings: Settings
    model: Candidate
    loss: float
    extrapolated_loss: float
    too_coarse: bool

    @classmethod
    def of(cls, table: Table, sample_fit: _SampleFit) -> "_LandmarkFit":
        half = table.loss(table.fitted(replace(sample_fit.settings, landmarks=_LANDMARKS // 2), sample_fit.view)[1])
        model = _kernel_model(table, replace(sample_fit.settings, landmarks=_LANDMARKS), sample_fit.view)
        loss = table.loss(model.held_out)
        doublings = np.log2(min(len(table.X), EXACT_ROWS) / _LANDMARKS)
        extrapolated_loss = loss * min(loss / max(half, 1e-12), 1) ** doublings
        too_coarse = table.gain_from_neighbours(sample_fit.view, model.held_out) > WORTH_A_FIT
        return cls(sample_fit.settings, model, loss, extrapolated_loss, too_coarse)

    def grown(self, table: Table, rival: float) -> Candidate:
        """As it is, unless it promises a gain that matters beside the ``rival``'s loss."""
        if not (
            self.too_coarse or self.extrapolated_loss < min((1 - WORTH_A_FIT) * self.loss, (1 + WORTH_A_FIT) * rival)
        ):
            return self.model
        sample = table.sample(_SECOND_SAMPLE, _SAMPLE_HELD_OUT, TUNING_CLASSES)
        view = sample.view(self.settings)
        settings = sample.tuned(self.settings, view)
        growth = min(len(table.X), EXACT_ROWS) / len(table.counts) / (len(sample.X) / len(sample.counts))
        settings = replace(settings, gamma_factor=settings.gamma_factor * max(growth, 1) ** _NARROWING)
        sizes = dict.fromkeys([landmark_count(len(table.X)), None])
        larger = (_kernel_model(table, replace(settings, landmarks=size), view) for size in sizes)
        return min(self.model, *larger, key=lambda candidate: table.loss(candidate.held_out))


def candidates(table: Table, for_trees: Array) -> Iterator[Candidate]:
    """``for_trees`` are the rows as trees see them."""
    sample = table.sample(_FIRST_SAMPLE, _SAMPLE_HELD_OUT, TUNING_CLASSES)
    first, *others = _useful_views(sample)
    leading = _LandmarkFit.of(table, first)
    rival = np.inf
    kernel = leading.grown(table, rival) if leading.too_coarse else leading.model
    if len(table.counts) <= MOST_CLASSES:
        trees = boosted(replace(table, X=for_trees), table.loss(kernel.held_out))
        yield trees
        rival = table.loss(trees.held_out)
    if not leading.too_coarse:
        kernel = leading.grown(table, rival)
    yield kernel
    if table.loss(kernel.held_out) < (1 + 2 * WORTH_A_FIT) * rival:
        yield from (_LandmarkFit.of(table, sample_fit).grown(table, rival) for sample_fit in others)
