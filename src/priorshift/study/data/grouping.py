"""A data set's groups."""

import numpy as np
import pandas as pd

from priorshift.core.arrays import Array
from priorshift.tables import columns
from priorshift.tables.order import Groups


def groups_of(table: pd.DataFrame, group: str | int | None, kept: Array | slice = slice(None)) -> dict[str, Array]:
    """The ``groups`` of the kept rows, and the ``group_names`` that they index: a column's cells, or blocks of rows."""
    if group is None:
        return {}
    if isinstance(group, int):
        groups = Groups.of(pd.DataFrame({"block": np.arange(len(table)) // group + 1}))
    else:
        column = columns.find_column(table, group)
        groups = columns.groups_of(table, [column])
        if (empty := columns.text_of(table, column) == "").any():
            raise columns.cell_error(table, column, empty, "is no group. Fill it in, or remove the row.")
    present, codes = np.unique(groups.codes[kept], return_inverse=True)
    return {"groups": codes, "group_names": np.array(groups.names)[present]}
