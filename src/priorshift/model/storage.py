"""A model and its adaptation as named plain values. The model file and pickles both hold these.

A key is the path of a field, such as ``model/ensemble/bias``, but for those in ``_KEYS``. Keys are a stored format:
where a field is renamed or moved, keep its key here.
"""

from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from priorshift.adaptation.adapt import Adaptation

FORMAT_KEY, FORMAT_VERSION = "priorshift_format", 5
Stored = dict[str, Any]

_KEYS = {  # the first that a path starts with counts
    "model/columns/names": "model/features",
    "model/columns/": "model/",
    "model/source/validation/groups": "model/source/groups",
    "model/source/validation/": "model/lessons/",
    "adapted/label_fit/": "adapted/learnt/",
}


def stored_key(path: str, keys: dict[str, str] = _KEYS) -> str:
    return next((new + path.removeprefix(old) for old, new in keys.items() if path.startswith(old)), path)


def _part_type(hint: Any) -> Any:
    """The dataclass in a hint such as ``View | None`` or ``list[Member]``, or None for a plain value."""
    return next((kind for kind in (hint, *get_args(hint)) if is_dataclass(kind)), None)


def _flattened(value: Any, hint: Any, path: str) -> Iterator[tuple[str, Any]]:
    if value is None:
        return
    if (kind := _part_type(hint)) is None:
        yield stored_key(path), value
    elif get_origin(hint) is list:
        yield f"{path}/count", len(value)
        for i, item in enumerate(value):
            yield from _flattened(item, kind, f"{path}/{i}")
    else:
        for name, inner in get_type_hints(kind).items():
            yield from _flattened(getattr(value, name), inner, f"{path}/{name}")


def _built(stored: Stored, hint: Any, path: str) -> Any:
    if (kind := _part_type(hint)) is None:
        return stored.get(stored_key(path))
    if get_origin(hint) is list:
        return [_built(stored, kind, f"{path}/{i}") for i in range(stored[f"{path}/count"])]
    found = {name: _built(stored, inner, f"{path}/{name}") for name, inner in get_type_hints(kind).items()}
    present = {name: value for name, value in found.items() if value is not None}
    return kind(**present) if present else None


def to_stored(model: Any, adaptation: Adaptation | None) -> Stored:
    parts = [*_flattened(model, type(model), "model"), *_flattened(adaptation, Adaptation, "adapted")]
    return {FORMAT_KEY: FORMAT_VERSION, **dict(parts)}


def from_stored(stored: Stored, model_type: type) -> tuple[Any, Adaptation | None]:
    return _built(stored, model_type, "model"), _built(stored, Adaptation, "adapted")


def with_placeholders(stored: Stored) -> Stored:
    """A file has a zero where a part does without an array, so that a lost array shows."""
    absent = [key.removesuffix("median") + "bounds" for key in stored if key.endswith("/median")]
    absent += [key.removesuffix("metric") + "table" for key in stored if key.endswith("/metric")]
    if "model/ensemble/bias" in stored:
        absent.append("model/ensemble/trees/roots")
    return dict.fromkeys(absent, np.array(0.0)) | {"model/source/groups": np.array(0)} | stored
