"""What a fit leaves behind: posteriors for every row that a later rule reads, at each source size."""

from collections.abc import Mapping

import numpy as np

from priorshift.arrays import Array


def posteriors_of(fit: Mapping[str, Array], n_p: int, rows: Array) -> Array:
    """The posteriors of the data set's ``rows`` under the model with ``n_p`` source rows."""
    return fit[f"proba_{n_p}"][np.searchsorted(fit["rows"], rows)].astype(np.float64)
