"""The tidy tables that feed every summary."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from priorshift.files.atomic import write_text
from priorshift.files.escape import csv_text

if TYPE_CHECKING:
    import pandas as pd

SCENARIOS = {"long_tailed": "Long-tailed", "domain_adaptation": "Domain adaptation", "transfer": "Transfer"}


def write_records(path: str | Path, records: Iterable[Mapping[str, Any]]) -> None:
    rows = list(records)
    names = list({name: None for row in rows for name in row})
    write_text(path, csv_text([names, *([row.get(name) for name in names] for row in rows)]))


def read_records(path: str | Path) -> "pd.DataFrame":
    """A table that the study wrote. A data set or a class named NA or 007 keeps its name."""
    import pandas as pd

    return pd.read_csv(path, dtype={"dataset": str, "class": str}, keep_default_na=False, na_values=[""])
