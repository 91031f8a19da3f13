"""A large table's rows, some of which are held out to judge the models that the others train."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from priorshift.core.arrays import Array, rank_in_class, some_rows, stratified_sample
from priorshift.core.folds import FOLDS, Folds
from priorshift.klr.kernels import squared_distances
from priorshift.recipe.candidates import blended_loss
from priorshift.recipe.landmarks import EXACT_ROWS
from priorshift.recipe.members import Problem, Settings
from priorshift.recipe.views import View

_MOST_HELD_OUT, _ASKED = 5_000, 1_000
# With this many rows, the held-out loss has settled long before the duality gap shows it.
_SEARCH_ITER, _FIT_ITER, REFIT_ITER = 6, 25, 7


def held_out_rows(labels: Array, rng: np.random.Generator) -> Array:
    """A mask of a fifth of each class's rows, or of fewer in a very large table. Never of a class's only row."""
    order = rng.permutation(len(labels))
    held_out = np.empty(len(labels), bool)
    held_out[order] = rank_in_class(labels[order]) % max(FOLDS, ceil(len(labels) / _MOST_HELD_OUT)) == 0
    return held_out & (np.bincount(labels) > 1)[labels]


@dataclass(frozen=True)
class Table:
    """Rows with labels from 0 to K - 1, and a mask of those that are ``held_out``."""

    X: Array
    labels: Array
    held_out: Array

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.labels)

    def loss(self, *scores: Array) -> float:
        """Of the best blend of these scores for the held-out rows."""
        return blended_loss(scores, self.labels[self.held_out], self.counts)

    def sample(self, trained: int, held_out: int, classes: int) -> "Table":
        """At most so many rows of each kind, from at most so many classes."""
        rng = np.random.default_rng(0)
        chosen = np.isin(self.labels, rng.permutation(len(self.counts))[:classes])
        parts = []
        for kind, size in [(self.held_out, held_out), (~self.held_out, trained)]:
            rows = np.flatnonzero(chosen & kind)
            parts.append(rows[stratified_sample(self.labels[rows], size, rng)] if len(rows) else rows)
        rows = np.sort(np.concatenate(parts))
        return Table(self.X[rows], np.unique(self.labels[rows], return_inverse=True)[1], self.held_out[rows])

    def gain_from_neighbours(self, view: View, scores: Array) -> float:
        """The part of these scores' loss that each held-out row's nearest neighbour would save.

        It shows detail that is too fine for a small sample or for a few landmarks.
        """
        asked = some_rows(len(scores), _ASKED)
        trained = np.flatnonzero(~self.held_out)
        rows = np.flatnonzero(self.held_out)[asked]
        trained = trained[some_rows(len(trained), EXACT_ROWS)]
        nearest = trained[squared_distances(view(self.X[rows]), view(self.X[trained])).argmin(axis=1)]
        votes = self.labels[nearest, None] == np.arange(len(self.counts))
        alone = blended_loss([scores[asked]], self.labels[rows], self.counts)
        return 1 - blended_loss([scores[asked], votes], self.labels[rows], self.counts) / alone

    def view(self, settings: Settings) -> View:
        return settings.learn_view(self.X[~self.held_out], self.labels[~self.held_out])

    def tuned(self, settings: Settings, view: View) -> Settings:
        return settings.tuned(view(self.X), self.labels, Folds(~self.held_out[None], self.held_out[None]), _SEARCH_ITER)

    def fitted(self, settings: Settings, view: View) -> tuple[Problem, Array]:
        """Without the held-out rows, and with their scores."""
        problem = Problem(settings, view, self.X, self.labels)
        return problem, problem.scores(~self.held_out[None], _FIT_ITER)[0, self.held_out]
