"""One study: data sets × splits × models × estimators."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any

from priorshift._utils.errors import InputError, suggestion
from priorshift._utils.registry import Entry, outside
from priorshift.adaptation.estimators import ESTIMATORS, HELD_OUT
from priorshift.study.digests import Plugin, entry_digest
from priorshift.study.leaderboard.shifts import Shift, shifts_of
from priorshift.study.methods import Method, methods_of
from priorshift.study.metrics import METRICS, Metric
from priorshift.study.models import MODELS
from priorshift.study.tidy import SCENARIOS

_TAKEN = ("baseline", "gain", "true", "class_weight", "stored")  # rows that the study adds by itself
_SPLIT_OF = {"long_tailed": "skewed", "transfer": "skewed", "domain_adaptation": "balanced"}


@dataclass(frozen=True)
class Kind:
    """An entry of ``workflow/kinds.yaml``."""

    name: str
    outputs: Sequence[str]
    splits: Sequence[str] = ()
    columns: Sequence[str] = ()
    ceiling: bool = False
    runs: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_pool(self) -> bool:
        return "bags" in self.splits


def _by_name(entries: Sequence[Entry], taken: Collection[str]) -> dict[str, Entry]:
    counts = Counter(entry.name for entry in entries)
    for entry in sorted(entries, key=lambda entry: entry.built_in):
        if counts[entry.name] > 1 or (entry.name in taken and not entry.built_in):
            remedy = "List it once." if entry.built_in else "Rename the function, or give an estimator another `title`."
            raise InputError(f"{entry.described} would be called {entry.name!r}, which is taken. {remedy}")
    return {entry.name: entry for entry in entries}


def _digests(entries: Iterable[Entry]) -> dict[str, str]:
    return {entry.given: entry_digest(entry) for entry in entries}


@dataclass(frozen=True)
class Study:
    """Its files go to ``results/<folder>``. It takes its splits and KLR's search from ``results/<home>``.

    The settings are as the config gives them. ``unlisted`` estimators appear only in ``runs.csv``. ``stored`` data
    sets are a model's outputs already. ``runs`` names the jobs of a kind that has no splits.
    """

    folder: str
    home: str
    kind: Kind
    datasets: Sequence[str] = ()
    repeats: int = 1
    scenarios: Sequence[str] = tuple(SCENARIOS)
    sweeps: Sequence[str] = ()
    sweep_repeats: int | None = None
    strengths: Sequence[float] = ()
    models: Sequence[str] = ()
    estimators: Sequence[Any] = ()
    unlisted: Sequence[str] = ()
    calibration: Sequence[str] = ("none",)
    source_rows: int | None = None
    labelled: float | None = None
    bags: int | None = None
    bag_size: int | None = None
    shifts: Sequence[Any] = ()
    metrics: Sequence[str] = ()
    against: str | None = None
    known: Sequence[int] = ()
    draws: int | None = None
    stored: Collection[str] = ()
    runs: Sequence[str] = ()

    @property
    def splits(self) -> list[str]:
        return [split for split in self.kind.splits if split not in _SPLIT_OF.values() or self.scenarios_in(split)]

    def scenarios_in(self, split: str) -> list[str]:
        return sorted(scenario for scenario in self.scenarios if _SPLIT_OF[scenario] == split)

    @cached_property
    def model_entries(self) -> dict[str, Entry]:
        given = self.models if set(self.datasets) - set(self.stored) else []
        return _by_name([MODELS.entry(item) for item in given], [*_TAKEN, *MODELS.names()])

    def models_of(self, dataset: str) -> list[str]:
        return ["stored"] if dataset in self.stored else list(self.model_entries)

    @cached_property
    def methods(self) -> list[Method]:
        return [method for item in (*self.estimators, *self.unlisted) for method in methods_of(item)]

    @cached_property
    def estimator_entries(self) -> dict[str, Entry]:
        return _by_name([method.entry for method in self.methods], [*_TAKEN, *ESTIMATORS.names()])

    @cached_property
    def shift_list(self) -> list[Shift]:
        shifts = list(shifts_of(self.shifts))
        for name in (name for name, count in Counter(shift.name for shift in shifts).items() if count > 1):
            raise InputError(f"Two of the study's shifts are called {name!r}. List it once, or rename a function.")
        return shifts

    @cached_property
    def own_metrics(self) -> dict[str, Entry]:
        for name in (name for name in self.metrics if ":" not in name and name not in METRICS):
            raise InputError(f"There is no metric {name!r}. {suggestion(name, METRICS)} Your own is file.py:name.")
        own = [outside("metric", given) for given in self.metrics if ":" in given]
        return _by_name(own, [*self.kind.columns, *METRICS])

    def shown_metrics(self) -> list[tuple[Any, ...]]:
        """Each one's column, and then its ``Metric``. A function may have the attribute ``higher_is_better``."""
        higher = {name: getattr(own.load(), "higher_is_better", False) for name, own in self.own_metrics.items()}
        known = METRICS | {name: Metric(name, bool(better)) for name, better in higher.items()}
        return [(name, *known[name]) for name in (given.rpartition(":")[2] for given in self.metrics)]

    def columns(self) -> list[str]:
        return list(
            dict.fromkeys([*self.kind.columns, *METRICS, *self.own_metrics] if self.kind.splits else self.kind.columns)
        )

    def reference(self) -> str:
        """The method that the others are tested against: ``against`` by any of its names, or else the first."""
        if self.against == "baseline":
            return self.against
        names = [own.name for own in self.methods if self.against in (None, own.name, own.title)][:1]
        if len(names := names or [own.name for own in self.methods if self.against in (own.use, own.family)]) != 1:
            choices = "; ".join(names or ["baseline", *self.estimator_entries])
            raise InputError(
                f"`against` is {self.against!r}, which is not one method of the study. Give one of: {choices}"
            )
        return names[0]

    def needs_held_out(self) -> bool:
        """A leaderboard always does, so that a new estimator refits nothing. So do real groups, for intervals."""
        always = self.kind.has_pool or self.kind.name == "field" or "none" not in self.calibration
        return always or any(HELD_OUT in entry.needs for entry in self.estimator_entries.values())

    def holds_out(self, model: str) -> bool:
        """Tuning gives the other built-in models their out-of-fold posteriors, so no estimator should refit them."""
        return self.needs_held_out() or (model != "klr" and model in MODELS.names())

    def model(self, name: str) -> dict[str, str]:
        """How a job finds a model, and a digest of its code. A built-in one can be asked for by its file alone."""
        entry = self.model_entries.get(name) or MODELS.entry(name)
        return {"name": entry.given, "code": entry_digest(entry)}

    def method(self, file_name: str) -> dict[str, Any] | None:
        """As a job takes it; None for the baseline."""
        if file_name == "baseline":
            return None
        for method in (method for method in self.methods if method.file_name == file_name):
            return method.for_job()
        raise InputError(f"The study has no method {file_name!r}. Add it to its `estimators`.")

    def estimator_code(self, file_name: str | None = None) -> dict[str, str]:
        return _digests(self.estimator_entries[own.name] for own in self.methods if file_name in (None, own.file_name))

    def shift_code(self) -> dict[str, str]:
        return _digests(filter(None, (shift.plugin for shift in self.shift_list)))

    def metric_code(self) -> dict[str, str]:
        return _digests(self.own_metrics.values())

    def plugins(self) -> list[list[str]]:
        """For each of the user's own entries its name, its file, and then its data files."""
        named = (self.model_entries, self.estimator_entries, self.own_metrics)
        entries = [
            *(own for part in named for own in part.values()),
            *filter(None, (s.plugin for s in self.shift_list)),
        ]
        own = [(plugin, entry.data_files) for entry in entries if (plugin := Plugin.of(entry))]
        return [[plugin.name, *(os.path.relpath(file) for file in (plugin.file, *data))] for plugin, data in own]

    def titles(self) -> dict[str, dict[str, str]]:
        methods = {name: entry.title for name, entry in self.estimator_entries.items() if name not in self.unlisted}
        for title in (title for title, count in Counter(["Baseline", *methods.values()]).items() if count > 1):
            raise InputError(
                f"Two methods have the title {title!r}. Give one another, as in {{use: em, title: My EM}}."
            )
        models = {name: entry.title for name, entry in self.model_entries.items()}
        return {"model": models, "method": {"baseline": "Baseline"} | methods}

    def results(self, last: str = "score") -> list[str]:
        """The file that each job ends in."""
        if self.kind.has_pool:
            methods = ["baseline", *(method.file_name for method in self.methods)]
            pairs = [f"{name}/{model}" for name in self.datasets for model in self.models_of(name)]
            jobs = [f"estimate/{pair}/{method}" for pair, method in product(pairs, methods)]
        else:
            splits = product(self.datasets, range(self.repeats), self.splits)
            jobs = [f"{last}/{name}/{repeat}-{split}" for name, repeat, split in splits] + [
                f"run/{r}" for r in self.runs
            ]
        return [f"results/{self.folder}/{job}.json" for job in jobs]

    def outputs(self) -> list[str]:
        return [f"results/{self.folder}/{name}" for name in [*self.kind.outputs, "provenance.json"]]

    def goals(self) -> list[str]:
        """Its outputs, and the proof that none of a user's methods or metrics failed."""
        given = [*(item if isinstance(item, str) else item["use"] for item in self.estimators), *self.metrics]
        return self.outputs() + [f"results/{self.folder}/.checked"] * any(":" in name for name in given)
