"""How much memory a fit needs."""

_WORKING_ARRAYS = 28  # the solver's arrays of one value a class and row: points, steps and L-BFGS pairs


def fit_bytes(rows: int, columns: int, functions: int, itemsize: int) -> int:
    """Bytes for a ``rows × columns`` kernel or feature matrix and the solver's state."""
    return itemsize * rows * (columns + _WORKING_ARRAYS * functions)
