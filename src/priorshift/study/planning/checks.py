"""Stop now, not hours into a run, for a setting that cannot apply, or for what the data cannot give."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from priorshift._utils.errors import InputError, listed, suggestion
from priorshift.study.data.local import STORED, is_stored
from priorshift.study.metrics import METRICS
from priorshift.study.planning.choosing import check_distinct
from priorshift.study.planning.study import Study
from priorshift.study.samples import Dataset
from priorshift.study.tidy import DETAILS, KEYS

_NEEDS = {"uniform": "a uniform target", "unlabelled": "domain adaptation", "known": "a field study's known labels"}
_TAKEN = ("scenario", "shift", "trial", "population", "training_groups", "metric", "value", "against")  # columns
_OF_THE_ENGINE = (
    "kind",
    "datasets",
    "repeats",
    "scenarios",
    "models",
    "estimators",
    "calibration",
    "metrics",
    "against",
)


def check_entry(name: str, entry: Mapping[str, Any], files: Mapping[str, str]) -> None:
    if not is_stored(entry):
        for key in entry.keys() & {"labels", "source_prior"}:
            raise InputError(f"data.{name}.{key} goes with `probabilities` or `logits`. Add one of them, or remove it.")
        if not (files or entry.keys() & {"openml", "url", "generated"}):
            raise InputError(
                f"data.{name} has no source. Give it a `file`, a `url`, an `openml` id or `probabilities`."
            )
    for key, file in files.items():
        if not Path(file).is_file():
            remedy = f"Put it there, correct `local_data` or data.{name}.{key}, or name the others with `datasets=`."
            raise InputError(f"The data set {name} needs the file {file}, which does not exist. {remedy}")


def _why_unused(study: Study, key: str) -> str | None:
    if key in ("models", "source_rows") and not study.models:
        return "its data sets are a model's outputs already"
    if key in (*_OF_THE_ENGINE, *study.used):
        return None
    if not (scenarios := [name for name, (_, keys) in study.design.SCENARIOS.items() if key in keys]):
        return f"the kind `{study.kind.name}` has no such setting"
    return study.design.unused_settings(study.settings).get(key, f"it is for the scenario {' or '.join(scenarios)}")


def check_study(study: Study, given: Collection[str]) -> None:
    """``given`` has the keys that the user set for this study."""
    start = f"does not apply to the study {study.folder}"
    kind = study.kind.name
    data = study.config["data"]
    for scenario in set(study.settings["scenarios"]) - set(study.scenarios):
        problem = f"`scenarios` has {scenario}, which {start}"
        raise InputError(f"{problem}: the kind `{kind}` has only {listed(study.design.SCENARIOS)}. Remove it.")
    for name in study.datasets:
        if name not in data:
            raise InputError(
                f"`datasets` names the unknown data set {name!r}. {suggestion(name, data)} Or add it under `data`."
            )
        if study.is_stored(name) and "features" in study.design.NEEDS:
            problem = f"data.{name} is a model's outputs, and the kind `{kind}` needs features, to train on other mixes"
            raise InputError(f"{problem}. Use it in a study with `kind: leaderboard` or `kind: field`.")
        if "group" in study.design.NEEDS and "group" not in data[name]:
            raise InputError(f"data.{name} has no `group`. Name its column of groups, or give a number of rows.")
    for key in given:
        if reason := _why_unused(study, key):
            raise InputError(
                f"`{key.replace('weaker_shifts', 'strengths')}` {start}: {reason}. Remove it, or change that."
            )
    for name in study.metrics:
        if ":" not in name and name not in METRICS:
            raise InputError(f"There is no metric {name!r}. {suggestion(name, METRICS)} Your own is file.py:name.")
    offered = {"unlabelled" if scenario == "domain_adaptation" else "uniform" for scenario in study.scenarios}
    offered |= {"", "known"} if "draws" in study.used else {""}
    if "metrics" in given and (lacking := study.needs.keys() - offered):
        need = min(lacking)
        raise InputError(f"`metrics` has {study.needs[need]}, which {start}: it needs {_NEEDS[need]}. Remove it.")
    check_distinct(
        "method", list(study.methods), [*METRICS, *KEYS, *DETAILS, *(metric.name for metric in study.own_metrics)]
    )
    check_distinct("shift", (law.name for law in study.shifts))
    check_distinct(
        "metric", (metric.name for metric in study.own_metrics), [*METRICS, *KEYS, *DETAILS, *_TAKEN, *study.used]
    )
    study.against  # noqa: B018  (it checks itself)


def unused_defaults(study: Study, given: Mapping[str, Any], defaults: Mapping[str, Any]) -> Iterator[str]:
    """Notes on what the user set for all studies, and this one has no use for."""
    for key, value in given["protocol"].items():
        if value != defaults["protocol"][key] and (reason := _why_unused(study, key)):
            if key == "imbalance_ratio" and "exponential" not in str(given):  # so no study of theirs has a use for it
                raise InputError(
                    "protocol.imbalance_ratio needs `source_profile: exponential`. Add that, or remove it."
                )
            yield f"protocol.{key} does not apply to the study {study.folder}: {reason}."
    for name in study.datasets:
        for key in given["data"].get(name, {}).get("sizes", {}):
            if reason := _why_unused(study, key):
                yield f"data.{name}.sizes.{key} does not apply to the study {study.folder}: {reason}."
    scoring_too = {"truncation": None}  # which is also the floor of the cross-entropy
    is_changed = study.config["model"] | scoring_too != defaults["model"] | scoring_too
    if is_changed and all(model.use != "klr" for model in study.models.values()):
        yield f"`model` has the settings of klr, which the study {study.folder} does not train."


def _known_data(name: str, entry: Mapping[str, Any], files: Mapping[str, str]) -> Dataset | None:
    """As far as it can be known before anything is downloaded: labels in the expected counts, or a local file."""
    expect = {} if entry.keys() & {"min_class_rows", "classes", "versus_rest"} else entry.get("expect", {})
    if expect.keys() >= {"rows", "classes"}:
        counts = expect.get("class_counts") or [ceil(expect["rows"] / expect["classes"])] * expect["classes"]
        return Dataset(np.arange(len(counts)), np.repeat(np.arange(len(counts)), counts))
    if not files or (entry.keys() & STORED) - files.keys():
        return None
    from priorshift.study.data import datasets

    with warnings.catch_warnings(action="ignore"):  # `fetch` gives them
        return Dataset(**datasets.obtain(name, entry, files)[0])


def check_sizes(study: Study, name: str, files: Mapping[str, str]) -> set[str]:
    """Draw the data set's first splits, for their errors. The result has their warnings."""
    data = _known_data(name, study.config["data"][name], files)
    if data is None or ("group" in study.design.NEEDS and not len(data.groups)):
        return set()
    with warnings.catch_warnings(record=True, action="always") as caught:
        for setup in (setup for job in study.jobs() if job[:2] == (name, 0) for setup in study.setups(job)):
            next(study.design.draw(data, setup), None)
    return {str(warning.message) for warning in caught}
