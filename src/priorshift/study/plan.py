"""What the config asks for: the questions that the rules put to it."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from priorshift.arrays import Array
from priorshift.errors import InputError, suggestion
from priorshift.study import sizes
from priorshift.study.config import load_config
from priorshift.study.digest import code_digest

BUNDLED = Path(__file__).parents[1] / "data"
SUFFIXES = (".csv.gz", ".csv", ".tsv.gz", ".tsv", ".arff.gz", ".arff", ".parquet", ".xlsx")
STAGES = ("fetch", "split", "fit", "weigh", "score")
RESERVED = (*STAGES, "aggregate", "table", "figures", "provenance", "all", "data", "reference")
EXTRAS = ("benchmark", "comparison", "diagnostics", "theory")


class Plan:
    """``root`` is the folder of the Snakefile."""

    def __init__(self, root: Path, overrides: Mapping[str, Any]) -> None:
        self.root, self.config = root, load_config(root, overrides)
        config = self.config
        if (name := config["study"]) not in config["studies"]:
            config["studies"][name] = {"datasets": [name]} if name in config["data"] else {}
        self.studies = {
            name: self._with_overrides(config["studies"]["paper"] | own, ("datasets", "repeats", "sweeps"))
            for name, own in config["studies"].items()
        }
        for name in set(self.studies) & {*RESERVED, *EXTRAS}:
            raise InputError(f"A study cannot be named {name!r}, which the workflow uses. Choose another name.")
        for name, study in self.studies.items():
            self.check_names("datasets" if config["datasets"] else f"studies.{name}.datasets", study["datasets"])
        for name in ("comparison", "diagnostics"):
            config[name] = self._with_overrides(config[name], ("datasets", "repeats"))
            self.check_names(f"{name}.datasets", config[name]["datasets"])
        for name, entry in config["data"].items():
            if not {"openml", "file", "bundled"} & set(entry) and not config["local_data"]:
                raise InputError(f"data.{name} has no source. Give it a `file` or an `openml` id.")

    def _with_overrides(self, settings: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
        return settings | {key: self.config[key] for key in keys if self.config[key] is not None}

    def check_names(self, key: str, datasets: Iterable[str]) -> None:
        for name in datasets:
            if name not in self.config["data"]:
                remedy = suggestion(name, self.config["data"])
                raise InputError(f"{key} names the unknown data set {name!r}. {remedy} Or add it under `data`.")

    def requested(self, arguments: Sequence[str]) -> list[str]:
        """The data sets that the targets on this command line need."""
        named = [
            name
            for name in (*self.studies, *EXTRAS)
            if any(word == name or f"results/{name}/" in word for word in arguments)
        ]
        return list(
            {data: None for name in named or [self.config["study"]] for data in self.of(name).get("datasets", [])}
        )

    def check(self, datasets: Iterable[str]) -> None:
        """Stop now, not hours into a run, for a missing file or a size that the data cannot give."""
        for name in datasets:
            for path in self.data_file(name):
                if not Path(path).is_file():
                    raise InputError(
                        f"The data set {name} needs the file {path}, which does not exist. Put it there, correct "
                        f"`local_data` or data.{name}.file, or name the other data sets with `datasets=`."
                    )
            given = self.config["data"][name].get("sizes", {})
            if given and (counts := self._class_counts(name)) is not None:
                sizes.settle(given, counts, self.config["protocol"]["class_fraction"], name)

    def _class_counts(self, name: str) -> Array | None:
        """As far as they can be known before anything is downloaded."""
        entry = self.config["data"][name]
        expect, kept = entry.get("expect", {}), entry.get("classes")
        if "class_counts" in expect and kept is None:
            return np.array(expect["class_counts"])
        if {"rows", "classes"} <= set(expect):
            n_classes = len(kept) if isinstance(kept, list) else min(kept or expect["classes"], expect["classes"])
            return np.full(n_classes, -(-expect["rows"] // expect["classes"]))
        for path in self.data_file(name):
            from priorshift.study.datasets import load

            return np.bincount(load(name, entry, path)["labels"])
        return None

    def data_file(self, name: str) -> list[str]:
        """The data set's local file, or nothing if it is to be downloaded."""
        entry, folder = self.config["data"][name], self.config["local_data"]
        if "file" in entry:
            return [str(Path(entry["file"]).expanduser())]
        stem = entry.get("local_name", name)
        paths = [Path(folder).expanduser() / f"{stem}{suffix}" for suffix in SUFFIXES] if folder else []
        paths += [BUNDLED / f"{stem}.csv.gz"] if entry.get("bundled") else []
        return [str(path) for path in [path for path in paths if path.is_file()] or paths][:1]

    def entry(self, name: str) -> dict[str, Any]:
        """The part of a data set's entry that decides its arrays."""
        keys = ("openml", "label", "ignore", "text", "classes", "expect")
        return {key: value for key, value in self.config["data"][name].items() if key in keys}

    def split_settings(self, dataset: str, split: str) -> dict[str, Any]:
        own = ("source_profile", "imbalance_ratio", "auxiliary_mix") if split == "skewed" else ("targets",)
        protocol = {key: self.config["protocol"][key] for key in ("seed", "concentration", "class_fraction", *own)}
        return {"sizes": self.config["data"][dataset].get("sizes", {}), "protocol": protocol}

    def sweeps(self, study: str, repeat: str) -> dict[str, list[float]]:
        own = self.studies[study]
        swept = own["sweep_repeats"] is None or int(repeat) < own["sweep_repeats"]
        return dict.fromkeys(own["sweeps"] if swept else [], self.config["protocol"]["fractions"])

    def of(self, target: str) -> dict[str, Any]:
        """The settings of a study, or of one of the other targets."""
        return self.studies.get(target) or self.config.get(target, {})

    def jobs(self, target: str, pattern: str) -> list[str]:
        """The pattern filled in for each data set, repeat and split that it mentions."""
        own = self.of(target)
        jobs = product(own["datasets"], range(own["repeats"]), ("skewed", "balanced"))
        return list({pattern.format(study=target, dataset=d, repeat=r, split=s): None for d, r, s in jobs})

    def titles(self, target: str) -> dict[str, str]:
        return {name: self.config["data"][name].get("title", name) for name in self.of(target)["datasets"]}

    def settings(self, study: str) -> dict[str, Any]:
        """The config behind a study, without paths."""
        own = self.of(study)
        data = {
            name: self.entry(name) | {"sizes": self.config["data"][name].get("sizes", {})}
            for name in own.get("datasets", [])
        }
        return {"study": study, **own, "data": data, "protocol": self.config["protocol"], "model": self.config["model"]}

    def code(self, script: str) -> str:
        return code_digest(self.root / "scripts" / f"{script}.py")
