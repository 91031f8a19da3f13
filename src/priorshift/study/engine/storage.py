"""The files between the stages, as plain arrays."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from math import prod
from typing import NamedTuple, TypeVar

import numpy as np

from priorshift._utils.files import read_arrays, write_arrays
from priorshift.study.samples import Dataset

T = TypeVar("T")


def save(path: str, items: Iterable[NamedTuple]) -> None:
    """A field's arrays are joined end to end. ``layout`` has their shapes, and the other fields, as JSON."""
    joined = defaultdict(list)
    layout = []
    for item in items:
        others, shapes = {}, {}
        for name, value in item._asdict().items():
            if not isinstance(value, np.ndarray):
                others[name] = value
            elif value.size:
                key = name + (".float32" if value.dtype == np.float32 else "")  # which joining must not widen
                joined[key].append(value.ravel())
                shapes[key] = value.shape
        layout.append((others, shapes))
    text = json.dumps(layout, default=np.generic.item).encode()
    write_arrays(path, {key: np.concatenate(parts) for key, parts in joined.items()} | {"layout": np.array(text)})


def load(path: str, kind: Callable[..., T]) -> list[T]:
    joined = read_arrays(path)
    items = []
    used = Counter[str]()
    for fields, shapes in json.loads(joined["layout"].item()):
        for key, shape in shapes.items():
            fields[key.removesuffix(".float32")] = joined[key][used[key] :][: prod(shape)].reshape(shape)
            used[key] += prod(shape)
        items.append(kind(**fields))
    return items


def load_dataset(path: str, *hidden: str) -> Dataset:
    """Without the ``hidden`` arrays, which the stage must not see or has no use for."""
    return Dataset(**read_arrays(path, without=hidden))
