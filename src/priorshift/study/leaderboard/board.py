"""A leaderboard's runs, reduced to the units that are compared: repeats, and data sets."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import pandas as pd

from priorshift.study.leaderboard import ranks
from priorshift.study.methods import Method
from priorshift.study.metrics import Metric
from priorshift.study.tidy import Record, Titles

ALL = "all"  # for the shift: their mean
CALIBRATIONS = {"none": "No calibration", "ts": "Temperature scaling", "bcts": "BCTS"}
Problem = tuple[str, str]  # a data set and a model


@dataclass(frozen=True)
class Board:
    """Methods are ranked and tested within each calibration, so that all of them have the same posteriors."""

    runs: pd.DataFrame
    titles: Titles
    metrics: Mapping[str, Metric]
    against: str
    methods: Sequence[Method] = ()

    @cached_property
    def problems(self) -> dict[Problem, str]:
        pairs = list(self.runs.groupby(["dataset", "model"], sort=False).groups)
        several = len({model for _, model in pairs}) > 1
        models = {model: f", {title}" * several for model, title in self.titles["model"].items()}
        return {(dataset, model): self.titles["dataset"][dataset] + models.get(model, "") for dataset, model in pairs}

    @cached_property
    def calibrations(self) -> list[str]:
        return self.runs["calibration"].unique().tolist()

    @cached_property
    def needed(self) -> int:
        """The repeats or data sets with which a test can be significant."""
        return ranks.units_needed(len(self.titles["method"]) - 1)

    @property
    def across(self) -> bool:
        return len(self.titles["dataset"]) >= self.needed

    @cached_property
    def _means(self) -> pd.DataFrame:
        """Targets from one pool are not independent, so they count only through their repeat's mean."""
        keys = ["calibration", "shift", "dataset", "model", "repeat", "method"]
        both = pd.concat([self.runs.assign(shift=ALL), self.runs])
        return both.groupby(keys)[list(self.metrics)].mean()

    def by_repeat(self, metric: str, calibration: str, shift: str = ALL) -> pd.DataFrame:
        """A row for each data set, model and repeat, and a column for each method."""
        return self._means[metric].loc[calibration, shift].unstack("method").reindex(columns=self.titles["method"])

    def losses(self, metric: str, calibration: str, shift: str = ALL) -> pd.DataFrame:
        return self.by_repeat(metric, calibration, shift) * (-1 if self.metrics[metric].higher_is_better else 1)

    def by_dataset(self, metric: str, calibration: str, shift: str = ALL) -> pd.DataFrame:
        """The models of one data set share its rows, so they are one unit."""
        losses = self.losses(metric, calibration, shift)
        return losses.groupby("dataset").mean().where(losses.notna().groupby("dataset").all())

    def _summary(self, metric: str, calibration: str, shift: str) -> Iterator[Record]:
        values, losses = self.by_repeat(metric, calibration, shift), self.losses(metric, calibration, shift)
        by_dataset = self.by_dataset(metric, calibration, shift)
        overall = {"average_rank": ranks.average_ranks(by_dataset)}
        if self.across:
            overall |= dict(ranks.tests(by_dataset, self.against).add_suffix("_across").items())
        for problem in self.problems:
            own = {"mean": values.loc[problem].mean(), "sd": values.loc[problem].std()}
            own |= dict(ranks.tests(losses.loc[problem], self.against).items())
            for method, row in pd.DataFrame(own | overall).reindex(self.titles["method"]).iterrows():
                yield {"dataset": problem[0], "model": problem[1], "method": method, **row}

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each metric, calibration, shift, data set, model and method."""
        cells = product(self.metrics, self.calibrations, [ALL, *self.runs["shift"].unique()])
        keys = ("metric", "calibration", "shift")
        return pd.DataFrame(dict(zip(keys, cell, strict=True)) | row for cell in cells for row in self._summary(*cell))
