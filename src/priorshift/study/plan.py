"""What the config asks for: the questions that the rules put to it."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from priorshift.arrays import Array
from priorshift.errors import InputError, suggestion
from priorshift.klr.memory import fit_bytes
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
        if (name := config["study"]) not in config["studies"] and name not in EXTRAS:
            config["studies"][name] = {"datasets": [name]} if name in config["data"] else {}
        self.studies = {name: self._with_overrides(own) for name, own in config["studies"].items()}
        for name in set(self.studies) & {*RESERVED, *EXTRAS}:
            raise InputError(f"A study cannot be named {name!r}, which the workflow uses. Choose another name.")
        for name, study in self.studies.items():
            self.check_names("datasets" if config["datasets"] else f"studies.{name}.datasets", study["datasets"])
        for name, entry in config["data"].items():
            if not {"openml", "file", "bundled"} & set(entry) and not config["local_data"]:
                raise InputError(f"data.{name} has no source. Give it a `file` or an `openml` id.")
        self.titles = {name: entry.get("title", name) for name, entry in config["data"].items()}

    def _with_overrides(self, study: Mapping[str, Any]) -> dict[str, Any]:
        given = {key: self.config[key] for key in ("datasets", "repeats", "sweeps") if self.config[key] is not None}
        return {**self.config["studies"]["paper"], **study, **given}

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
        own = [self.studies.get(name) or self.config.get(name, {}) for name in named or [self.config["study"]]]
        return list({dataset: None for settings in own for dataset in settings.get("datasets", [])})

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

    def jobs(self, study: str, pattern: str) -> list[str]:
        own = self.studies[study]
        return [
            pattern.format(study=study, dataset=dataset, repeat=repeat, split=split)
            for dataset in own["datasets"]
            for repeat in range(own["repeats"])
            for split in ("skewed", "balanced")
        ]

    def titles_of(self, datasets: Iterable[str]) -> dict[str, str]:
        return {name: self.titles[name] for name in datasets}

    def settings(self, study: str) -> dict[str, Any]:
        """The config behind a study, without paths."""
        own = self.studies[study]
        data = {
            name: self.entry(name) | {"sizes": self.config["data"][name].get("sizes", {})} for name in own["datasets"]
        }
        return {"study": study, **own, "data": data, "protocol": self.config["protocol"], "model": self.config["model"]}

    def code(self, script: str) -> str:
        return code_digest(self.root / "scripts" / f"{script}.py")

    def _shape(self, dataset: str) -> tuple[int, int, int]:
        """Source rows, classes and predicted rows; a generous guess where the config does not say."""
        entry = self.config["data"][dataset]
        given, kept = entry.get("sizes", {}), entry.get("classes", entry.get("expect", {}).get("classes", 50))
        per_target = given.get("n_q", 1000) + given.get("test_shifted", 1000)
        n_classes = len(kept) if isinstance(kept, list) else kept
        return given.get("n_p", 2000), n_classes, per_target * self.config["protocol"]["targets"]

    def fit_threads(self, dataset: str) -> int:
        """Separate jobs use cores better than threads do, until one product with the kernel takes long."""
        n_p, n_classes, _ = self._shape(dataset)
        return int(np.clip(round(n_p**2 * n_classes / 2e10), 1, 8))

    def memory_mb(self, dataset: str, fitting: bool = False) -> int:
        n_p, n_classes, predicted = self._shape(dataset)
        posteriors = predicted * n_classes * 4 * len(self.config["protocol"]["fractions"])
        solver = fit_bytes(n_p, 2 * n_p, n_classes, 4) + 32 * predicted * n_classes if fitting else 0
        return 700 + (posteriors + solver) // 10**6

    def data_memory_mb(self, dataset: str) -> int:
        expect = self.config["data"][dataset].get("expect", {})
        return 700 + 100 * expect.get("rows", 100_000) * expect.get("features", 100) // 10**6

    def remedies(self, failed: Sequence[str], arguments: Sequence[str]) -> str:
        """Two ways on after failed downloads, as changes to the command line ``arguments``."""
        files = " and ".join(f"DIR/{self.config['data'][name].get('local_name', name)}.csv.gz" for name in failed)
        text = (
            f"Run again later, or use a local file: put the data in {files}, with the other data sets beside it, "
            f"and run\n    {_with_setting(arguments, 'local_data', 'DIR')}"
        )
        if others := [name for name in self.requested(arguments) if name not in failed]:
            command = _with_setting(arguments, "datasets", ",".join(others))
            text += f"\nOr finish the table without {' and '.join(failed)}:\n    {command}"
        return text


def _with_setting(arguments: Sequence[str], key: str, value: str) -> str:
    """Snakemake keeps only its last ``--config``, so the setting joins that one."""
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--config=") else [word])]
    words = [word for word in words if not word.startswith(f"{key}=")]
    if not (places := [i for i, word in enumerate(words) if word in ("--config", "-C")]):
        end = words.index("--") if "--" in words else len(words)
        words.insert(end, "--config")
        places = [end]
    words.insert(places[-1] + 1, f"{key}={value}")
    return shlex.join(["snakemake", *words])
