"""The function space of a fit: a coefficient for every row, or weights on a few features."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack, solve_triangular

from priorshift._utils import memory
from priorshift._utils.parallel import blocks, for_blocks
from priorshift.core.arrays import Array
from priorshift.klr.gram import DenseGram, FactoredGram
from priorshift.klr.kernels import Kernel
from priorshift.klr.memory import fit_bytes
from priorshift.klr.objective import Objective, Point, dot

_USE_LANDMARKS = "Use landmarks, such as n_components=2000, or fewer rows."
_USE_FEWER = "Use fewer landmarks (n_components) or fewer rows."


@dataclass(frozen=True)
class KernelBasis:
    """Everything about the kernel but gamma. ``landmarks`` are row indices, or None for the exact model."""

    X: Array
    kernel: str = "rbf"
    bias: float = 1.0
    landmarks: Array | None = None
    rough: bool = False  # make the landmarks' features in float32: for a fit that needs no certificate

    @property
    def dense(self) -> bool:
        return self.kernel != "linear" and self.landmarks is None

    def space(self, gamma: float) -> "DenseSpace | FactoredSpace":
        return DenseSpace(self, gamma) if self.dense else FactoredSpace(self, gamma)


class DenseSpace:
    """The exact model, through the n × n kernel matrix."""

    def __init__(self, basis: KernelBasis, gamma: float) -> None:
        self.kernel = Kernel(basis.kernel, gamma, basis.bias, basis.X)
        self.scale = 1 + basis.bias

    def gram(self, dtype: np.dtype, functions: int, distances: Array | None = None) -> DenseGram:
        n = len(self.kernel.centres)
        needed = fit_bytes(n, n, functions, dtype.itemsize)
        memory.require(needed, f"An exact fit on {n:,} rows", _USE_LANDMARKS)
        return DenseGram(self.kernel.matrix(dtype, distances))

    def distances(self) -> Array:
        """All the distances, in float32, for a search to share between gammas."""
        X = self.kernel.centres
        memory.require(8 * len(X) ** 2, f"An exact search on {len(X):,} rows", _USE_LANDMARKS)
        return self.kernel.own_distances(np.float32)

    def audit(self, objective: Objective, coef: Array, C: float) -> tuple[Point, float]:
        """The point at ``coef`` and its absolute duality gap, in one float64 pass that stores no kernel."""
        X, scores, sums = self.kernel.centres, np.empty_like(coef), {}

        def fill(group: slice) -> None:
            sums[group.start] = np.zeros_like(coef[0])
            for part in blocks(group.stop - group.start, max(64, 2 * coef.shape[1] // 3)):
                rows = slice(group.start + part.start, group.start + part.stop)
                values = self.kernel(X[rows])
                scores[0, :, rows] = coef[0] @ values.T
                local = Objective(objective.labels[rows], coef.shape[1], objective.train[:, rows])
                residual = local.residual(local.at(coef[..., rows], scores[..., rows]), C)
                sums[group.start] += residual[0] @ values

        for_blocks(fill, len(X), max(512, -(-len(X) // 8)))
        point = objective.at(coef, scores)
        residual_scores = np.sum([sums[start] for start in sorted(sums)], axis=0)
        return point, C * dot(objective.residual(point, C), residual_scores) / 2

    def dual_coef(self, coef: Array) -> Array:
        """Coefficients on the kernel's centres, one column a class."""
        return coef.T


class FactoredSpace:
    """The linear kernel, or the span of the landmarks' kernel functions, through n × r features."""

    def __init__(self, basis: KernelBasis, gamma: float) -> None:
        X, self._whitening = basis.X, None
        if basis.kernel == "linear" or basis.landmarks is None:
            self.kernel = Kernel(basis.kernel, gamma, basis.bias, X)
            features = np.column_stack([X, np.full(len(X), basis.bias**0.5)])
        else:
            m = len(basis.landmarks)
            memory.require((4 if basis.rough else 12) * m * (len(X) + 2 * m), f"A fit on {m:,} landmarks", _USE_FEWER)
            matrix = Kernel(basis.kernel, gamma, basis.bias, X[basis.landmarks]).matrix(np.float64)
            # Pivoting drops the landmarks that others already span, such as duplicates.
            factor, order, rank, _ = lapack.dpstrf(matrix, tol=1e-4 if basis.rough else 1e-10)
            self.kernel = Kernel(basis.kernel, gamma, basis.bias, X[basis.landmarks[order[:rank] - 1]])
            self._whitening = solve_triangular(factor[:rank, :rank], np.eye(rank))
            features = self.kernel.times(X, self._whitening.astype(np.float32 if basis.rough else np.float64))
        self._exact = FactoredGram(features)
        self.scale = self._exact.scale

    def gram(self, dtype: np.dtype, functions: int, distances: Array | None = None) -> FactoredGram:
        n, rank = self._exact.features.shape
        copied = rank * (dtype != self._exact.dtype)
        memory.require(fit_bytes(n, copied, functions, dtype.itemsize), "This fit", _USE_FEWER)
        return FactoredGram(self._exact.features.astype(dtype, copy=False))

    def audit(self, objective: Objective, coef: Array, C: float) -> tuple[Point, float]:
        """The point at ``coef`` and its absolute duality gap, in float64."""
        point = objective.at(coef, self._exact.scores(self._exact.image(coef[0]))[None])
        gradient = self._exact.image(objective.residual(point, C)[0])
        return point, C * dot(gradient, gradient) / 2

    def dual_coef(self, coef: Array) -> Array:
        """Coefficients on the kernel's centres, one column a class."""
        return coef.T if self._whitening is None else self._whitening @ self._exact.image(coef).T
