"""What the config asks for: its studies, each checked when the workflow first asks for it."""

from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

from priorshift._utils.errors import InputError, suggestion
from priorshift.study import designs
from priorshift.study.data.local import STORED, is_stored, local_files
from priorshift.study.planning import checks
from priorshift.study.planning.config import merged, shipped, validated
from priorshift.study.planning.study import Kind, Study
from priorshift.study.samples import Record

SECTIONS = ("benchmark", "comparison", "diagnostics", "theory")  # studies that have their own part of the config
_OVERRIDES = ("datasets", "repeats", "sweeps", "scenarios", "models", "estimators")
# An entry of the user's that has one of these keys replaces ours of its name. Any other merges with ours.
_SOURCES = {"data": ("file", "url", "openml", "generated", "probabilities", "logits"), "studies": ("datasets",)}


@cache
def _defaults(root: Path) -> Record:
    return validated(root, shipped(root, "config.yaml"))


def _with_sections(config: Record) -> Record:
    sections = {name: config[name] | {"kind": name} for name in SECTIONS}
    return config | {"studies": sections | config["studies"]}


def _flat(entry: Mapping[str, Any]) -> Record:
    """With the keys of its ``protocol`` among the others. A study's own ``strengths`` are not the protocol's."""
    flat = {key.replace("strengths", "weaker_shifts"): value for key, value in entry.items()}
    protocol = flat.pop("protocol", {})
    return flat | protocol


class Plan:
    """``root`` is the folder of the Snakefile. ``studies`` has those that were asked for, by their folder in results/.

    ``folders`` has each study's by its name. Under another ``study`` than ``paper``, ours lie inside that study's.
    """

    def __init__(self, root: Path, overrides: Mapping[str, Any]) -> None:
        defaults = deepcopy(_defaults(root))
        given = merged({"study": "paper", "data": {}, "studies": {}, "protocol": {}}, validated(root, overrides))
        if (main := given["study"]) in defaults["data"] | given["data"]:  # a study of that data set alone
            given["studies"][main] = {"datasets": [main]} | given["studies"].get(main, {})
        config = merged(defaults, given)
        for section, keys in _SOURCES.items():
            config[section] |= {name: entry for name, entry in given[section].items() if entry.keys() & keys}
        self.root = root
        self.given = given
        self.defaults = _with_sections(defaults)
        self.config = _with_sections(config)
        studies = self.config["studies"]
        studies.setdefault(main, {})
        for name in studies.keys() & {"data", "reference"}:
            raise InputError(f"A study cannot be named {name!r}, since results/{name} is taken. Choose another name.")
        ours = [name for name in self.defaults["studies"] if studies[name] != given["studies"].get(name)]
        self.folders = {
            name: f"{main}/{name}" if name in ours and main not in ("paper", name) else name for name in studies
        }
        kinds = shipped(root, "workflow/kinds.yaml")
        others = {name: kinds["leaderboard"] | {"design": name} for name in designs.names()}
        self.kinds = {name: Kind(name, **entry) for name, entry in (others | kinds).items()}
        self.overrides = {key: config[key] for key in _OVERRIDES if config[key] is not None}
        self.studies: dict[str, Study] = {}
        self.notes: list[str] = []

    def _inherited(self, kind: str) -> Record:
        """What studies of a kind take where they say nothing. A user's study of that name may be of another kind."""
        ours, entry = (config["studies"].get(kind, {}) for config in (self.defaults, self.config))
        return _flat(ours | (entry if entry.get("kind", "paper") == kind else {}))

    def _kind(self, name: str, entry: Record) -> Kind:
        """Unless the study says, its shifts do, or its data: groups without the poster's sizes, or stored outputs."""
        data = [self.config["data"].get(dataset, {}) for dataset in entry.get("datasets", [])]
        grouped = data and all("group" in dataset and "sizes" not in dataset for dataset in data)
        stored = any(map(is_stored, data)) and name != "paper"
        usual = "field" if grouped else "leaderboard" if stored else "paper"
        if entry.get("shifts") and name != "paper":
            usual = "leaderboard"
        choices = [other.name for other in self.kinds.values() if other.design or other.name == name]
        if (kind := entry.get("kind", usual)) not in choices:
            raise InputError(f"studies.{name}.kind is {kind!r}. {suggestion(kind, choices)}")
        return self.kinds[kind]

    def _with_cases(self, folder: str, kind: Kind, entry: Record) -> Study:
        """Theory and the benchmark have no design."""
        cases = entry.get("cases", list(kind.cases))
        datasets = sorted(set(filter(None, map(kind.cases.get, cases))))
        settings = entry | {"cases": cases, "datasets": datasets, "seed": self.config["protocol"]["seed"]}
        self.notes += [f"`{key}` does not apply to {kind.name}." for key in self.overrides]
        return Study(folder, kind, settings, self.config)

    def _is_at_hand(self, name: str) -> bool:
        return any(Path(file).is_file() for file in self.data_files(name).values())

    def _with_design(self, folder: str, kind: Kind, entry: Record, ours: Record) -> Study:
        """``ours`` has the values that config.yaml ships for it, which are no choice of the user's."""
        design = designs.Design.named(kind.design)
        given = entry | self.overrides
        settings = {
            **self.config["protocol"],
            **self._inherited("paper"),
            "scenarios": list(design.SCENARIOS),
            **design.DEFAULTS,
            **self._inherited(kind.name),
            **given,
            **kind.settings,
        }
        if "datasets" not in self.overrides and settings["datasets"] == ours.get("datasets"):
            settings["datasets"] = [*settings["datasets"], *filter(self._is_at_hand, kind.if_at_hand)]
        study = Study(folder, kind, settings, self.config)
        checks.check_study(study, [key for key, value in given.items() if value not in (None, [], ours.get(key))])
        for choice in study.choices:
            validated(self.root, {choice.use: choice.arguments, "source_prior": choice.source_prior}, "parameters")
        self.notes += checks.unused_defaults(study, self.given, self.defaults)
        return study

    def _note_inheritance(self, section: str, name: str) -> None:
        """Say what an entry that the user named takes from ours of the same name."""
        given = self.given[section].get(name, {})
        taken = [f"{key}: {value!s:.50}" for key, value in self.config[section][name].items() if key not in given]
        if taken and (given or name == self.given["study"] != "paper"):
            note = f"{section}.{name} inherits from the built-in entry of that name ({'; '.join(taken)})."
            self.notes.append(f"{note} To keep it apart, give it `{_SOURCES[section][0]}` or another name.")

    def study(self, folder: str) -> Study:
        if folder not in self.studies:
            name = folder.rpartition("/")[2]
            ours = self.defaults["studies"]
            entry = _flat(self.config["studies"][name])
            kind = self._kind(name, entry | self.overrides)
            if kind.cases:
                study = self._with_cases(folder, kind, entry)
            else:
                study = self._with_design(folder, kind, entry, _flat(ours.get(kind.name, {}) | ours.get(name, {})))
            self._note_inheritance("studies", name)
            for dataset in study.datasets:
                checks.check_entry(dataset, self.config["data"][dataset], self.data_files(dataset))
                self._note_inheritance("data", dataset)
            self.studies[folder] = study
        return self.studies[folder]

    @property
    def is_changed(self) -> bool:
        """Whether the user has a hand in what is drawn. Our own settings are known to fit our data."""
        return any(value for key, value in self.given.items() if key not in ("study", "local_data"))

    def title(self, dataset: str) -> str:
        return self.config["data"].get(dataset, {}).get("title", dataset)

    def data_files(self, name: str) -> dict[str, str]:
        return local_files(name, self.config["data"][name], self.config["local_data"])

    def entry(self, name: str) -> Record:
        """The part of a data set's entry that decides its arrays. Of a local file only the content does."""
        others = ("title", "file", "bundled", "sizes", "tuned", "repeats_rows")
        entry = self.config["data"][name]
        return {
            key: "local" if key in STORED and isinstance(value, str) else value
            for key, value in entry.items()
            if key not in others
        }
