"""The tidy tables that feed every summary."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from priorshift._utils.errors import reading
from priorshift._utils.files import DAMAGED, write_text
from priorshift.study.samples import Record
from priorshift.tables.escape import csv_text, from_csv

if TYPE_CHECKING:
    import pandas as pd

# The columns of runs.csv that say whose row it is, and those that describe it. Any other is a metric or a condition.
KEYS = ("dataset", "repeat", "model", "calibration", "method", "sweep", "target", "group", "draw")
DETAILS = (
    "n_p",
    "n_q",
    "n_s",
    "strength",
    "reached_ratio",
    "n_targets",
    "converged",
    "residual",
    "C",
    "gamma",
    "duality_gap",
)


def _size_file(path: str | Path) -> Path:
    return Path(path).with_name(f".{Path(path).name}.size")


def write_records(path: str | Path, rows: Sequence[Record]) -> None:
    """Rows that have the same columns. Its size is noted, since a cut between rows cannot show."""
    text = csv_text([list(rows[0]) if rows else ["dataset"], *(list(row.values()) for row in rows)])
    write_text(_size_file(path), str(len(text.encode())))
    write_text(path, text)


def read_records(path: str | Path) -> "pd.DataFrame":
    """A table that the study wrote. A data set or a class named NA or 007 keeps its name."""
    import pandas as pd

    typed = ("class", "group", "model", "method")  # by users
    with reading(path, DAMAGED):
        content = Path(path).read_bytes()
        noted = _size_file(path)
        if not content.endswith(b"\n") or (noted.is_file() and len(content) < int(noted.read_text())):
            raise EOFError
        text = dict.fromkeys(["dataset", "shift", *typed], str)
        table = pd.read_csv(io.BytesIO(content), dtype=text, keep_default_na=False, na_values=[""], low_memory=False)
    if "shift" in table:  # a strength, or the name of a law
        table["shift"] = (
            table["shift"]
            .astype(object)
            .map(lambda shift: float(shift) if shift[0].isdigit() else shift, "ignore")
            .infer_objects()
        )
    return table.assign(**{name: table[name].map(from_csv, "ignore") for name in typed if name in table})
