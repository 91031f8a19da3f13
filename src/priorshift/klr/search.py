"""Choose C and gamma by cross-validated cross-entropy, without visiting the whole grid.

Each is walked outwards until the held-out loss turns up: gamma from the middle of its grid, and C from just below
the best so far. For one gamma all folds are solved together, each C from where the last one ended.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from priorshift._utils.parallel import threads
from priorshift.core.arrays import Array, cross_entropy, softmax
from priorshift.core.folds import Folds
from priorshift.klr.fit import float32_limit, softmax_C
from priorshift.klr.objective import Objective
from priorshift.klr.solver import Solver
from priorshift.klr.spaces import DenseSpace, KernelBasis

DEFAULT_CS = tuple(10 ** (power / 2) for power in range(-2, 11))
GAMMA_FACTORS = tuple(2.0**power for power in range(-6, 7))
TOL = 0.03  # the gap overstates the distance to the optimum many times over, and ranking needs few digits
MIN_ITER = 1  # but at a small C the bound is tight, and f = 0 can already be within it
MAX_ITER = 100
RISE = 1.005  # a loss this far above the best so far has turned up
TIE = 1e-5  # nats, within which rounding would choose between two cells
MAX_BEYOND = 6  # steps past an end of the grid
WORTHWHILE = 1e-3  # nats that such a step must gain, since on separable classes the loss falls for ever


@dataclass(frozen=True)
class Cell:
    """One visited point."""

    C: float
    gamma: float
    loss: float
    converged: bool


def best(cells: Sequence[Cell]) -> Cell:
    """The first of those that tie for the least loss."""
    least = min(cell.loss for cell in cells)
    return next((cell for cell in cells if cell.loss <= least + TIE), cells[0])


def _continued(grid: Sequence[float], extend: bool) -> list[float]:
    """With further values at each end, in the ratio of the last two there."""
    powers = range(1, 1 + MAX_BEYOND) if extend and len(grid) > 1 else ()
    below = [grid[0] * (grid[0] / grid[1]) ** power for power in powers]
    return [*below[::-1], *grid, *(grid[-1] * (grid[-1] / grid[-2]) ** power for power in powers)]


def _walk(loss: Callable[[float], float], grid: Sequence[float], start: float, extend: bool, to_beat: float) -> float:
    """The least loss on a walk up from ``start``, and then down unless the way up was clearly better.

    It goes past the grid only while the last step gained, and another such gain would give less than ``to_beat``.
    """
    values = _continued(grid, extend)
    first = values.index(start)
    losses = {first: loss(start)}
    for way in (1, -1):
        if losses[first] > RISE * min(losses.values()):
            break
        for i in range(first + way, len(values) if way > 0 else -1, way):
            last = losses[i - way]
            gain = min((value for j, value in losses.items() if j != i - way), default=np.inf) - last
            if not grid[0] <= values[i] <= grid[-1] and min(gain, to_beat - (last - gain)) < WORTHWHILE:
                break
            losses[i] = loss(values[i])
            if losses[i] > RISE * min(losses.values()):
                break
    return min(losses.values())


@threads()
def search(
    basis: KernelBasis,
    labels: Array,
    folds: Folds,
    Cs: Sequence[float],
    gammas: Sequence[float],
    watch: Callable[[Cell], object] | None = None,
    tol: float = TOL,
    extend: tuple[bool, bool] = (False, False),
    max_iter: int = MAX_ITER,
    weights: Array | None = None,
    offsets: Array | None = None,
) -> list[Cell]:
    """Minimise the mean cross-entropy of the held-out rows over the grid. C and gamma may each ``extend`` it.

    The rows' ``weights`` and the classes' ``offsets`` count in training and in that mean alike.
    """
    Cs, gammas = sorted(set(Cs)), sorted(set(gammas))
    train = folds.train if weights is None else folds.train * weights
    objective = Objective(labels, int(labels.max()) + 1, train, offsets)
    fold_of, held_out = np.nonzero(folds.test)
    if not len(held_out):  # every class has one row, so nothing can be validated
        return [Cell(Cs[len(Cs) // 2], gammas[len(gammas) // 2], np.nan, True)]
    distances = DenseSpace(basis, _continued(gammas, extend[1])[-1]).distances() if basis.dense else None
    cells: list[Cell] = []

    def visit(solver: Solver, gamma: float, C: float) -> float:
        gap = solver.solve(softmax_C(C, objective.shape[1]), tol, max_iter, min_iter=MIN_ITER).gap
        scores = solver.point.scores[fold_of, :, held_out].astype(np.float64)
        proba = softmax(scores if offsets is None else scores + offsets)
        loss = cross_entropy(proba, labels[held_out], weights=None if weights is None else weights[held_out])
        cells.append(Cell(float(C), float(gamma), loss, gap <= tol))
        if watch:
            watch(cells[-1])
        return cells[-1].loss

    def along_C(gamma: float) -> float:
        space = basis.space(gamma)
        largest = Cs[-1] * (1 if weights is None else weights.mean())
        dtype = np.dtype(np.float32 if largest <= float32_limit(space.scale, TOL) else np.float64)
        solver = space.Solver(space.matrix(dtype, len(folds.train) * objective.shape[1], distances), objective)
        if not cells:
            return _walk(partial(visit, solver, gamma), Cs, Cs[0], extend[0], np.inf)
        least = min(Cs[0], best(cells).C)
        most = max(Cs[-1], best(cells).C)
        grid = sorted({*Cs, *(cell.C for cell in cells if least <= cell.C <= most)})  # which reaches the best so far
        start = max((C for C in grid if best(cells).C > C), default=grid[0])
        return _walk(partial(visit, solver, gamma), grid, start, extend[0], best(cells).loss)

    _walk(along_C, gammas, gammas[len(gammas) // 2], extend[1], np.inf)
    return cells
