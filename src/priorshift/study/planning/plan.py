"""What the config asks for: the questions that the rules put to it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from priorshift._utils.errors import InputError, suggestion
from priorshift.adaptation.estimators import DEFAULT_METHOD
from priorshift.study.data.local import STORED, is_stored, local_files
from priorshift.study.data.splits import SPLITS
from priorshift.study.digests import code_digest
from priorshift.study.planning.config import load_config, shipped
from priorshift.study.planning.names import Names
from priorshift.study.planning.studies import Kind, Study

RESERVED = ("data", "reference")  # folders of results/
_OVERRIDES = ("datasets", "repeats", "sweeps", "scenarios", "models", "estimators")
_OF_POOLS = ("labelled", "bags", "bag_size", "shifts", "metrics", "against")
_OF_ONE_KIND = {"scenarios": "paper", "known": "field", "draws": "field"}
_FLAGS = ("tuned", "repeats_rows")
_SPLIT_FOLDER = "results/{study}/split/{dataset}/{repeat}-{split}"
_FIT_FOLDER = "results/{study}/fit/{dataset}/{repeat}-{split}"


class Plan:
    """``root`` is the folder of the Snakefile. ``studies`` are keyed by their folder under ``results/``.

    ``targets`` has each name's folder. Under another ``study`` than ``paper``, ours lie inside that study's.
    """

    def __init__(self, root: Path, overrides: Mapping[str, Any]) -> None:
        self.root, self.names = root, Names(shipped(root, "config.yaml"), overrides)
        self.kinds = {name: Kind(name, **entry) for name, entry in shipped(root, "workflow/kinds.yaml").items()}
        config = self.config = load_config(root, overrides, self.names)
        if (main := config["study"]) not in (ours := self.names.our_studies):
            config["studies"].setdefault(main, {})
        for name in set(config["studies"]) & set(RESERVED):
            raise InputError(f"A study cannot be named {name!r}, since results/{name} is taken. Choose another name.")
        nested = [name for name in ours if main not in ("paper", name)]
        folders = {name: f"{main}/{name}" if name in nested else name for name in (*config["studies"], *ours)}
        # A study that has a rule's name, which is also its script's, is built as the default target alone.
        rules = {"all", *(script.stem for script in (root / "scripts").glob("*.py"))}
        self.targets = {name: folder for name, folder in folders.items() if name not in rules}
        self.studies = {own: self._study(name, own) for name, folder in folders.items() for own in (name, folder)}

    def _overridden(self, settings: dict[str, Any], path: str) -> dict[str, Any]:
        settings = settings | {k: self.config[k] for k in _OVERRIDES if k in settings and self.config[k] is not None}
        for name in (name for name in settings.get("datasets", []) if name not in self.config["data"]):
            key = "datasets" if self.config["datasets"] else f"{path}.datasets"
            remedy = suggestion(name, self.config["data"])
            raise InputError(f"{key} names the unknown data set {name!r}. {remedy} Or add it under `data`.")
        return settings

    def _base(self, kind: str) -> dict[str, Any]:
        """What studies of a kind take where they say nothing. A user's study of that name may be of another kind."""
        entry = self.config["studies"][kind]
        return self.names.defaults["studies"][kind] | (entry if entry.get("kind", "paper") == kind else {})

    def _kind(self, name: str) -> Kind:
        """Unless the study says, its data sets do: stored outputs, or groups without the poster's sizes."""
        given = self.config["studies"][name]
        entries = [self.config["data"].get(d, {}) for d in self.config["datasets"] or given.get("datasets", [])]
        grouped = entries and all("group" in entry and "sizes" not in entry for entry in entries)
        pooled = "shifts" in given or (any(map(is_stored, entries)) and name not in self.names.our_studies)
        return self.kinds[given.get("kind", "leaderboard" if pooled else "field" if grouped else "paper")]

    def _study(self, name: str, folder: str) -> Study:
        if name not in (studies := self.config["studies"]):
            return self._section(name, folder)
        kind, path = self._kind(name), f"studies.{name}"
        typed = self.names.given["studies"].get(name, {})
        for key in (key for key in _OF_POOLS if key in typed and not kind.has_pool):
            raise InputError(f"{path}.{key} is for a leaderboard. Add `kind: leaderboard`, or remove the key.")
        for key, own in ((key, own) for key, own in _OF_ONE_KIND.items() if key in typed and kind.name != own):
            raise InputError(f"{path}.{key} is for the kind `{own}`, and this is a {kind.name}. Remove the key.")
        settings = self._overridden(self._base("paper") | self._base(kind.name) | studies[name], path)
        given = settings["estimators"]
        against_ccp = kind.name in ("paper", "survey")  # their tables measure every method against it
        settings["estimators"] = _led_by("ccp", given or []) if against_ccp else given or [DEFAULT_METHOD]
        if kind.name == "paper":
            settings["unlisted"] = ["em"] if given is None else []
        else:
            del settings["sweeps"], settings["scenarios"]
        settings |= {"kind": kind, "stored": [d for d in settings["datasets"] if is_stored(self.config["data"][d])]}
        return Study(folder, folder, strengths=self.config["protocol"]["strengths"], **settings)

    def _section(self, name: str, folder: str) -> Study:
        settings = self.config[name] = self._overridden(self.config[name], name)
        study = partial(Study, folder, self.config["study"] if name == "comparison" else folder, self.kinds[name])
        if name == "comparison":  # every difference is from the paper's method
            settings["models"] = _led_by("klr", settings["models"])
            settings["estimators"] = _led_by("ccp", settings["estimators"])
            return study(sweeps=["shift"], **settings)
        if name == "diagnostics":
            datasets, repeats = settings["datasets"], settings["repeats"]
            return study(datasets, repeats, runs=[f"{d}/{repeat}" for d in datasets for repeat in range(repeats)])
        if name == "benchmark":
            return study(sorted({self.kinds[name].runs[case] for case in settings["cases"]}), runs=settings["cases"])
        return study(runs=list(self.kinds[name].runs))

    def requested(self, arguments: Sequence[str]) -> list[Study]:
        """The studies behind the targets on this command line."""
        named = [folder for name, folder in self.targets.items() if name in arguments]
        paths = [word.rpartition("results/")[2] for word in arguments if "results/" in word]
        folders = sorted(self.studies, key=len, reverse=True)
        named += [next((folder for folder in folders if path.startswith(f"{folder}/")), "") for path in paths]
        return [self.studies[folder] for folder in list(filter(None, named)) or [self.config["study"]]]

    def datasets(self, arguments: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(name for study in self.requested(arguments) for name in study.datasets))

    def inheritances(self, arguments: Sequence[str]) -> list[str]:
        used = [("studies", study.folder.rpartition("/")[2]) for study in self.requested(arguments)]
        used += [("data", name) for name in self.datasets(arguments)]
        return [note for entry in dict.fromkeys(used) if (note := self.names.inheritance(*entry))]

    def data_files(self, name: str) -> dict[str, str]:
        return local_files(name, self.config["data"][name], self.config["local_data"])

    def entry(self, name: str) -> dict[str, Any]:
        """The part of a data set's entry that decides its arrays. Of a local file only the content does."""
        others, entry = ("title", "file", "bundled", "local_name", "sizes", *_FLAGS), self.config["data"][name]
        kept = {key: value for key, value in entry.items() if key not in others}
        return kept | {key: "local" for key in STORED if isinstance(entry.get(key), str)}

    def split_settings(self, job: Any) -> dict[str, Any]:
        """``job`` is a rule's wildcards, here and below."""
        study, protocol = self.studies[job.study], self.config["protocol"]
        most = None if job.dataset in study.stored else study.source_rows
        if job.split not in SPLITS:
            pool = {"labelled": study.labelled, "for_shares": study.kind.name == "quantification"}
            return {"protocol": {"seed": protocol["seed"]}, "source_rows": most} | pool
        keys = ("source_profile", "imbalance_ratio", "auxiliary_mix") if job.split == "skewed" else ("targets",)
        protocol = {key: protocol[key] for key in ("seed", "concentration", "class_fraction", *keys)}
        sizes = self.config["data"][job.dataset].get("sizes", {})
        return {"sizes": sizes, "protocol": protocol, "source_rows": most, "clip": study.kind.name == "paper"}

    def draw_settings(self, job: Any) -> dict[str, Any]:
        study = self.studies[job.study]
        settings = {key: getattr(study, key) for key in ("shifts", "bags", "bag_size")}
        return settings | {"seed": self.config["protocol"]["seed"]}

    def sweeps(self, job: Any, *wanted: str) -> dict[str, Sequence[float]]:
        """The values of each sweep that the job runs, or of the ``wanted`` ones among them."""
        study = self.studies[job.study]
        late = study.sweep_repeats is not None and int(job.repeat) >= study.sweep_repeats
        if late or (study.kind.name == "comparison" and job.split == "skewed"):
            return {}
        names = [name for name in study.sweeps if not wanted or name in wanted]
        return {name: study.strengths if name == "shift" else self.config["protocol"]["fractions"] for name in names}

    def at_home(self, pattern: str, job: Any) -> str:
        """A file that the job's study may share with another."""
        return pattern.format_map(dict(job.items()) | {"study": self.studies[job.study].home})

    def split_file(self, job: Any) -> str:
        return f"{_SPLIT_FOLDER}/shifts.npz" if self.sweeps(job, "shift") else self.at_home(f"{_SPLIT_FOLDER}.npz", job)

    def fit_files(self, job: Any) -> list[str]:
        """For each model. The paper's fit serves as it is, unless more rows or out-of-fold posteriors are needed."""
        study = self.studies[job.study]
        enough = not (study.needs_held_out() or self.sweeps(job, "shift") or study.home != study.folder)
        return [_FIT_FOLDER + (".npz" if name == "klr" and enough else f"/{name}.npz") for name in study.model_entries]

    def titles(self, folder: str, *further: str) -> dict[str, dict[str, str]]:
        """Of a study's data sets and any further ones, and of its models and methods."""
        study = self.studies[folder]
        datasets = {name: self.config["data"][name].get("title", name) for name in (*study.datasets, *further)}
        return {"dataset": datasets} | study.titles()

    def flagged(self, folder: str) -> dict[str, list[str]]:
        """The data sets that the defaults were tuned on, and those whose repeated rows flatter flexible models."""
        names = self.studies[folder].datasets
        return {flag: [name for name in names if self.config["data"][name].get(flag)] for flag in _FLAGS}

    def settings(self, folder: str) -> dict[str, Any]:
        """The config behind a folder of results, without paths."""
        study, entries = self.studies[folder], self.config["data"]
        keys = (
            ("labelled", "bags", "bag_size")
            if study.kind.has_pool
            else ("scenarios", "sweeps", "sweep_repeats", "strengths")
        )
        settings = {key: getattr(study, key) for key in ("datasets", "repeats", "source_rows", "calibration", *keys)}
        settings |= {"models": list(study.model_entries), "estimators": list(study.estimator_entries)}
        settings |= {"parameters": {method.name: method.arguments for method in study.methods if method.arguments}}
        settings |= {"shifts": [shift.name for shift in study.shift_list]} if study.shifts else {}
        settings |= {"known": study.known, "draws": study.draws} if study.known else {}
        data = {name: self.entry(name) | {"sizes": entries[name].get("sizes", {})} for name in study.datasets}
        shared = {"data": data, "protocol": self.config["protocol"], "model": self.config["model"]}
        return {"study": folder} | (self.config[study.kind.name] if study.runs else settings) | shared

    def code(self, script: str) -> str:
        return code_digest(self.root / "scripts" / f"{script}.py")

    def study_code(self, folder: str) -> dict[str, str]:
        """The digests of a study's stages, models and estimators."""
        study = self.studies[folder]
        later = ("draw", "estimate") if study.kind.has_pool else ("shift", "weigh", "score")
        stages = (f"{study.kind.name}_run",) if study.runs else ("split", "fit", "fit_model", *later)
        code = {stage: self.code(stage) for stage in ("fetch", *stages, *["known_labels"] * bool(study.known))}
        code |= {f"model {name}": study.model(name)["code"] for name in study.model_entries}
        own = {"estimator": study.estimator_code(), "shift": study.shift_code(), "metric": study.metric_code()}
        return code | {
            f"{what} {given.rpartition(':')[2]}": digest for what in own for given, digest in own[what].items()
        }


def _led_by(first: str, items: Sequence[Any]) -> list[Any]:
    return [first, *(item for item in items if item != first)]
