"""The model file: a zip of plain arrays (``.npz``), so opening one runs no code. docs/files.md has the layout."""

import zipfile
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np

from priorshift.adaptation.source import Source
from priorshift.arrays import Array
from priorshift.errors import InputError
from priorshift.files.npz import read_arrays, write_arrays
from priorshift.recipe.lens import Lens
from priorshift.recipe.model import Ensemble

# An array's name is its path through the dataclasses below. Renaming or adding a field changes the format: raise
# the version, and migrate older files in `load_model`.
FORMAT_VERSION = 1
_VERSION_KEY = "priorshift_format"


@dataclass(frozen=True)
class SavedModel:
    """``features`` names the table's columns in order, and ``ids`` those that are carried to the output."""

    features: Array
    is_text: Array
    ids: Array
    ensemble: Ensemble
    source: Source
    lens: Lens


def _flatten(value: Any, path: str) -> dict[str, Any]:
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, list):
        parts = {"count": len(value)} | {str(i): item for i, item in enumerate(value)}
    else:
        return {path: value}
    return {key: leaf for name, part in parts.items() for key, leaf in _flatten(part, f"{path}/{name}").items()}


def _rebuild(kind: Any, path: str, arrays: dict[str, Array]) -> Any:
    if isinstance(kind, UnionType):  # optional in memory, but a saved model has every part
        kind = get_args(kind)[0]
    if get_origin(kind) is list:
        return [_rebuild(get_args(kind)[0], f"{path}/{i}", arrays) for i in range(int(arrays[f"{path}/count"]))]
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{field.name: _rebuild(field.type, f"{path}/{field.name}", arrays) for field in fields(kind)})
    return kind(arrays[path]) if kind in (str, float, bool) else arrays[path]


def save_model(path: str | Path, model: SavedModel) -> None:
    write_arrays(path, {_VERSION_KEY: FORMAT_VERSION} | _flatten(model, "model"))


def _check(model: SavedModel) -> None:
    """Predict one row, which fails or is not finite if the arrays do not fit together."""
    row = np.zeros((1, int((~model.is_text).sum()))), np.full((1, int(model.is_text.sum())), "")
    proba = model.ensemble.predict_proba(*row)
    if not np.isfinite(proba / model.source.prior).all() or proba.shape[1] != len(model.source.classes):
        raise ValueError("inconsistent arrays")


def load_model(path: str | Path) -> SavedModel:
    try:
        version = int(read_arrays(path, _VERSION_KEY)[_VERSION_KEY])
        if version <= FORMAT_VERSION:
            model = _rebuild(SavedModel, "model", read_arrays(path))
            _check(model)
            return model
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error
    except (OSError, EOFError, LookupError, TypeError, ValueError, RuntimeError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is cut off, damaged or not a priorshift model. Copy it again, or make it with `priorshift fit`."
        ) from error
    raise InputError(f"{path} has format {version}, and this version reads up to {FORMAT_VERSION}. Upgrade priorshift.")
