"""The training rows' kernel matrix K as the solver uses it: held whole, or as a product of features.

Operands hold one function a row. An operand's image is the cheapest linear summary from which its scores
``A @ K`` follow: those scores themselves where K is held whole, and the weights on the features where it is not.
"""

import numpy as np
from scipy.sparse import csr_array

from priorshift._utils.parallel import blocks, for_blocks
from priorshift.core.arrays import Array
from priorshift.klr.objective import dot

_BLOCK_CELLS = 2**21
_SMALL_PRODUCT, _FEW_FUNCTIONS = 10**6, 40  # multiplications; with more functions the copy pays


def _times_transposed(operand: Array, matrix: Array) -> Array:
    """``operand @ matrix.T``. With few functions BLAS is nearly twice as fast on the transposed product.

    With very few, copying the matrix into BLAS's own layout takes most of the time. OpenBLAS skips that for small
    products, so those are made eight rows at a time.
    """
    out, width = np.zeros((len(operand), len(matrix)), matrix.dtype), matrix.shape[1]
    tiles = blocks(width, _SMALL_PRODUCT // (8 * len(out))) if len(out) <= _FEW_FUNCTIONS else []
    parts = [np.ascontiguousarray(operand[:, tile]).T for tile in tiles]
    columns = np.ascontiguousarray(operand.T)

    def fill(rows: slice) -> None:
        small = slice(rows.start, rows.stop - (rows.stop - rows.start) % 8 if tiles else rows.start)
        for tile, part in zip(tiles, parts, strict=True):
            out[:, small] += (matrix[small].reshape(-1, 8, width)[..., tile] @ part).reshape(-1, len(out)).T
        out[:, small.stop : rows.stop] = (matrix[small.stop : rows.stop] @ columns).T

    for_blocks(fill, len(matrix), max(512, _BLOCK_CELLS // width))
    return out


def _sparse_times(operand: csr_array, matrix: Array) -> Array:
    """``operand @ matrix``, on threads when it is worth their start.

    Functions sample many of the same rows. Going by the operand's columns reads each such row from memory once.
    """
    if operand.nnz * matrix.shape[1] < 2 * _BLOCK_CELLS:
        return operand @ matrix
    out = np.empty((operand.shape[0], matrix.shape[1]), matrix.dtype)

    def fill(rows: slice) -> None:
        out[rows] = operand[rows].tocsc() @ matrix

    for_blocks(fill, len(out), min(128, (len(out) + 1) // 2))
    return out


class DenseGram:
    """K held as an n × n array."""

    def __init__(self, matrix: Array) -> None:
        self.matrix, self.dtype = matrix, matrix.dtype
        self.scale = float(matrix.diagonal().mean())

    def image(self, operand: Array) -> Array:
        return _times_transposed(operand, self.matrix)

    def known_image(self, operand: Array, scores: Array) -> Array:
        return scores

    def sparse_image(self, operand: csr_array) -> Array:
        return _sparse_times(operand, self.matrix)

    def squared_norm(self, operand: Array, image: Array) -> float:
        return dot(operand, image)

    def scores(self, image: Array) -> Array:
        return image

    def scores_at(self, function_image: Array, rows: Array) -> Array:
        return function_image[rows]

    def block(self, rows: Array) -> Array:
        """``K[rows, rows]``, right from the diagonal up. Every cell misses the cache, so few below it are fetched."""
        out, cells = np.zeros((len(rows),) * 2, self.dtype), self.matrix.ravel()
        starts = rows[:, None] * len(self.matrix)
        for strip in blocks(len(rows), 64):
            out[strip, strip.start :] = cells[starts[strip] + rows[strip.start :]]
        return out


class FactoredGram:
    """K = Φ Φᵀ for n × r features Φ: the linear kernel, and landmarks."""

    def __init__(self, features: Array) -> None:
        self.features, self.dtype = features, features.dtype
        self.scale = float(np.einsum("ij,ij->i", features, features).mean()) or 1.0

    def image(self, operand: Array) -> Array:
        size = max(512, _BLOCK_CELLS // self.features.shape[1])
        parts: dict[int, Array] = {}

        def fill(rows: slice) -> None:
            parts[rows.start] = operand[:, rows] @ self.features[rows]

        for_blocks(fill, len(self.features), size)
        return np.sum([parts[rows.start] for rows in blocks(len(self.features), size)], axis=0)

    def known_image(self, operand: Array, scores: Array) -> Array:
        return self.image(operand)

    def sparse_image(self, operand: csr_array) -> Array:
        return _sparse_times(operand, self.features)

    def squared_norm(self, operand: Array, image: Array) -> float:
        return dot(image, image)

    def scores(self, image: Array) -> Array:
        return _times_transposed(image, self.features)

    def scores_at(self, function_image: Array, rows: Array) -> Array:
        return self.features[rows] @ function_image

    def block(self, rows: Array) -> Array:
        chosen = self.features[rows]
        return chosen @ chosen.T


Gram = DenseGram | FactoredGram
