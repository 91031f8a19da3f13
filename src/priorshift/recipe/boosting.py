"""Grow the recipe's boosted trees for as long as held-out rows say that it pays."""

from functools import partial
from typing import Any

import numpy as np

from priorshift.core.arrays import Array, cross_entropy
from priorshift.recipe.candidates import WORTH_A_FIT, WORTH_DOUBLING, Candidate
from priorshift.recipe.table import Table
from priorshift.recipe.trees import Trees

_FIRST_ROUNDS, _MOST_TREES, _LEARNING_RATE = 32, 6_000, 0.15
MOST_CLASSES = _MOST_TREES // (2 * _FIRST_ROUNDS)  # since each round has a tree for each class
_HOPELESS = 1.25  # times the loss to beat


def _booster(rounds: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    settings = {"learning_rate": _LEARNING_RATE, "l2_regularization": 1.0, "early_stopping": False, "random_state": 0}
    return HistGradientBoostingClassifier(max_iter=rounds, warm_start=True, **settings)


def _retrained(table: Table, columns: Array, rounds: int, rows: Array) -> Trees:
    return Trees.of(_booster(rounds).fit(table.X[np.ix_(rows, columns)], table.labels[rows]), rounds, columns)


def boosted(table: Table, to_beat: float) -> Candidate:
    """The rounds double while the loss falls, unless two more such falls would leave it far above ``to_beat``."""
    varies = np.ptp(table.X, axis=0) > 0
    n_classes = len(table.counts)
    columns = np.flatnonzero(varies | ~varies.any())
    model = _booster(_FIRST_ROUNDS)
    X = table.X[np.ix_(~table.held_out, columns)]
    others = table.X[np.ix_(table.held_out, columns)]
    while True:
        model.fit(X, table.labels[~table.held_out])
        losses = [cross_entropy(proba, table.labels[table.held_out]) for proba in model.staged_predict_proba(others)]
        rounds = 1 + int(np.argmin(losses))
        last = losses[-1]
        halfway = losses[len(losses) // 2 - 1]
        is_falling = last < (1 - WORTH_DOUBLING) * min(halfway, losses[len(losses) * 3 // 4 - 1])
        is_hopeless = last**3 > _HOPELESS * to_beat * halfway**2
        if not is_falling or is_hopeless or 2 * len(losses) * n_classes > _MOST_TREES:
            break
        model.set_params(max_iter=2 * len(losses))
    trees = Trees.of(model, rounds, columns)
    refit = partial(_retrained, table, columns, rounds)
    scores = trees.scores(table.X[table.held_out], n_classes)
    if min(losses) < (1 - WORTH_A_FIT) * to_beat:  # trees that lead get the held-out rows too
        trees = refit(np.arange(len(table.X)))
    return Candidate(trees, scores, refit)
