"""One study: data sets × splits × models × estimators."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from priorshift._utils.errors import InputError
from priorshift._utils.registry import Entry, Registry
from priorshift.adaptation.estimators import ESTIMATORS, HELD_OUT
from priorshift.study.digests import entry_digest
from priorshift.study.models import MODELS

_TAKEN = ("baseline", "gain", "true", "class_weight")  # rows that the study adds by itself


@dataclass(frozen=True)
class Kind:
    """An entry of ``workflow/kinds.yaml``."""

    name: str
    outputs: Sequence[str]
    splits: Sequence[str] = ()
    columns: Sequence[str] = ()
    ceiling: bool = False
    runs: Mapping[str, str] = field(default_factory=dict)


def _entries(registry: Registry, given: Sequence[str]) -> dict[str, Entry]:
    entries = [registry.entry(item) for item in given]
    counts = Counter(entry.name for entry in entries)
    for entry in entries:
        if not entry.built_in and (counts[entry.name] > 1 or entry.name in (*_TAKEN, *registry.names())):
            raise InputError(f"{entry.described} would be called {entry.name!r}, which is taken. Rename the function.")
    return {entry.name: entry for entry in entries}


@dataclass(frozen=True)
class Study:
    """Its files go to ``results/<folder>``. It takes its splits and KLR's search from ``results/<home>``.

    ``models`` and ``estimators`` are as the config names them. ``unlisted`` estimators appear only in ``runs.csv``.
    ``runs`` names the jobs of a kind that has no splits.
    """

    folder: str
    home: str
    kind: Kind
    datasets: Sequence[str] = ()
    repeats: int = 1
    sweeps: Sequence[str] = ()
    sweep_repeats: int | None = None
    strengths: Sequence[float] = ()
    models: Sequence[str] = ()
    estimators: Sequence[str] = ()
    unlisted: Sequence[str] = ()
    source_rows: int | None = None
    bags: int = 1000
    runs: Sequence[str] = ()

    @cached_property
    def model_entries(self) -> dict[str, Entry]:
        return _entries(MODELS, self.models)

    @cached_property
    def estimator_entries(self) -> dict[str, Entry]:
        return _entries(ESTIMATORS, [*self.estimators, *self.unlisted])

    def needs(self, what: str) -> bool:
        """Real groups get intervals and warnings, which need everything."""
        return self.kind.name == "field" or any(what in entry.needs for entry in self.estimator_entries.values())

    def holds_out(self, model: str) -> bool:
        """Tuning gives the other built-in models their out-of-fold posteriors, so no estimator should refit them."""
        return self.needs(HELD_OUT) or (model != "klr" and model in MODELS.names())

    def model(self, name: str) -> dict[str, str]:
        """How a job finds a model, and a digest of its code. A built-in one can be asked for by its file alone."""
        given = dict(zip(self.model_entries, self.models, strict=True)).get(name, name)
        return {"name": given, "code": entry_digest(MODELS.entry(given))}

    def estimator_code(self) -> dict[str, str]:
        given = [*self.estimators, *self.unlisted]
        return {item: entry_digest(entry) for item, entry in zip(given, self.estimator_entries.values(), strict=True)}

    def plugins(self) -> list[list[str]]:
        """The file of each of the user's own entries, and then its data files."""
        own = [e for e in (*self.model_entries.values(), *self.estimator_entries.values()) if e.file and not e.built_in]
        return [[os.path.relpath(file) for file in (entry.file, *entry.data_files) if file] for entry in own]

    def titles(self) -> dict[str, dict[str, str]]:
        methods = {name: entry.title for name, entry in self.estimator_entries.items() if name not in self.unlisted}
        models = {name: entry.title for name, entry in self.model_entries.items()}
        return {"model": models, "method": {"baseline": "Baseline"} | methods}

    def results(self) -> list[str]:
        """The file that each job ends in."""
        splits = product(self.datasets, range(self.repeats), self.kind.splits)
        jobs = [f"score/{name}/{repeat}-{split}" for name, repeat, split in splits] + [f"run/{r}" for r in self.runs]
        return [f"results/{self.folder}/{job}.json" for job in jobs]

    def outputs(self) -> list[str]:
        return [f"results/{self.folder}/{name}" for name in [*self.kind.outputs, "provenance.json"]]
