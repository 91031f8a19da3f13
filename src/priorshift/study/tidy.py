"""The tidy tables that feed every summary."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from priorshift._utils.files import write_text
from priorshift.adaptation.estimators import DEFAULT_METHOD
from priorshift.tables.escape import csv_text, from_csv

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]  # a row
Titles = Mapping[str, Mapping[str, str]]  # for the columns dataset, model and method: a title for each value

SCENARIOS = {"long_tailed": "Long-tailed", "domain_adaptation": "Domain adaptation", "transfer": "Transfer"}
SIZE_SWEEPS = [*((scenario, "n_p") for scenario in SCENARIOS), ("domain_adaptation", "n_q"), ("transfer", "n_s")]


def write_records(path: str | Path, records: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
    """With the given columns, or else with all that occur."""
    rows = list(records)
    names = list(columns or {name: None for row in rows for name in row})
    write_text(path, csv_text([names, *([row.get(name) for name in names] for row in rows)]))


def read_records(path: str | Path) -> "pd.DataFrame":
    """A table that the study wrote. A data set or a class named NA or 007 keeps its name."""
    import pandas as pd

    names = dict.fromkeys(["dataset", "class", "group", "model", "method"], str)
    table = pd.read_csv(path, dtype=names, keep_default_na=False, na_values=[""])
    return table.assign(**{name: table[name].map(from_csv, "ignore") for name in ("class", "group") if name in table})


def usual_method(titles: Titles) -> str:
    """How a model is corrected where models are compared: by the default method if that ran, else by the paper's."""
    return DEFAULT_METHOD if DEFAULT_METHOD in titles["method"] else "ccp"
