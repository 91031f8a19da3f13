"""A study's tidy tables, and the names and the order in which its summaries show them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from pandas import DataFrame

from priorshift.study.summaries.statistics import paired
from priorshift.study.tidy import DETAILS, KEYS, read_records

SCENARIOS = {"long_tailed": "Long-tailed", "domain_adaptation": "Domain adaptation", "transfer": "Transfer"}
SAMPLES = {"n_p": "Source rows", "n_q": "Unlabelled rows", "n_s": "Auxiliary rows"}
ORACLES = {"true": "True shares", "best": "Best bias, from all labels"}
BASELINE = {"method": "baseline"}
_TITLES: dict[str, dict[Any, str]] = {
    "scenario": SCENARIOS,
    "sweep": SAMPLES,
    "calibration": {"none": "no calibration", "ts": "temperature scaling", "bcts": "BCTS calibration"},
    "shift": {"all": "All shifts"},
    "trial": {
        "shifted": "Shift",
        "unshifted": "No shift",
        "novel": "New class",
        "batch": "Batches",
        "deployed": "Deployed",
    },
    "population": {"natural": "The data set's own mix", "skewed": "A skewed mix"},
    "training_groups": {False: "", True: "trained with groups"},
}


@dataclass
class Results:
    """``titles`` names the values of a column, in their order. ``parameters`` has the family and the name of each swept
    one, and its value by method. ``tuned`` and ``repeating`` are the data sets that the config flags so.
    """

    files: Mapping[str, str]
    titles: dict[str, dict[Any, str]]
    scales: Mapping[str, float]
    signs: Mapping[str, int]  # of each metric: 1 where lower is better, else -1
    shown: Sequence[str]
    against: Mapping[str, str]
    swept: Mapping[str, Sequence[str]]  # each setting that has a list, with its data sets
    parameters: Sequence[tuple[tuple[str, str], Mapping[str, str]]]
    settings: str
    tuned: Sequence[str]
    repeating: Sequence[str]
    hidden: Sequence[str]  # oracles that a page must ask for

    def __post_init__(self) -> None:
        self.runs = self.read("runs")
        for key in self.swept.keys() & SAMPLES:  # a size is a setting only where it is swept
            is_swept = self.runs["dataset"].isin(self.swept[key]) & (self.runs[key] > 0)
            self.runs[key] = self.runs[key].where(is_swept | (self.runs["sweep"] == key))
        self.shown = [metric for metric in self.shown if metric in self.runs] or ["accuracy"]
        self.first_method = {"method": [*self.titles["method"], "baseline", "baseline"][1]}  # after Baseline, if any
        oracles = {name: title for name, title in ORACLES.items() if name not in self.hidden}
        self.titles = _TITLES | self.titles | {"method": self.titles["method"] | oracles}
        self.unit = "group" if "group" in self.runs else "repeat"  # what intervals are over

    def read(self, table: str) -> DataFrame:
        return read_records(self.files[table])

    def rows(self, sweep: str = "table") -> DataFrame:
        return self.runs[(self.runs["sweep"] == sweep) & self.runs["method"].isin(self.titles["method"])]

    def varying(self, *columns: str) -> list[str]:
        counts = self.rows().filter(columns).nunique()
        return list(counts.index[counts > 1].unique())

    @cached_property
    def conditions(self) -> list[str]:
        """The columns that tell one kind of target from another: the scenario first, the shift, and what is swept."""
        known = (*KEYS, *DETAILS, *self.scales, "scenario")
        others = [name for name in self.runs if name.removesuffix("_undefined") not in known]
        return ["scenario", *self.varying(*others, *self.swept)]

    @cached_property
    def blocks(self) -> list[str]:
        """The columns within which all methods have the same posteriors."""
        return ["dataset", *self.varying("model", "calibration")]

    def scores(self, metrics: Iterable[str], *columns: str, sweep: str = "table") -> DataFrame:
        """A row for each run and ``metric`` that has a ``value``, which is scaled as tables show it."""
        keys = list(dict.fromkeys([*self.runs.filter(KEYS), *self.conditions, *columns]))
        scores = self.rows(sweep).reindex(columns=[*keys, *dict.fromkeys(metrics)]).melt(keys, var_name="metric")
        scaled = scores["value"].astype(float) * scores["metric"].map(self.scales).astype(float)
        return scores.assign(value=scaled, against="").dropna(subset="value")

    def differences(self, scores: DataFrame, reference: Mapping[str, str]) -> DataFrame:
        """From the reference, or without one from Baseline, from the first method and from the first model."""
        if reference:
            return paired(scores, reference).assign(against=f"over {self.label(reference, reference)}")
        methods = self.differences(scores.query("method != 'baseline'"), self.first_method)
        models = self.differences(scores, {"model": next(iter(self.titles["model"]))})
        return pd.concat([self.differences(scores, BASELINE), methods, models])

    def title(self, column: str, value: Any) -> str:
        plain = value if isinstance(value, str) else "" if pd.isna(value) else f"{column} {value:g}"
        return self.titles.get(column, {}).get(value, plain)

    def label(self, row: Any, columns: Iterable[str]) -> str:
        titles = [self.title(column, row[column]) for column in columns]
        return ", ".join(filter(None, titles)).replace(", over ", " over ")

    def _places(self, column: pd.Series) -> Any:
        """Values come as ``titles`` has them, numbers by size, and any others as they appear."""
        values = column.sort_values() if column.dtype.kind in "if" else column
        return pd.Index([*self.titles.get(str(column.name), ()), *values.unique()], object).unique().get_indexer(column)

    def parts(self, frame: DataFrame, columns: Sequence[str]) -> Iterator[tuple[str, DataFrame]]:
        """The label and the rows of each combination of the columns' values, in order."""
        for _, rows in frame.groupby([self._places(frame[name]) for name in columns]):
            yield self.label(rows.iloc[0], columns), rows

    def first(self, frame: DataFrame, *columns: str) -> DataFrame:
        """The rows that have each column's first value in their data set and scenario, or have none."""
        within = [name for name in ("dataset", "scenario") if name not in columns]
        for column in frame.filter(columns):
            places = frame.assign(place=self._places(frame[column])).groupby(within)["place"]
            frame = frame[frame[column].isna().to_numpy() | (places.rank(method="min") == 1).to_numpy()]
        return frame

    def main_case(self, frame: DataFrame, apart: Sequence[str] = ()) -> DataFrame:
        """The rows at full shift, with the first calibration and value of each condition, but for those ``apart``."""
        full = frame[~(pd.to_numeric(frame["shift"], "coerce") < 1)] if "shift" in frame else frame
        return self.first(full, "calibration", *(name for name in self.conditions[1:] if name not in apart))

    @property
    def notes(self) -> list[str]:
        """For under a table: the settings, and what the means leave out."""
        runs = self.rows()
        notes = [f"Settings: {self.settings}."]
        for method, title in self.titles["method"].items():
            of_method = runs[runs["method"] == method]
            for column, count in of_method.filter(like="_undefined").sum().loc[lambda counts: counts > 0].items():
                metric = column.removesuffix("_undefined")
                targets = f"{count:.0f} of {of_method['n_targets'].sum()} targets"
                notes += [f"For {title}, {metric} is undefined on {targets}, which its means leave out."]
            if of_method.empty and method not in ORACLES:
                notes += [f"{title} has no result."]
        if "reached_ratio" in runs:
            cases = self.parts(runs.dropna(subset="reached_ratio"), ["dataset", *self.varying("imbalance_ratio")])
            reached = "; ".join(f"{case['reached_ratio'].mean():.0f} ({title})" for title, case in cases)
            notes += [f"With whole rows, and as many as each class has, the imbalance ratio came to {reached}."]
        if failed := (~runs["converged"]).sum():
            notes += [f"{failed:,} of {len(runs):,} runs did not converge; runs.csv marks them."]
        return notes
