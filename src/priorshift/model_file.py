"""The model file: a zip of plain arrays (``.npz``), so opening one runs no code. docs/files.md has the layout."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from priorshift._legacy import migrated
from priorshift._utils.errors import InputError, reading
from priorshift._utils.files import write_arrays
from priorshift._utils.version import __version__
from priorshift.adaptation.adapt import Adaptation
from priorshift.adaptation.validation import REAL
from priorshift.core.arrays import Array
from priorshift.klr.kernels import KERNELS
from priorshift.model.recipe import RecipeModel
from priorshift.model.storage import FORMAT_KEY, FORMAT_VERSION, Stored, from_stored, to_stored, with_placeholders
from priorshift.recipe.views import KNOTS

_DAMAGED = "is cut off, damaged or not a priorshift model. Copy it again, or make it with `priorshift fit`."
_ADAPTED: dict[str, tuple[Any, ...]] = {  # each array's kind and shape; any may be absent
    "estimated": ("f", "K"),
    **dict.fromkeys(["shift_pvalue", "label_shift_pvalue", "explained", "step"], ("f",)),
    "trust": ("f", 2),
    "intervals": ("f", "K", 2),
    "rows": ("i",),
    "warned": ("b",),
    "moved": ("U", "moved"),
    "withheld": ("U",),
}
_LABEL_FIT: dict[str, tuple[Any, ...]] = {  # all or none
    "rows": ("i",),
    "slope": ("f",),
    "new_labels": ("U", "new"),
    "new_shares": ("f", "new", 3),
    "accuracy": ("f", 2, 3),
    "truncated": ("b",),
}


def _require(holds: Any) -> None:
    if not np.all(holds):
        raise ValueError("The arrays do not fit together.")


class _Checker:
    """Takes arrays of the right kind and shape into ``taken``. A size given by name is fixed by its first use."""

    def __init__(self, arrays: Stored) -> None:
        self.arrays = arrays
        self.taken = Stored()
        self.sizes = dict[str, int]()

    def take(self, key: str, kinds: str, *shape: Any, finite: bool = True) -> Array:
        array = self.arrays[key]
        _require(array.dtype.kind in kinds and array.ndim == len(shape))
        for size, wanted in zip(array.shape, shape, strict=True):
            _require(size == (self.sizes.setdefault(wanted, size) if isinstance(wanted, str) else wanted))
        _require(not finite or array.dtype.kind != "f" or np.isfinite(array))
        self.taken[key] = array if shape else array.item()
        return array

    def has(self, key: str) -> bool:
        return not np.array_equal(self.arrays[key], 0)

    def shares(self, key: str, *shape: Any) -> Array:
        shares = self.take(key, "f", *shape)
        _require((shares >= 0).all() and np.allclose(shares.sum(axis=-1), 1))
        return shares

    def encoder(self, path: str, is_text: Array) -> int:
        """The number of columns that it makes."""
        n = int((~is_text).sum())
        self.take(f"{path}/median", "f", n)
        self.take(f"{path}/mean", "f", n)
        _require(self.take(f"{path}/scale", "f", n, finite=False) > 0)
        _require(np.isin(self.take(f"{path}/category_columns", "i", path), np.arange(is_text.sum())))
        if self.has(f"{path}/bounds"):
            _require(np.less_equal(*self.take(f"{path}/bounds", "f", 2, n, finite=False)))
        return n + len(self.take(f"{path}/categories", "U", path))

    def view(self, path: str, width: int) -> None:
        self.take(f"{path}/centre", "f", width)
        self.take(f"{path}/spread", "f", width)
        self.take(f"{path}/metric", "f", *[width] * (2 if self.arrays[f"{path}/metric"].ndim == 2 else 1))
        if self.has(f"{path}/table"):
            _require(np.diff(self.take(f"{path}/table", "f", 2, width, KNOTS)) >= 0)

    def trees(self, path: str, width: int) -> None:
        """A node's children come after it, so every row reaches a leaf."""
        features = self.take(f"{path}/features", "i", "nodes")
        children = self.take(f"{path}/children", "i", "nodes", 2)
        self.take(f"{path}/thresholds", "f", "nodes")
        self.take(f"{path}/values", "f", "nodes")
        inner = np.flatnonzero(features >= 0)
        roots = self.take(f"{path}/roots", "i", "trees")
        _require(np.isin(features, range(-1, width)))
        _require(len(roots) and np.isin(roots, range(len(features))).all())
        _require((children[inner] > inner[:, None]) & (children[inner] < len(features)))
        _require(np.isin(self.take(f"{path}/classes", "i", "trees"), range(self.sizes["K"])))

    def ensemble(self, path: str, is_text: Array) -> None:
        width = self.encoder(f"{path}/encoder", is_text)
        count = int(self.take(f"{path}/members/count", "i"))
        _require(count > 0 and (self.take(f"{path}/weights", "f", count) >= 0).all())
        self.take(f"{path}/bias", "f", "K")
        if self.has(f"{path}/trees/roots"):
            self.trees(f"{path}/trees", width + int((~is_text).sum()))
        for member in (f"{path}/members/{i}" for i in range(count)):
            _require(str(self.take(f"{member}/kernel", "U")) in KERNELS and self.take(f"{member}/gamma", "f") > 0)
            _require(len(self.take(f"{member}/centres", "f", member, width)))
            self.take(f"{member}/dual_coef", "f", member, "K")
            self.view(f"{member}/view", width)

    def source(self, path: str, width: int) -> None:
        classes = self.take(f"{path}/classes", "Uiufb", "K")
        prior = self.shares(f"{path}/prior", "K")
        _require(len(np.unique(classes)) == len(classes) > 1 and prior.min() > 0)
        _require(self.take(f"{path}/rows", "i") >= len(self.shares(f"{path}/held_out/values", "held_out", "K")))
        self.take(f"{path}/reference/values", "f", "reference", width)
        for part in ("held_out", "reference"):
            _require(np.array_equal(np.unique(self.take(f"{path}/{part}/labels", "i", part)), range(len(classes))))
        if self.has(f"{path}/groups"):
            self.take("model/lessons/evidence", "f", len(REAL))
            _require(self.take("model/lessons/errors", "f", "K") >= 0)
            _require(self.take(f"{path}/groups", "i") > 1 and self.take("model/lessons/drift", "f") >= 0)


def _checked(arrays: Stored) -> Stored:
    """Every key of the format is spelt out here."""
    check = _Checker(arrays)
    names = check.take("model/features", "U", "columns")
    used = check.take("model/used", "b", "columns")
    is_text = check.take("model/is_text", "b", int(used.sum()))
    _require(len(np.unique(names)) == len(names))
    _require(np.isin(check.take("model/dates", "U", "dates"), names))
    check.take("model/ids", "U", "ids")
    check.take("model/named", "b")
    check.ensemble("model/ensemble", is_text)
    width = check.encoder("model/space/encoder", is_text)
    check.view("model/space/view", width)
    check.source("model/source", width)
    if any(key.startswith("adapted/") for key in arrays):
        check.shares("adapted/target_prior", "K")
    for name in (name for name in _ADAPTED if f"adapted/{name}" in arrays):
        check.take(f"adapted/{name}", *_ADAPTED[name])
    if any(key.startswith("adapted/learnt/") for key in arrays):
        for name, shape in _LABEL_FIT.items():
            check.take(f"adapted/learnt/{name}", *shape)
    return check.taken


def save_model(path: str | Path, model: RecipeModel, adaptation: Adaptation | None = None) -> None:
    stored = to_stored(model, adaptation) | {"priorshift_version": __version__}
    del stored["model/source/counted"]
    stored["model/source/classes"] = model.source.classes.tolist()  # objects become plain text or numbers
    stored["model/source/rows"] = int(model.source.rows)
    write_arrays(path, with_placeholders(stored))


def load_model(path: str | Path) -> tuple[RecipeModel, Adaptation | None]:
    """The model, and what ``adapt`` had found if it was called before saving."""
    with reading(path, _DAMAGED), zipfile.ZipFile(path) as archive:
        _require(archive.testzip() is None)
        arrays = dict(np.load(path, allow_pickle=False))
        if (version := _Checker(arrays).take(FORMAT_KEY, "i")) <= FORMAT_VERSION:
            return from_stored(_checked(migrated(arrays)), RecipeModel)
    raise InputError(f"{path} has format {version}, and this version reads up to {FORMAT_VERSION}. Upgrade priorshift.")
