"""All knowledge of earlier layouts: of model files, and of the classes that pickles of 0.1 and 0.2 name.

To change the format, raise ``FORMAT_VERSION`` and add a step to ``_MIGRATIONS``.
"""

import re
import sys
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import chdtrc

from priorshift.adaptation.calibration import Calibration, fitted_bias, floor_of, transforms
from priorshift.adaptation.validation import REAL, VARIANCE
from priorshift.core.arrays import Array, class_shares, cross_entropy, softmax, truncate
from priorshift.core.scaling import Scaling, fit_scaling
from priorshift.model.storage import FORMAT_KEY, FORMAT_VERSION, Stored, stored_key, with_placeholders
from priorshift.tables.columns import typed
from priorshift.tables.frames import tidy_categories

_PICKLED_CLASSES = {
    "adaptation.adapt": ["Adaptation"],
    "adaptation.feature_space": ["FeatureSpace"],
    "adaptation.labelled": ["Labelled"],
    "adaptation.source": ["Labelled", "Lessons", "Source"],
    "encoding": ["Encoder"],
    "fitted": ["Columns", "FittedModel"],
    "recipe.lens": ["Lens"],
    "recipe.model": ["Ensemble", "Member"],
    "recipe.views": ["View"],
    "watched": ["WatchedColumns"],
    "wrapping": ["WrappedModel"],
}
_KEYS_OF_0_2 = {
    "model/columns/names": "model/features",
    "model/columns/": "model/",
    "model/source/lessons/groups": "model/source/groups",
    "model/source/lessons/": "model/lessons/",
    "model/watched/": "model/monitored/",
}


def register_pickled_classes() -> None:
    """Make every old name resolve. Only the attributes of such an object are read, so any class will do."""
    for path, names in _PICKLED_CLASSES.items():
        name = f"priorshift.{path}"
        try:
            module = import_module(name)
        except ModuleNotFoundError:
            module = sys.modules[name] = ModuleType(name)
        for missing in set(names) - set(vars(module)):
            setattr(module, missing, SimpleNamespace)


def _with_tidy_categories(stored: Stored) -> Stored:
    """Version 0.1 kept categories as they were spelt, and wrote a workbook's 1.125 as 1.125e0."""
    keys = [key for key in stored if key.endswith("/categories") and stored[key].dtype.kind == "U"]
    plain = {key: [re.sub(r"^(-?\d+\.\d{3})e0$", r"\1", name) for name in stored[key].tolist()] for key in keys}
    return stored | {key: tidy_categories(np.array(names, str)).astype(str) for key, names in plain.items()}


def _from_format_1(stored: Stored) -> Stored:
    if stored["model/source/counted"].tolist() is not True:
        raise ValueError("The prior of a file is always counted.")
    stored = {key.replace("model/lens/", "model/space/"): value for key, value in stored.items()}
    return with_placeholders(_with_tidy_categories(stored)) | {
        "model/named": np.array(True),
        "model/source/rows": np.array(len(stored["model/source/held_out/labels"])),
        "model/used": np.ones(len(stored["model/features"]), bool),
        "model/source/classes": typed(stored["model/source/classes"]),
    }


def _from_format_2(stored: Stored) -> Stored:
    """Training groups left a step, its certainty, and each share's error. These become a likelihood on the grid."""
    stored = dict(stored)
    if not stored.get("model/source/groups"):
        return stored
    names = "step", "weight", "explained", "errors"
    step, weight, explained, errors = (stored.pop(f"model/lessons/{name}") for name in names)
    proba = stored["model/source/held_out/values"]
    found = np.concatenate([[step, weight, explained], errors])
    if errors.shape != proba.shape[1:] or not np.abs(found - 0.5).max() <= 0.5:
        raise ValueError("What the groups taught is out of range.")
    precision = weight / (1 - weight + 1e-6) / 0.4**2  # the weight was 0.4² / (0.4² + the step's variance)
    drift = max(errors @ errors / (2 * np.square((proba * (1 - proba)).mean(axis=0)).sum() + 1e-12), VARIANCE[0])
    evidence = (
        -(precision * (REAL - step) ** 2 + stored["model/source/groups"] * (np.log(VARIANCE) + drift / VARIANCE)) / 2
    )
    return stored | {"model/lessons/evidence": evidence - evidence.max(), "model/lessons/drift": np.array(0.0)}


def _from_format_3(stored: Stored) -> Stored:
    """The training groups' errors follow from the variance that they showed, where log weights become shares.

    A slope from known labels applied to truncated probabilities.
    """
    stored = dict(stored)
    if stored.get("model/source/groups"):
        proba = stored["model/source/held_out/values"]
        prior = stored["model/source/prior"]
        deviation = np.sqrt(2 * softmax(stored["model/lessons/evidence"]) @ VARIANCE)
        stored["model/lessons/errors"] = deviation * (proba * (1 - proba)).mean(axis=0) / (prior * (1 - prior))
    if "adapted/learnt/slope" in stored:
        stored["adapted/learnt/truncated"] = np.not_equal(stored["adapted/learnt/slope"], 1)
    return stored


def _from_format_4(stored: Stored) -> Stored:
    """There were no trees, and no list of dates. A file, unlike a pickle, marks what is absent."""
    stored = stored | {"model/dates": np.array([], str)}
    return {"model/ensemble/trees/roots": np.array(0.0)} | stored if "priorshift_version" in stored else stored


_MIGRATIONS = {1: _from_format_1, 2: _from_format_2, 3: _from_format_3, 4: _from_format_4}  # each to the next format


def migrated(stored: Stored) -> Stored:
    if stored[FORMAT_KEY] > FORMAT_VERSION:
        raise ValueError("This model was stored by a newer release. Upgrade priorshift.")
    for version in range(stored[FORMAT_KEY], FORMAT_VERSION):
        stored = _MIGRATIONS[version](stored)
    return stored


def _attributes(part: Any, path: str) -> Stored:
    if path.endswith("/members"):
        part = SimpleNamespace(count=len(part), **{str(i): member for i, member in enumerate(part)})
    if path == "model/estimator" or isinstance(part, np.ndarray) or not hasattr(part, "__dict__"):
        return {stored_key(path, _KEYS_OF_0_2): part}
    return {
        key: value for name, inner in vars(part).items() for key, value in _attributes(inner, f"{path}/{name}").items()
    }


def _from_pickle_0_1(state: dict[str, Any]) -> Stored:
    source = state.pop("_source")
    space = state.pop("_lens", None)
    is_text = state.pop("_is_text", [])
    state["_from_file"] = False
    stored = _attributes(source, "model/source") | {"adapted/intervals": state["target_prior_interval_"]}
    stored |= {f"adapted/{name}": state[f"{name}_"] for name in ("target_prior", "shift_pvalue", "label_shift_pvalue")}
    if state["estimator_"] is not None:
        columns = space and SimpleNamespace(names=[], positions=list(range(len(is_text))), is_text=is_text, space=space)
        return stored | {"model/estimator": state["estimator_"]} | _attributes(columns, "model/monitored")
    names = np.array(state.get("feature_names_in_", range(len(is_text)))).astype(str)
    stored |= {"model/features": names, "model/named": "feature_names_in_" in state, "model/ids": np.array([], str)}
    stored |= {"model/used": np.ones(len(names), bool), "model/is_text": np.array(is_text)}
    stored |= _attributes(state.pop("_ensemble"), "model/ensemble") | _attributes(space, "model/space")
    return stored | {"model/source/rows": len(source.held_out.labels)}


def _calibration_of_0_2(proba: Array, labels: Array, prior: Array) -> Calibration | None:
    """Four transforms of each probability and a bias, if they pass two likelihood-ratio tests."""
    n, n_classes = proba.shape
    logits = np.log(truncate(proba))
    floor = floor_of(proba)
    to_rows = np.log(class_shares(labels, n_classes) / prior)
    scores = transforms(proba, floor, 4)
    scaling, _ = fit_scaling(scores, labels, (0.05, 0.02), usual=np.eye(4)[0])
    fits = softmax(logits + to_rows), softmax(logits + fitted_bias(proba, labels, to_rows)[0]), scaling(scores)
    losses = n * np.array([cross_entropy(fit, labels) for fit in fits])
    pvalues = chdtrc([n_classes - 1, 2], 2 * np.maximum(-np.diff(losses), 0))
    needed = pvalues.min() < 0.005 and losses[2] < 0.998 * losses[0]
    return Calibration(floor, Scaling(scaling.slopes, scaling.bias - to_rows)) if needed else None


def _from_pickle_0_2(state: dict[str, Any]) -> Stored:
    """Version 0.2 did not store its calibration, but fitted it again on opening."""
    source = state["_model"].source
    stored = _attributes(state.pop("_model"), "model") | _attributes(state.pop("_adaptation"), "adapted")
    if source.held_out and not source.calibrated:
        calibration = _calibration_of_0_2(source.held_out.values, source.held_out.labels, source.prior)
        stored |= _attributes(calibration, "model/source/calibration")
    return stored


def upgraded_state(state: dict[str, Any]) -> dict[str, Any]:
    """A pickled ``PriorShiftClassifier``'s state, as this release would have written it."""
    state = {"source_prior": None, "_kind": "probabilities"} | state
    if "_source" in state:
        state["_stored"] = {FORMAT_KEY: 2} | _with_tidy_categories(_from_pickle_0_1(state))
    if "_model" in state:
        state["_stored"] = {FORMAT_KEY: 2} | _from_pickle_0_2(state)
    return state | {"_stored": migrated(state["_stored"])} if "_stored" in state else state
