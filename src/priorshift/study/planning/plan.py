"""What the config asks for: the questions that the rules put to it."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from priorshift._utils.errors import InputError, suggestion
from priorshift.adaptation.estimators import DEFAULT_METHOD, HELD_OUT
from priorshift.study.data.local import known_classes, local_file
from priorshift.study.data.sizes import ENOUGH, settle, too_small
from priorshift.study.data.splits import SPLITS
from priorshift.study.digests import code_digest
from priorshift.study.planning.config import load_config, shipped
from priorshift.study.planning.names import Names
from priorshift.study.planning.studies import Kind, Study

STAGES = ("fetch", "split", "fit", "weigh", "score")
RESERVED = ("data", "reference")  # folders of results/
_OVERRIDES = ("datasets", "repeats", "sweeps", "models", "estimators")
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
        for name, entry in config["data"].items():
            if not {"openml", "url", "file", "bundled", "generated"} & set(entry) and not config["local_data"]:
                raise InputError(f"data.{name} has no source. Give it a `file`, a `url` or an `openml` id.")
            if "url" in entry and "sha256" not in entry:
                raise InputError(f"data.{name} has a `url` and no `sha256`. Add the file's, as `sha256sum` prints it.")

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

    def _study(self, name: str, folder: str) -> Study:
        if name not in (studies := self.config["studies"]):
            return self._section(name, folder)
        # Unless the study says, data sets with groups and without the poster's sizes are taken group by group.
        entries = [self.config["data"].get(d, {}) for d in self.config["datasets"] or studies[name].get("datasets", [])]
        grouped = entries and all("group" in entry and "sizes" not in entry for entry in entries)
        kind = studies[name].get("kind", "field" if grouped else "paper")
        settings = self._overridden(self._base("paper") | self._base(kind) | studies[name], f"studies.{name}")
        given = settings["estimators"]
        against_ccp = kind in ("paper", "survey")  # their tables measure every method against it
        settings["estimators"] = _led_by("ccp", given or []) if against_ccp else given or [DEFAULT_METHOD]
        settings["unlisted"] = ["em"] if given is None and kind == "paper" else []
        settings |= {"kind": self.kinds[kind], "sweeps": settings["sweeps"] if kind == "paper" else []}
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

    def check(self, arguments: Sequence[str]) -> dict[str, str]:
        """Stop now, not hours into a run, for a missing file or method, or a size that the data cannot give.

        The result has a warning for each data set that is too small to say anything.
        """
        studies, doubts = self.requested(arguments), {}
        for study in studies:
            study.titles()
        for name in self.datasets(arguments):
            entry, file = self.config["data"][name], self.data_file(name)
            kinds = [study.kind for study in studies if name in study.datasets]
            if self.kinds["field"] in kinds and "group" not in entry:
                raise InputError(f"data.{name} has no `group`. Name its column of groups, or give a number of rows.")
            if file and not Path(file).is_file():
                raise InputError(
                    f"The data set {name} needs the file {file}, which does not exist. Put it there, correct "
                    f"`local_data` or data.{name}.file, or name the other data sets with `datasets=`."
                )
            given = entry.get("sizes", {})
            doubtful = any("skewed" in kind.splits for kind in kinds) and entry.get("min_class_rows", 0) < ENOUGH
            if (given or doubtful) and (known := known_classes(name, entry, file)):
                settled = settle(given, known[0], self.config["protocol"]["class_fraction"], name)
                if doubtful and (doubt := too_small(name, given, settled, *known)):
                    doubts[name] = doubt
        return doubts

    def data_file(self, name: str) -> str | None:
        return local_file(name, self.config["data"][name], self.config["local_data"])

    def entry(self, name: str) -> dict[str, Any]:
        """The part of a data set's entry that decides its arrays."""
        others = ("title", "file", "bundled", "local_name", "sizes", "repeats_rows")
        return {key: value for key, value in self.config["data"][name].items() if key not in others}

    def split_settings(self, job: Any) -> dict[str, Any]:
        """``job`` is a rule's wildcards, here and below."""
        study, protocol = self.studies[job.study], self.config["protocol"]
        if job.split not in SPLITS:
            return {"protocol": {"seed": protocol["seed"]}, "source_rows": study.source_rows, "bags": study.bags}
        keys = ("source_profile", "imbalance_ratio", "auxiliary_mix") if job.split == "skewed" else ("targets",)
        protocol = {key: protocol[key] for key in ("seed", "concentration", "class_fraction", *keys)}
        sizes = self.config["data"][job.dataset].get("sizes", {})
        return {"sizes": sizes, "protocol": protocol, "source_rows": study.source_rows}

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
        enough = not (study.needs(HELD_OUT) or self.sweeps(job, "shift") or study.home != study.folder)
        return [_FIT_FOLDER + (".npz" if name == "klr" and enough else f"/{name}.npz") for name in study.model_entries]

    def titles(self, folder: str, *further: str) -> dict[str, dict[str, str]]:
        """Of a study's data sets and any further ones, and of its models and methods."""
        study = self.studies[folder]
        datasets = {name: self.config["data"][name].get("title", name) for name in (*study.datasets, *further)}
        return {"dataset": datasets} | study.titles()

    def repetitive(self, folder: str) -> list[str]:
        """The data sets whose repeated rows flatter flexible models."""
        return [name for name in self.studies[folder].datasets if self.config["data"][name].get("repeats_rows")]

    def settings(self, folder: str) -> dict[str, Any]:
        """The config behind a folder of results, without paths."""
        study, entries = self.studies[folder], self.config["data"]
        keys = ("datasets", "repeats", "sweeps", "sweep_repeats", "strengths", "source_rows")
        settings = {key: getattr(study, key) for key in keys}
        settings |= {"models": list(study.model_entries), "estimators": list(study.estimator_entries)}
        data = {name: self.entry(name) | {"sizes": entries[name].get("sizes", {})} for name in study.datasets}
        shared = {"data": data, "protocol": self.config["protocol"], "model": self.config["model"]}
        return {"study": folder} | (self.config[study.kind.name] if study.runs else settings) | shared

    def code(self, script: str) -> str:
        return code_digest(self.root / "scripts" / f"{script}.py")

    def study_code(self, folder: str) -> dict[str, str]:
        """The digests of a study's stages, models and estimators."""
        study = self.studies[folder]
        stages = ("fetch", f"{study.kind.name}_run") if study.runs else (*STAGES, "shift", "fit_model")
        code = {stage: self.code(stage) for stage in stages}
        code |= {f"model {name}": study.model(name)["code"] for name in study.model_entries}
        estimators = zip(study.estimator_entries, study.estimator_code().values(), strict=True)
        return code | {f"estimator {name}": digest for name, digest in estimators}


def _led_by(first: str, names: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([first, *names]))
