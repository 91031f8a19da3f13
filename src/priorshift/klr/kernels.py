"""Distances and kernel values between rows, a block at a time, and the local shape that neighbouring rows show."""

from collections.abc import Callable
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import DTypeLike
from scipy.spatial.distance import cdist

from priorshift._utils.parallel import blocks, for_blocks
from priorshift.core.arrays import Array

KERNELS = ("rbf", "laplacian", "linear")
NEIGHBOURS = 5

# exp(-50) is nothing beside a kernel's diagonal, and smaller values turn into slow denormals in float32.
_LOWEST_EXPONENT = -50.0
# Expanding |x - c|² loses about 1e-16 gamma |c|² in the exponent. Past this, take differences instead.
_EXPANSION_LIMIT = 1e5
_CACHE_BYTES, _TILE = 2**18, 256


def default_gamma(X: Array, name: str, weights: Array | None = None) -> float:
    """One over the summed variances (rbf) or standard deviations (laplacian), so offsets do not matter."""
    variances = np.average(np.square(X - np.average(X, axis=0, weights=weights)), axis=0, weights=weights)
    spread = float(np.sqrt(variances).sum() if name == "laplacian" else variances.sum())
    return 1 / spread if spread > 0 else 1.0


def _manhattan(X: Array, columns: Array) -> Array:
    """Distances to the centres, given as one row a feature. In pieces that fit the cache, this beats ``cdist``."""
    out = np.zeros((len(X), columns.shape[1]), columns.dtype)
    for rows in blocks(len(X), max(1, _CACHE_BYTES // out[:1].nbytes)):
        total = out[rows]
        gaps = np.empty_like(out[rows])
        for column, others in zip(X[rows].T, columns, strict=True):
            total += np.abs(np.subtract(column[:, None], others, out=gaps), out=gaps)
    return out


class Kernel:
    """``k(x, c) + bias`` for the rows ``c`` of ``centres``. A bias of 1 gives the model an intercept."""

    def __init__(self, name: str, gamma: float, bias: float, centres: Array) -> None:
        self.name = name
        self.gamma = gamma
        self.bias = bias
        self.centres = centres
        self.block_rows = int(np.clip(2**18 // len(centres), 128, 2048))
        self._origin = np.median(centres, axis=0) if name == "laplacian" else centres.mean(axis=0)
        centred = centres - self._origin
        norms = np.square(centred).sum(axis=1)
        self._expand = name == "rbf" and gamma * norms.max() < _EXPANSION_LIMIT
        expanded = np.vstack([-2 * centred.T, np.ones(len(centres)), norms] if name == "rbf" else [centred.T])
        self._columns = np.ascontiguousarray(expanded)
        self._rough = self._columns.astype(np.float32) if name == "laplacian" and norms.max() < 1e30 else None

    def distances(self, X: Array, to: slice = slice(None), rough: bool = False) -> Array:
        """Squared Euclidean (rbf) or Manhattan (laplacian) distances ``to`` some of the centres.

        ``rough`` allows float32, where that is faster and loses no more than storing the result so would.
        """
        centred = X - self._origin
        if self.name == "laplacian":
            columns = self._rough if rough and self._rough is not None else self._columns
            return _manhattan(centred.astype(columns.dtype, copy=False), columns[:, to])
        if not self._expand:
            return cdist(X, self.centres[to], "sqeuclidean")
        return np.column_stack([centred, np.vecdot(centred, centred), np.ones(len(X))]) @ self._columns[:, to]

    def from_distances(self, distances: Array, out: Array) -> Array:
        """Fill ``out`` with the kernel values at these distances."""
        with np.errstate(over="ignore"):
            np.multiply(distances, -self.gamma, out=out, casting="same_kind")
        out.clip(_LOWEST_EXPONENT, 0, out=out)
        np.exp(out, out=out)
        if self.bias:
            out += self.bias
        return out

    def __call__(self, X: Array, dtype: DTypeLike = np.float64, rough: bool = False, to: slice = slice(None)) -> Array:
        """The kernel values from one block of rows ``to`` some of the centres."""
        if self.name == "linear":
            return X @ self.centres[to].T + self.bias
        distances = self.distances(X, to, rough or dtype == np.float32)
        out = distances if distances.dtype == dtype else np.empty(distances.shape, dtype)
        return self.from_distances(distances, out)

    def times(self, X: Array, coef: Array, rough: bool = False) -> Array:
        """``k(X, centres) @ coef`` without holding the whole kernel matrix, in the precision of ``coef``."""
        if self.name == "linear":
            return X @ (self.centres.T @ coef) + self.bias * coef.sum(axis=0)
        out = np.empty((len(X), coef.shape[1]), coef.dtype)

        def fill(rows: slice) -> None:
            out[rows] = self(X[rows], coef.dtype, rough) @ coef

        for_blocks(fill, len(X), self.block_rows)
        return out

    def _symmetric(self, dtype: DTypeLike, tile: Callable[[slice, slice], Array]) -> Array:
        """A matrix between the centres, of which only the tiles on and above the diagonal are worked out."""
        out = np.empty((len(self.centres),) * 2, dtype)
        tiles = upper_tiles(len(self.centres))

        def fill(part: slice) -> None:
            rows, columns = tiles[part.start]
            with np.errstate(over="ignore"):
                out[rows, columns] = values = tile(rows, columns).astype(dtype, copy=False)
            out[columns, rows] = values.T

        for_blocks(fill, len(tiles), 1)
        return out

    def own_distances(self, dtype: DTypeLike) -> Array:
        return self._symmetric(dtype, lambda rows, to: self.distances(self.centres[rows], to, dtype == np.float32))

    def matrix(self, dtype: DTypeLike, distances: Array | None = None) -> Array:
        """The centres' own kernel matrix, from their ``distances`` where these are at hand."""
        if distances is None:
            return self._symmetric(dtype, lambda rows, to: self(self.centres[rows], dtype, to=to))
        out = np.empty(distances.shape, dtype)
        for_blocks(lambda rows: self.from_distances(distances[rows], out[rows]), len(out), max(16, 2**17 // len(out)))
        return out


def upper_tiles(n: int) -> list[tuple[slice, slice]]:
    """The rows and columns of square tiles that cover a symmetric matrix from its diagonal up."""
    return list(combinations_with_replacement(blocks(n, _TILE), 2))


def squared_distances(X: Array, others: Array) -> Array:
    return Kernel("rbf", 0.0, 0, others).distances(X)


def neighbour_gaps(X: Array, distances: Array) -> Array:
    """The differences from each row to its nearest others. A pair at an infinite distance is left out."""
    distances = np.where(np.eye(len(X), dtype=bool), np.inf, distances)
    k = min(NEIGHBOURS, len(X))
    nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
    return (X[:, None] - X[nearest])[np.isfinite(np.take_along_axis(distances, nearest, axis=1))]


def scatter_power(gaps: Array, power: float, shrinkage: float) -> Array:
    """``(S + shrinkage I) ** power``, for the gaps' scatter S scaled to a mean eigenvalue of 1."""
    values, vectors = np.linalg.eigh(gaps.T @ gaps)
    relative = np.maximum(values, 0) / values.mean() if values.mean() > 0 else np.ones(len(values))
    return (vectors * (relative + shrinkage) ** power) @ vectors.T
