"""An approximate inverse Hessian from a small weighted sample of rows for each class.

Class k's block of the Hessian is ``I / C + diag(w_k) K`` with ``w = p (1 - p)``, and most of ``w`` is tiny. Keep
each row with probability ``min(1, w / τ)`` and give it the weight ``max(w, τ)``, which is unbiased. Woodbury's
identity then inverts the block with one Cholesky factor of the sample's size. The coupling between classes is
left to the solver's L-BFGS memory: modelling it cost more time than it saved iterations.
"""

from itertools import pairwise

import numpy as np
from scipy.linalg import get_lapack_funcs
from scipy.sparse import csr_array

from priorshift._utils.parallel import for_blocks
from priorshift.core.arrays import Array
from priorshift.klr.gram import Gram

DAMPING = 2.5  # between 1 and 4 the iteration counts barely differ
FLOOR = 0.3  # rows whose curvature is below this share of the penalty's need not all be kept
_GROUP_CELLS = 2**17  # of the factors that one thread takes at a time


def _threshold(weights: Array, count: float) -> float:
    """The τ at which about ``count`` entries are sampled."""
    tau = float(weights.sum()) / count
    for _ in range(4):
        tau = float(np.minimum(weights, tau).sum()) / count
    return tau


class Preconditioner:
    """Rebuilt by ``update`` as the fit moves; ``shape`` is (functions, rows)."""

    def __init__(self, gram: Gram, shape: tuple[int, int]) -> None:
        self.gram, self.shape = gram, shape
        self._potrf, self._potrs = get_lapack_funcs(("potrf", "potrs"), dtype=gram.dtype)
        # Drawn once, so that successive samples overlap and the L-BFGS memory stays useful.
        self._draws = np.random.default_rng(0).random(shape, dtype=np.float32)
        self._novelty = gram.scale / 2

    def update(self, weights: Array, C: float, sample_size: int) -> None:
        """Factor each function's sample, of ``sample_size`` rows on average."""
        gram = self.gram
        tau = max(_threshold(weights, sample_size * len(weights)), FLOOR / (C * gram.scale))
        sampled = weights > tau * self._draws
        # A sample cannot see the curvature outside its span. Stand in for it with a stronger penalty, in
        # proportion to the kernel variance that a sampled row has beyond what the others explain.
        self._C = 1 / (1 / C + DAMPING * tau * self._novelty)
        self._cells = np.flatnonzero(sampled)
        self._rows = self._cells % self.shape[1]
        self._starts = np.searchsorted(self._cells, np.arange(self.shape[0] + 1) * self.shape[1])
        ridge = 1 / (self._C * np.maximum(weights.ravel()[self._cells], tau))
        parts = [(k, slice(start, stop)) for k, (start, stop) in enumerate(pairwise(self._starts)) if stop > start]
        factors: dict[int, Array] = {}

        def fill(group: slice) -> None:
            factors.update({k: self._factor(self._rows[part], ridge[part]) for k, part in parts[group]})

        for_blocks(fill, len(parts), max(1, _GROUP_CELLS // sample_size**2))
        self._factors = [(k, part, factors[k]) for k, part in parts]
        if parts:
            pivots = np.concatenate([factor.diagonal() for *_, factor in self._factors])
            self._novelty = max(float(np.median(pivots**2 - ridge)), 0.0)

    def _factor(self, rows: Array, ridge: Array) -> Array:
        """Cholesky factor of ``K[rows, rows] + diag(ridge)``, with jitter where rounding made it indefinite."""
        for jitter in (0.0, *np.finfo(self.gram.dtype).eps * 100.0 ** np.arange(1, 9)):
            block = self.gram.block(rows)
            block.flat[:: len(rows) + 1] += ridge + jitter * self.gram.scale
            factor, failed = self._potrf(block.T, lower=True, overwrite_a=True, clean=False)
            if not failed:
                return factor
        raise np.linalg.LinAlgError("The kernel matrix is not positive semi-definite. Scale the features.")

    def __call__(self, residual: Array, image: Array) -> tuple[Array, Array]:
        """The approximate Newton step D for a residual R, and ``D K``, given R's image."""
        values = np.empty(len(self._cells), residual.dtype)
        for k, part, factor in self._factors:
            values[part] = self._potrs(factor, self.gram.scores_at(image[k], self._rows[part]), lower=True)[0]
        step = residual.copy()
        step.ravel()[self._cells] -= values
        explained = self.gram.sparse_image(csr_array((values, self._rows, self._starts), shape=self.shape))
        step_scores = self.gram.scores(image - explained).reshape(residual.shape)
        for array in (step, step_scores):
            array -= array.mean(axis=1, keepdims=True)  # a shift common to all classes only adds to the norm
            array *= self._C
        return step, step_scores
