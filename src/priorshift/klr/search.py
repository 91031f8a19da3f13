"""Choose C and gamma by cross-validated cross-entropy, without visiting the whole grid.

For one gamma all folds are solved together, along rising C from warm starts, until the held-out loss turns up.
Gamma walks from the middle of its grid in both directions under the same rule.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from priorshift._utils.parallel import threads
from priorshift.core.arrays import Array, cross_entropy, softmax
from priorshift.core.folds import Folds
from priorshift.klr.fit import precision, softmax_C
from priorshift.klr.gram import Gram
from priorshift.klr.objective import Objective
from priorshift.klr.solver import Solver
from priorshift.klr.spaces import DenseSpace, KernelBasis

DEFAULT_CS = tuple(10 ** (power / 2) for power in range(-2, 11))
GAMMA_FACTORS = tuple(2.0**power for power in range(-6, 7))
TOL = 0.03  # the gap overstates the distance to the optimum many times over, and ranking needs few digits
MIN_ITER = 2  # but at a small C the bound is tight, and f = 0 can already be within it
MAX_ITER = 100
RISE = 1.005  # a loss this far above the best so far has turned up


@dataclass(frozen=True)
class Cell:
    """One visited point of the grid."""

    C: float
    gamma: float
    loss: float
    converged: bool


def best(cells: Sequence[Cell]) -> Cell:
    return min(cells, key=lambda cell: cell.loss)


def _path(gram: Gram, objective: Objective, Cs: Sequence[float], tol: float) -> Iterator[tuple[float, bool, Array]]:
    """Each C, whether its fit converged, and the (folds, classes, rows) scores."""
    solver = Solver(gram, objective)
    for C in Cs:
        progress = solver.solve(softmax_C(C, objective.shape[1]), tol, MAX_ITER, min_iter=MIN_ITER)
        yield C, progress.gap <= tol, solver.point.scores


@threads()
def search(
    basis: KernelBasis,
    labels: Array,
    folds: Folds,
    Cs: Sequence[float],
    gammas: Sequence[float],
    watch: Callable[[Cell], object] | None = None,
    tol: float = TOL,
) -> list[Cell]:
    """Minimise the mean cross-entropy of the held-out rows over the grid. Returns the visited cells."""
    Cs, gammas = sorted(Cs), sorted(gammas)
    objective = Objective(labels, int(labels.max()) + 1, folds.train)
    fold_of, held_out = np.nonzero(folds.test)
    middle = len(gammas) // 2
    if not len(held_out):  # every class has one row, so nothing can be validated
        return [Cell(Cs[len(Cs) // 2], gammas[middle], np.nan, True)]
    distances = DenseSpace(basis, gammas[-1]).distances() if basis.dense else None
    cells: list[Cell] = []

    def lowest_loss(gamma: float) -> float:
        space = basis.space(gamma)
        dtype = precision(Cs[-1], space.scale, TOL)
        gram = space.gram(dtype, len(folds.train) * objective.shape[1], distances)
        lowest = np.inf
        for C, converged, all_scores in _path(gram, objective, Cs, tol):
            scores = all_scores[fold_of, :, held_out].astype(np.float64)
            cell = Cell(C, gamma, cross_entropy(softmax(scores), labels[held_out]), converged)
            cells.append(cell)
            if watch:
                watch(cell)
            if cell.loss > RISE * lowest:
                break
            lowest = min(lowest, cell.loss)
        return lowest

    at_middle = lowest_loss(gammas[middle])
    for direction in (gammas[middle + 1 :], gammas[:middle][::-1]):
        if at_middle > RISE * best(cells).loss:
            break
        for gamma in direction:
            if lowest_loss(gamma) > RISE * best(cells).loss:
                break
    return cells
