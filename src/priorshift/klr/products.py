"""Products of a few functions with a large matrix: the kernel's, or that of the rows' features.

Dense functions are (folds, classes, any) arrays that sum to zero over the classes, so the last follows from the others.
"""

from math import ceil

import numpy as np
from scipy.sparse import csr_array

from priorshift._utils.parallel import blocks, for_blocks, has_small_products, summed
from priorshift.core.arrays import Array

_BLOCK_CELLS, _FEW_CLASSES, _FEW_FUNCTIONS = 2**21, 6, 40
_SMALL_PRODUCT = 10**6  # multiplications


def _needed(functions: Array) -> Array:
    """A row each. The last of a few classes is left out: of many, it would gather all the others' rounding."""
    return (functions[:, :-1] if functions.shape[1] <= _FEW_CLASSES else functions).reshape(-1, functions.shape[2])


def _completed(images: Array, functions: Array) -> Array:
    """From the images of the ``_needed`` ones."""
    images = images.reshape(len(functions), -1, images.shape[-1])
    if images.shape[1] == functions.shape[1]:
        return images
    return np.concatenate([images, -images.sum(axis=1, keepdims=True)], axis=1)


def times_transposed(functions: Array, matrix: Array) -> Array:
    """``functions @ matrix.T``. With few functions BLAS is nearly twice as fast on the transposed product.

    With very few, copying the matrix into BLAS's own layout takes most of the time. So eight of its rows at a time
    meet each function alone, or all functions where BLAS does not copy small matrices.
    """
    operand = _needed(functions)
    width = matrix.shape[1]
    out = np.empty((len(operand), len(matrix)), matrix.dtype)
    columns = np.ascontiguousarray(operand.T)
    alone = len(out) <= (2 if has_small_products() else 5)
    is_tiled = len(out) <= _FEW_FUNCTIONS and has_small_products()
    tiles = blocks(width, _SMALL_PRODUCT // (8 * len(out))) if is_tiled else []

    def fill(rows: slice) -> None:
        split = rows.stop - (rows.stop - rows.start) % 8 if alone or tiles else rows.start
        eights = matrix[rows.start : split].reshape(-1, 8, width)
        if alone:
            out[:, rows.start : split] = (eights[:, None] @ operand[..., None]).swapaxes(0, 1).reshape(len(out), -1)
        elif tiles:
            products = np.sum([eights[..., tile] @ columns[tile] for tile in tiles], axis=0)
            out[:, rows.start : split] = products.reshape(-1, len(out)).T
        out[:, split : rows.stop] = (matrix[split : rows.stop] @ columns).T

    for_blocks(fill, len(matrix), max(512, _BLOCK_CELLS // width))
    return _completed(out, functions)


def times(functions: Array, matrix: Array) -> Array:
    """``functions @ matrix``, for a tall matrix."""
    operand = _needed(functions)
    size = max(512, _BLOCK_CELLS // matrix.shape[1])
    return _completed(summed(lambda rows: operand[:, rows] @ matrix[rows], len(matrix), size), functions)


def times_symmetric(functions: Array, matrix: Array) -> Array:
    """``functions @ matrix``, for the kernel's. Where BLAS has small products, thin strips of rows are fastest."""
    operand = _needed(functions)
    if len(operand) > _FEW_FUNCTIONS or not has_small_products():
        return times_transposed(functions, matrix)

    def part(rows: slice) -> Array:
        coef = operand[:, rows]
        block = matrix[rows]
        out = np.zeros_like(operand, matrix.dtype)
        for strip in blocks(len(block), 32 if len(operand) <= _FEW_CLASSES else 64):
            out += coef[:, strip] @ block[strip]
        return out

    return _completed(summed(part, len(matrix), max(512, ceil(len(matrix) / 8))), functions)


def sparse_times(operand: csr_array, matrix: Array) -> Array:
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
