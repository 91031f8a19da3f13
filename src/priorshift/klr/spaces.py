"""The function space of a fit: a coefficient for every row, or weights on a few features."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from scipy.linalg import lapack

from priorshift._utils import memory
from priorshift._utils.parallel import blocks, for_blocks, summed
from priorshift.core.arrays import Array
from priorshift.klr.dual import DualSolver
from priorshift.klr.kernels import Kernel, upper_tiles
from priorshift.klr.memory import fit_bytes
from priorshift.klr.objective import Objective, Point, dot
from priorshift.klr.primal import PrimalSolver
from priorshift.klr.products import times, times_transposed

_LEAST_FLOAT32_PIVOT = 1e-5
_SUMS = 8  # parts of a sum that threads share
_USE_LANDMARKS = "Use landmarks, such as n_components=2000, or fewer rows."
_USE_FEWER = "Use fewer landmarks (n_components) or fewer rows."


@dataclass(frozen=True)
class KernelBasis:
    """Everything about the kernel but gamma. ``landmarks`` are row indices, or None for the exact model."""

    X: Array
    kernel: str = "rbf"
    bias: float = 1.0
    landmarks: Array | None = None
    rough: bool = False  # drop the landmarks that float32 cannot tell from others: for a fit that needs no certificate

    @property
    def dense(self) -> bool:
        return self.kernel != "linear" and self.landmarks is None

    def space(self, gamma: float) -> "DenseSpace | LandmarkSpace | LinearSpace":
        return (LinearSpace if self.kernel == "linear" else DenseSpace if self.dense else LandmarkSpace)(self, gamma)


class DenseSpace:
    """The exact model, through the n × n kernel matrix."""

    Solver = DualSolver

    def __init__(self, basis: KernelBasis, gamma: float) -> None:
        self.kernel = Kernel(basis.kernel, gamma, basis.bias, basis.X)
        self.scale = 1 + basis.bias

    def matrix(self, dtype: np.dtype, functions: int, distances: Array | None = None) -> Array:
        n = len(self.kernel.centres)
        needed = fit_bytes(n, n, functions, dtype.itemsize)
        memory.require(needed, f"An exact fit on {n:,} rows", _USE_LANDMARKS)
        return self.kernel.matrix(dtype, distances)

    def distances(self) -> Array:
        """All the distances, in float32, for a search to share between gammas."""
        X = self.kernel.centres
        memory.require(8 * len(X) ** 2, f"An exact search on {len(X):,} rows", _USE_LANDMARKS)
        return self.kernel.own_distances(np.float32)

    def audit(self, objective: Objective, coef: Array, C: float) -> tuple[Point, float]:
        """The point at ``coef`` and its absolute duality gap, in float64.

        It holds the upper half of the kernel matrix, which takes the room that the whole took in float32.
        """
        kernel = self.kernel
        X = kernel.centres
        tiles = upper_tiles(len(X))
        shapes = np.array([(rows.stop - rows.start, columns.stop - columns.start) for rows, columns in tiles])
        ends = shapes.prod(axis=1).cumsum()  # one allocation is far faster than many
        values = list(map(np.reshape, np.split(np.empty(ends[-1]), ends[:-1]), shapes))

        def scores_of(part: slice) -> Array:
            scores = np.zeros_like(coef[0])
            for i, (rows, columns) in enumerate(tiles[part], part.start):
                kernel.from_distances(kernel.distances(X[rows], columns), values[i])
                scores[:, columns] += coef[0, :, rows] @ values[i]
                if rows != columns:
                    scores[:, rows] += coef[0, :, columns] @ values[i].T
            return scores

        scores = summed(scores_of, len(tiles), ceil(len(tiles) / _SUMS))[None]
        point = objective.at(coef, scores, dot(coef, scores))
        residual = point.errors[0] - coef[0] / C

        def squared_norm_of(part: slice) -> float:
            rows, columns = tiles[part.start]
            return dot(residual[:, rows] @ values[part.start], residual[:, columns]) * (1 if rows == columns else 2)

        return point, C * summed(squared_norm_of, len(tiles), 1) / 2

    def dual_coef(self, coef: Array) -> Array:
        """Coefficients on the kernel's centres, one column a class."""
        return coef[0].T


class LandmarkSpace:
    """The span of the landmarks' kernel functions, through n × m features that are orthonormal in it."""

    Solver = PrimalSolver

    def __init__(self, basis: KernelBasis, gamma: float) -> None:
        assert basis.landmarks is not None
        self._X = basis.X
        landmarks = basis.X[basis.landmarks]
        self.scale = 1 + basis.bias
        memory.require(24 * len(landmarks) ** 2, f"A fit on {len(landmarks):,} landmarks", _USE_FEWER)
        matrix = Kernel(basis.kernel, gamma, basis.bias, landmarks).matrix(np.float64)
        # Pivoting drops the landmarks that others already span, such as duplicates.
        factor, order, rank, _ = lapack.dpstrf(matrix, tol=1e-4 if basis.rough else 1e-10)
        self.kernel = Kernel(basis.kernel, gamma, basis.bias, landmarks[order[:rank] - 1])
        self._whitening = np.triu(lapack.dtrtri(factor[:rank, :rank])[0])
        # The whitening magnifies the kernel's rounding by the inverse of the least pivot.
        self._needs_float64 = factor[rank - 1, rank - 1] ** 2 < _LEAST_FLOAT32_PIVOT

    def matrix(self, dtype: np.dtype, functions: int, distances: Array | None = None) -> Array:
        X = self._X
        whitening = self._whitening.astype(np.float64 if self._needs_float64 else dtype)
        memory.require(fit_bytes(len(X), len(whitening), functions, dtype.itemsize), "This fit", _USE_FEWER)
        features = np.empty((len(X), len(whitening)), dtype)

        def fill(rows: slice) -> None:
            values = self.kernel(X[rows], whitening.dtype)
            for part in blocks(len(whitening), 256):  # the whitening is triangular
                features[rows, part] = values[:, : part.stop] @ whitening[: part.stop, part]

        for_blocks(fill, len(X), 1024)
        return features

    def audit(self, objective: Objective, coef: Array, C: float) -> tuple[Point, float]:
        """The point at ``coef`` and its absolute duality gap, in one float64 pass that stores no kernel."""
        dual_coef = coef @ self._whitening.T
        scores = np.empty(objective.shape)

        def gradient_of(part: slice) -> Array:
            gradient = np.zeros_like(dual_coef)
            for block in blocks(part.stop - part.start, self.kernel.block_rows):
                rows = slice(part.start + block.start, part.start + block.stop)
                values = self.kernel(self._X[rows])
                scores[..., rows] = dual_coef @ values.T
                local = Objective(objective.labels[rows], coef.shape[1], objective.train[:, rows], objective.offsets)
                gradient += local.at(dual_coef, scores[..., rows], 0).errors @ values
            return gradient

        residual = summed(gradient_of, len(self._X), ceil(len(self._X) / _SUMS)) @ self._whitening - coef / C
        return objective.at(coef, scores, dot(coef, coef)), C * dot(residual, residual) / 2

    def dual_coef(self, coef: Array) -> Array:
        return self._whitening @ coef[0].T


class LinearSpace:
    """The linear kernel, whose features are the columns and a constant."""

    Solver = PrimalSolver

    def __init__(self, basis: KernelBasis, gamma: float) -> None:
        self.kernel = Kernel(basis.kernel, gamma, basis.bias, basis.X)
        self._features = np.column_stack([basis.X, np.full(len(basis.X), basis.bias**0.5)])
        self.scale = float(np.vecdot(self._features, self._features).mean()) or 1.0

    def matrix(self, dtype: np.dtype, functions: int, distances: Array | None = None) -> Array:
        rows, width = self._features.shape
        memory.require(fit_bytes(rows, width, functions, dtype.itemsize), "This fit", "Use fewer rows.")
        return self._features.astype(dtype, copy=False)

    def audit(self, objective: Objective, coef: Array, C: float) -> tuple[Point, float]:
        point = objective.at(coef, times_transposed(coef, self._features), dot(coef, coef))
        residual = times(point.errors, self._features) - coef / C
        return point, C * dot(residual, residual) / 2

    def dual_coef(self, coef: Array) -> Array:
        """The least that give these weights."""
        return np.linalg.lstsq(self._features.T, coef[0].T)[0]

    def without_effect(self, dual_coef: Array) -> Array:
        """The part of these coefficients that changes no score."""
        return dual_coef - self._features @ np.linalg.lstsq(self._features, dual_coef)[0]
