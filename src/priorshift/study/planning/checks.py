"""Stop now, not hours into a run, for a missing file or method, or for what the data cannot give."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from priorshift._utils.errors import InputError
from priorshift.core.arrays import Array
from priorshift.study.data.local import STORED, is_stored
from priorshift.study.data.natural import check_for_pool
from priorshift.study.data.sizes import ENOUGH, settle, too_small
from priorshift.study.planning.plan import Plan
from priorshift.study.planning.studies import Kind

_OF_STORED = {"probabilities", "logits", "labels", "source_prior"}
_OF_ANY = {"title", "label", "header", "encoding", "sheet", "spellings", "classes", "tuned", "repeats_rows"}


def _check_entry(name: str, entry: Mapping[str, Any], has_folder: bool) -> None:
    if is_stored(entry):
        for key in sorted(set(entry) - _OF_STORED - _OF_ANY):
            raise InputError(f"data.{name}.{key} is for a table of features, and this is a model's outputs. Remove it.")
        if "probabilities" in entry and "logits" in entry:
            raise InputError(f"data.{name} has both `probabilities` and `logits`. Keep one.")
        if isinstance(entry.get("classes"), int):
            raise InputError(f"data.{name}.classes must name the columns, in order. Give a list, or remove it.")
        return
    for key in sorted(set(entry) & _OF_STORED):
        raise InputError(f"data.{name}.{key} goes with `probabilities` or `logits`. Add one of them, or remove it.")
    if not {"openml", "url", "file", "bundled", "generated"} & set(entry) and not has_folder:
        raise InputError(f"data.{name} has no source. Give it a `file`, a `url`, an `openml` id or `probabilities`.")
    if "url" in entry and "sha256" not in entry:
        raise InputError(f"data.{name} has a `url` and no `sha256`. Add the file's, as `sha256sum` prints it.")


def _known_classes(name: str, entry: Mapping[str, Any], files: Mapping[str, str]) -> tuple[Array, Array] | None:
    """Their counts and names, as far as they can be known before anything is downloaded."""
    expect, kept = {} if "min_class_rows" in entry else entry.get("expect", {}), entry.get("classes")
    if "sizes" in entry and "class_counts" in expect and kept is None:
        return np.array(expect["class_counts"]), np.arange(len(expect["class_counts"]))
    if "sizes" in entry and {"rows", "classes"} <= set(expect):
        n_classes = len(kept) if isinstance(kept, list) else min(kept or expect["classes"], expect["classes"])
        return np.full(n_classes, -(-expect["rows"] // expect["classes"])), np.arange(n_classes)
    if not files or any(key in entry and key not in files for key in STORED):
        return None
    from priorshift.study.data import datasets, stored

    with warnings.catch_warnings(action="ignore"):  # `fetch` gives them
        data = stored.load(name, entry, files) if is_stored(entry) else datasets.load(name, entry, files["file"])
    return np.bincount(data["labels"], minlength=len(data["classes"])), data["classes"]


def _doubt(plan: Plan, name: str, kinds: Sequence[Kind]) -> str | None:
    entry, files = plan.config["data"][name], plan.data_files(name)
    for kind in (kind for kind in kinds if is_stored(entry) and not kind.has_pool):
        problem = f"data.{name} is a model's outputs, and a study of the kind {kind.name} needs features."
        raise InputError(f"{problem} Use it in a study with `kind: leaderboard`.")
    if plan.kinds["field"] in kinds and "group" not in entry:
        raise InputError(f"data.{name} has no `group`. Name its column of groups, or give a number of rows.")
    for key, file in ((key, file) for key, file in files.items() if not Path(file).is_file()):
        raise InputError(
            f"The data set {name} needs the file {file}, which does not exist. Put it there, correct "
            f"`local_data` or data.{name}.{key}, or name the other data sets with `datasets=`."
        )
    given, least = (
        {} if all(kind.has_pool for kind in kinds) else entry.get("sizes", {}),
        entry.get("min_class_rows", 0),
    )
    doubtful = any("skewed" in kind.splits for kind in kinds) and least < ENOUGH
    pooled = any(kind.has_pool for kind in kinds) and least < 2
    if not (given or doubtful or pooled) or not (known := _known_classes(name, entry, files)):
        return None
    if pooled:
        check_for_pool(name, *known)
    if given or doubtful:
        settled = settle(given, known[0], plan.config["protocol"]["class_fraction"], name)
        return too_small(name, given, settled, *known) if doubtful else None
    return None


def check(plan: Plan, arguments: Sequence[str]) -> dict[str, str]:
    """The result has a warning for each data set that is too small to say anything."""
    for name, entry in plan.config["data"].items():
        _check_entry(name, entry, bool(plan.config["local_data"]))
    studies = plan.requested(arguments)
    for study in studies:
        if len(study.calibration) > 1 and not study.kind.has_pool:
            raise InputError(
                f"The study {study.folder} has several values of `calibration`. Give one, or use a leaderboard."
            )
        study.titles()
        study.plugins()
        if study.against:
            study.reference()
    kinds = {name: [study.kind for study in studies if name in study.datasets] for name in plan.datasets(arguments)}
    return {name: doubt for name in kinds if (doubt := _doubt(plan, name, kinds[name]))}
