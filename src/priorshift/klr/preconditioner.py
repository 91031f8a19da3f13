"""An approximate inverse Hessian from a small weighted sample of rows for each class.

Class k's block of the Hessian is ``I / C + diag(w_k) K`` with ``w = p (1 - p)``, and most of ``w`` is tiny. Keep
each row with probability ``min(1, w / τ)`` and give it the weight ``max(w, τ)``, which is unbiased. Woodbury's
identity then inverts the block with one Cholesky factor of the sample's size. Two classes of one row are coupled
by ``-p_k p_l``. A few steps of conjugate gradients bring that in; they touch only the sample, and never K.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs
from scipy.sparse import csr_array

from priorshift._utils.parallel import for_blocks
from priorshift.core.arrays import Array

DAMPING = 2.5  # between 1 and 4 the iteration counts barely differ
FLOOR = 0.3  # rows whose curvature is below this share of the penalty's need not all be kept
COUPLING_STEPS = 2  # and twice as many for many classes
MANY_CLASSES = 40  # beyond which fresher samples, and more steps for the coupling, save more than they cost
_GROUP_CELLS = 2**17  # of the factors that one thread takes at a time


def threshold(weights: Array, sample_size: int, C: float, scale: float) -> float:
    """The τ at which each function samples about so many rows, unless fewer matter beside the penalty."""
    count = sample_size * len(weights)
    tau = float(weights.sum()) / count
    for _ in range(4):
        tau = float(np.minimum(weights, tau).sum()) / count
    return max(tau, FLOOR / (C * scale))


def cholesky(matrix: Callable[[], Array], ridge: Array | float, scale: float) -> Array:
    """The lower factor of ``matrix() + diag(ridge)``, with jitter where rounding made it indefinite.

    Only the matrix's upper triangle is read, and ``scale`` is the size of its diagonal.
    """
    for attempt in range(9):
        block = matrix()
        block.flat[:: len(block) + 1] += ridge + bool(attempt) * scale * np.finfo(block.dtype).eps * 100.0**attempt
        factor, failed = get_lapack_funcs("potrf", dtype=block.dtype)(
            block.T, lower=True, overwrite_a=True, clean=False
        )
        if not failed:
            return factor
    raise np.linalg.LinAlgError("The kernel matrix is not positive semi-definite. Scale the features.")


class Preconditioner:
    """Rebuilt by ``update`` as the fit moves. ``shape`` is (functions, rows), and ``block(rows)`` is K among these.

    For a residual R, the approximate Newton step is ``C (R - absorbed(R K))``.
    """

    def __init__(self, block: Callable[[Array], Array], scale: float, dtype: np.dtype, shape: tuple[int, int]) -> None:
        self.block = block
        self.scale = scale
        self.dtype = dtype
        self.shape = shape
        self._trsv = get_blas_funcs("trsv", dtype=dtype)
        # Drawn once, so that successive samples overlap and the L-BFGS memory stays useful.
        self.draws = np.random.default_rng(0).random(shape, dtype=np.float32)
        self._novelty = scale / 2

    def update(self, weights: Array, proba: Array, C: float, sample_size: int) -> None:
        """Factor each function's sample, of ``sample_size`` rows on average. ``proba`` is (folds, classes, rows)."""
        tau = threshold(weights, sample_size, C, self.scale)
        sampled = weights > tau * self.draws
        # A sample cannot see the curvature outside its span. Stand in for it with a stronger penalty, in
        # proportion to the kernel variance that a sampled row has beyond what the others explain.
        self.C = 1 / (1 / C + DAMPING * tau * self._novelty)
        self._coupling_steps = COUPLING_STEPS * (2 if proba.shape[1] > MANY_CLASSES else 1)
        self.cells = np.flatnonzero(sampled)
        self.rows = self.cells % self.shape[1]
        self.starts = np.searchsorted(self.cells, np.arange(self.shape[0] + 1) * self.shape[1])
        self._proba = proba.ravel()[self.cells].astype(np.float64)
        self._fold_rows = self.cells // proba[0].size * self.shape[1] + self.rows
        # In float32, p (1 - p) can round to less than the coupling, which would leave the Hessian indefinite.
        self._weights = np.maximum(np.maximum(weights.ravel()[self.cells], tau), self._coupling(1.0))
        ridge = 1 / (self.C * self._weights)
        parts = [(k, slice(start, stop)) for k, (start, stop) in enumerate(pairwise(self.starts)) if stop > start]
        factors: dict[int, Array] = {}
        self._factors: list[tuple[slice, Array]] = []  # which frees their memory

        def fill(group: slice) -> None:
            for k, part in parts[group]:
                factors[k] = cholesky(partial(self.block, self.rows[part]), ridge[part], self.scale)

        for_blocks(fill, len(parts), max(1, _GROUP_CELLS // sample_size**2))
        self._factors = [(part, factors[k]) for k, part in parts]
        if parts:
            pivots = np.concatenate([factor.diagonal() for _, factor in self._factors])
            self._novelty = max(float(np.median(pivots**2 - ridge)), 0.0)

    def _coupling(self, scores: Array | float) -> Array:
        """``p_k Σ p_l f_l`` over the other sampled classes l of the same row."""
        weighted = self._proba * scores
        return self._proba * (np.bincount(self._fold_rows, weighted)[self._fold_rows] - weighted)

    def _solve(self, right: Array) -> Array:
        """``(K + diag(1 / (C w)))⁻¹ right`` within each function's sample."""
        out = right.astype(self.dtype)
        for part, factor in self._factors:
            out[part] = self._trsv(factor, self._trsv(factor, out[part], lower=True), lower=True, trans=1)
        return out

    def absorbed(self, residual_scores: Array) -> csr_array:
        """``W f``, the part of the residual that the sample's curvature W takes up, where f is the step's scores.

        All scores are those at the sample's ``cells``. Those of f solve ``(M - coupling) f = R``
        with ``M = K⁻¹ / C + diag(w)``. Conjugate gradients start from the answer without coupling, and are
        preconditioned by M, whose products with the directions follow by recurrence.
        """
        w = self._weights
        absorbed = self._solve(residual_scores).astype(np.float64)
        left = self._coupling(absorbed / w)
        direction = np.zeros_like(w)
        M_direction = np.zeros_like(w)
        last = 1.0
        for _ in range(self._coupling_steps):
            solved = (left - self._solve(left / (self.C * w))) / w
            size = float(left @ solved)
            direction = solved + size / last * direction
            M_direction = left + size / last * M_direction
            product = M_direction - self._coupling(direction)
            if not (size > 0 and (curvature := direction @ product) > 0):
                break
            absorbed += size / curvature * (w * direction - M_direction)
            left = left - size / curvature * product
            last = size
        return csr_array((absorbed.astype(self.dtype), self.rows, self.starts), shape=self.shape)
