"""The tidy tables that feed every summary."""

import io
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from priorshift._utils.errors import reading
from priorshift._utils.files import DAMAGED, write_text
from priorshift.adaptation.estimators import DEFAULT_METHOD
from priorshift.tables.escape import csv_text, from_csv

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]  # a row
Titles = Mapping[str, Mapping[str, str]]  # for the columns dataset, model and method: a title for each value
Flagged = Mapping[str, Collection[str]]  # for the keys `tuned` and `repeats_rows`: the data sets that have them

SCENARIOS = {"long_tailed": "Long-tailed", "domain_adaptation": "Domain adaptation", "transfer": "Transfer"}
SIZE_SWEEPS = [*((scenario, "n_p") for scenario in SCENARIOS), ("domain_adaptation", "n_q"), ("transfer", "n_s")]


def _size_file(path: str | Path) -> Path:
    return Path(path).with_name(f".{Path(path).name}.size")


def write_records(path: str | Path, records: Iterable[Mapping[str, Any]], columns: Sequence[str] = ()) -> None:
    """With the given columns, or else with all that occur. Its size is noted, since a cut between rows cannot show."""
    rows = list(records)
    names = list(columns or {name: None for row in rows for name in row})
    text = csv_text([names, *([row.get(name) for name in names] for row in rows)])
    write_text(_size_file(path), str(len(text.encode())))
    write_text(path, text)


def read_records(path: str | Path) -> "pd.DataFrame":
    """A table that the study wrote. A data set or a class named NA or 007 keeps its name."""
    import pandas as pd

    names = dict.fromkeys(["dataset", "class", "group", "model", "method"], str)
    with reading(path, DAMAGED):
        content, noted = Path(path).read_bytes(), _size_file(path)
        if not content.endswith(b"\n") or (noted.is_file() and len(content) < int(noted.read_text())):
            raise EOFError
        table = pd.read_csv(io.BytesIO(content), dtype=names, keep_default_na=False, na_values=[""])
    typed = ("class", "group", "method")  # by users
    return table.assign(**{name: table[name].map(from_csv, "ignore") for name in typed if name in table})


def usual_method(titles: Titles) -> str:
    """How a model is corrected where models are compared: by the default method if that ran, else by the paper's."""
    return DEFAULT_METHOD if DEFAULT_METHOD in titles["method"] else "ccp"


def scenarios_of(table: "pd.DataFrame") -> dict[str, str]:
    """Those of the poster's that were run, with their titles."""
    return {name: title for name, title in SCENARIOS.items() if (table["scenario"] == name).any()}
