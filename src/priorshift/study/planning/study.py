"""One study: data sets × splits × models × methods, and what each of its jobs is told."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from priorshift._utils.errors import InputError
from priorshift._utils.registry import Entry, outside
from priorshift.adaptation.estimators import HELD_OUT
from priorshift.study.choices import Choice
from priorshift.study.data.local import is_stored
from priorshift.study.designs import Design
from priorshift.study.designs._shifts import laws_of
from priorshift.study.methods import MODEL
from priorshift.study.metrics import METRICS
from priorshift.study.planning.choosing import chosen
from priorshift.study.samples import Record, Setup

BUILT_IN = "built_in"  # the job that runs all of a study's built-in methods
_LISTS = ("shifts", "sweeps", "fractions", "strengths", "weaker_shifts", "known")  # any other setting's list is a sweep


class Kind(NamedTuple):
    """An entry of ``workflow/kinds.yaml``, which explains the fields."""

    name: str
    pages: Mapping[str, Sequence[str]]
    figures: Mapping[str, Sequence[str]]
    design: str = ""
    settings: Mapping[str, Any] = {}
    always_run: Mapping[str, Sequence[str]] = {}
    rivals: Sequence[str] = ()
    if_at_hand: Sequence[str] = ()
    csv_only: Sequence[str] = ()
    parameters: Mapping[str, Mapping[str, Any]] = {}
    oracles: Sequence[str] = ()
    hidden: Sequence[str] = ()
    with_intervals: bool = False
    held_out: bool = False
    all_classes: bool = False
    cases: Mapping[str, str | None] = {}


class Job(NamedTuple):
    dataset: str
    repeat: int
    split: str


def file_name(name: str) -> str:
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower())[:40]
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


@dataclass
class Study:
    """Its files go to ``results/<folder>``. ``settings`` are its own over those that it inherits, protocol included."""

    folder: str
    kind: Kind
    settings: Mapping[str, Any]
    config: Mapping[str, Any]

    def __post_init__(self) -> None:
        self.datasets: list[str] = self.settings["datasets"]
        self.design = Design.named(self.kind.design) if self.kind.design else Design(lambda *_: iter([]), {})
        self.metrics: list[str] = self.settings.get("metrics", [])
        self.own_metrics = [outside("metric", given) for given in self.metrics if ":" in given]
        self.shifts = list(laws_of(self.settings.get("shifts")))
        self.own_shifts: list[Entry] = [outside("shift", shift.law) for shift in self.shifts if ":" in shift.law]
        self.scenarios = {
            name: scenario for name, scenario in self.design.SCENARIOS.items() if name in self.settings["scenarios"]
        }
        self.csv_only = () if self.settings.get("estimators") else self.kind.csv_only  # in runs.csv alone
        self.needs = {METRICS[name].needs: name for name in self.metrics if name in METRICS}
        self.with_intervals = self.kind.with_intervals or "unlabelled" in self.needs

    def is_stored(self, dataset: str) -> bool:
        return is_stored(self.config["data"][dataset])

    def _items(self, key: str, first: Sequence[str] = (), last: Sequence[str] = ()) -> list[Any]:
        items = [*first, *self.kind.always_run.get(key, []), *(self.settings.get(key) or []), *last]
        return [item for i, item in enumerate(items) if item not in items[:i]]

    @cached_property
    def models(self) -> dict[str, Choice]:
        items = [] if all(map(self.is_stored, self.datasets)) else self._items("models")
        return chosen("model", items, {"klr": self.config["model"], **self.kind.parameters})

    @cached_property
    def methods(self) -> dict[str, Choice]:
        rivals = self.kind.rivals if any(self.settings.get("known", [])) else []
        return chosen("method", self._items("estimators", ["baseline"], [*rivals, *self.csv_only]), {})

    @property
    def choices(self) -> list[Choice]:
        return [*self.models.values(), *self.methods.values()]

    @cached_property
    def method_jobs(self) -> dict[str, list[Choice]]:
        """The built-in methods share a job. One that is a user's, or trains models, has its own, and reruns alone."""
        jobs: dict[str, list[Choice]] = {}
        for name, method in self.methods.items():
            is_apart = ":" in method.use or MODEL in method.entry.needs
            jobs.setdefault(file_name(name) if is_apart else BUILT_IN, []).append(method)
        return jobs

    def retrained(self, dataset: str, methods: str) -> list[Choice]:
        """The models that this job of methods trains again."""
        retrains = any(MODEL in method.entry.needs for method in self.method_jobs[methods])
        return list(self.models_of(dataset).values()) if retrains else []

    def models_of(self, dataset: str) -> dict[str, Choice]:
        """By the names of their files."""
        return {file_name(name): model for name, model in self.models.items() if not self.is_stored(dataset)}

    @cached_property
    def needs_held_out(self) -> bool:
        always = self.kind.held_out or self.with_intervals or self.settings["calibration"] != ["none"]
        return always or any(HELD_OUT in method.entry.needs for method in self.methods.values())

    def holds_out(self, model: Choice) -> bool:
        """The built-in models but KLR always do, so that no new method refits them."""
        return self.needs_held_out or (model.use != "klr" and ":" not in model.use)

    @cached_property
    def used(self) -> Record:
        """The settings of the design that have an effect."""
        unused = set(self.design.unused_settings(self.settings))
        if not self.models:
            unused.add("source_rows")
        return {
            key: self.settings.get(key)
            for _, keys in self.scenarios.values()
            for key in ("seed", *keys)
            if key not in unused
        }

    def jobs(self) -> list[Job]:
        unused = self.design.unused_splits(self.settings)
        splits = dict.fromkeys(name for names, _ in self.scenarios.values() for name in names if name not in unused)
        return [Job(*job) for job in product(self.datasets, range(self.settings.get("repeats", 0)), splits)]

    def settings_of(self, dataset: str) -> Record:
        """With the data set's own sizes. A stored model takes all of its rows."""
        return {
            **self.settings,
            **self.config["data"][dataset].get("sizes", {}),
            **({"source_rows": None} if self.is_stored(dataset) else {}),
        }

    def swept(self, dataset: str) -> dict[str, list[Any]]:
        return {
            key: value
            for key, value in self.settings_of(dataset).items()
            if isinstance(value, list) and key in self.used.keys() - _LISTS
        }

    def setups(self, job: Job) -> Iterator[Setup]:
        """For each of the split's scenarios, and each combination of the swept values that the scenario reads."""
        keys_of = {
            name: ("seed", *keys) for name, (splits, keys) in self.design.SCENARIOS.items() if job.split in splits
        }
        settings = {
            key: value[0] if isinstance(value, list) and key not in _LISTS else value
            for key, value in self.settings_of(job.dataset).items()
            if any(key in keys for keys in keys_of.values())
        }
        for scenario in filter(keys_of.get, self.scenarios):
            lists = {key: values for key, values in self.swept(job.dataset).items() if key in keys_of[scenario]}
            for values in product(*lists.values()):
                swept = dict(zip(lists, values, strict=True))
                yield Setup(*job, scenario, settings | swept, swept)

    def split_settings(self, job: Job) -> list[str]:
        """All that the job's sources and pools depend on."""
        return sorted({repr(self.design.split_settings(setup.settings)) for setup in self.setups(job)})

    @property
    def listed(self) -> dict[str, Choice]:
        """The methods that summaries show."""
        return {name: method for name, method in self.methods.items() if name not in self.csv_only and self.kind.design}

    def scoring(self, methods: str) -> Record:
        """Seconds differ from run to run, so runs.csv has them only on request."""
        names = [method.name for method in self.method_jobs[methods]]
        return {
            "metrics": list(dict.fromkeys([name for name in METRICS if name != "seconds"] + self.metrics)),
            "oracles": list(self.kind.oracles) if methods == BUILT_IN else [],
            "per_class": [name for name in names if self.kind.all_classes or name in list(self.methods)[1:2]],
            "truncation": self.config["model"]["truncation"],
        }

    @cached_property
    def against(self) -> dict[str, str]:
        """The model or the method, or both, that the config's ``against`` names by any of their names."""
        found = {}
        given = self.settings.get("against") or []
        for name in [given] if isinstance(given, str) else given:
            meant = [choice for choice in self.choices if name in (choice.name, choice.title)]
            meant = meant or [choice for choice in self.choices if name in (choice.use, choice.family)]
            if len(meant) != 1 or meant[0].what in found:
                choices = "; ".join(choice.name for choice in self.choices)
                raise InputError(f"`against` has {name!r}. Give one model, one method or one of each, of: {choices}")
            found[meant[0].what] = meant[0].name
        return found
