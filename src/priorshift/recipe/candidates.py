"""A trained part of the recipe with its scores for held-out rows, and the blend of such parts."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from priorshift.core.arrays import Array, cross_entropy, some_rows
from priorshift.core.scaling import Scaling, fit_scaling
from priorshift.recipe.model import Member
from priorshift.recipe.trees import Trees

# Parts of the held-out loss, chosen by trial: what a further fit must gain, and a doubling of a model's size.
WORTH_A_FIT, WORTH_DOUBLING = 0.05, 0.01
RIDGES = (10.0, 2.5)
_MOST_CELLS = 200_000  # of the held-out scores that judge a blend, for time alone


class Candidate(NamedTuple):
    """``refit`` trains the same again, on some of the rows."""

    model: Member | Trees
    held_out: Array
    refit: Callable[[Array], Member | Trees]


def blend(scores: Sequence[Array], labels: Array, counts: Array) -> Scaling:
    """Kernel models carry less of the class ``counts`` than Bayes's rule assumes; the one offset restores that."""
    return fit_scaling(np.array(scores, np.float64), labels, RIDGES, np.log(counts)[None])[0]


def blended_loss(scores: Sequence[Array], labels: Array, counts: Array) -> float:
    rows = some_rows(len(labels), max(_MOST_CELLS // len(counts), 1000))
    some = np.array([each[rows] for each in scores], np.float64)
    return cross_entropy(blend(list(some), labels[rows], counts)(some), labels[rows])
