"""A table of classes and their counts or shares, however it is laid out."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import LARGEST, Array
from priorshift.tables import columns
from priorshift.tables.origin import Reading, origin
from priorshift.tables.reader import read_table

IsClass = Callable[[str], bool]
_AMOUNT = re.compile(r"[\d\s.,'’eE+−-]*\d[\s%]*")
_AMOUNTS = re.compile(
    r"(?i)(?<![a-z])(n|count|share|prior|percent(age)?|prop(ortion)?|freq(uency)?|prob(ability)?)s?\b"
)
_TITLES = ("class", "label")
_EDGE = 4  # columns or rows, among which the classes are sought


def _cells(table: pd.DataFrame) -> Array:
    """The header is a row like any other. `uniq -c` parts a count from a name that may hold spaces itself."""
    parts = [[name, *columns.text_of(table.iloc[:, [j]], name)] for j, name in enumerate(table.columns)]
    counted = [re.fullmatch(r"(\d+) (.+)", cell) for cell in parts[0]] if len(parts) == 1 else [None]
    if all(counted):
        return np.array([match.groups() for match in counted if match], object)
    return np.array(parts, object).T


def _layouts(cells: Array, is_class: IsClass) -> Iterator[tuple[tuple[float, ...], bool, int, list[int]]]:
    """For each column or row that could hold the classes: how well it does, which it is, and those of amounts."""
    numeric = np.vectorize(lambda cell: bool(_AMOUNT.fullmatch(cell)))(cells)
    for turned, grid, numbers in [(False, cells, numeric), (True, cells.T, numeric.T)]:
        for j, (title, *labels) in enumerate(grid.T[:_EDGE] if len(grid) > 1 else ()):
            if amounts := [i for i in range(grid.shape[1]) if i != j and numbers[1:, i].mean() >= 0.5]:
                named = grid[numbers[:, amounts].any(axis=1), j]
                classes = sum(map(is_class, set(named)))
                whole = not any(re.search(r"\d[.,]\d*[1-9]|%", label) for label in labels)
                titled = (title.lower() in _TITLES) - bool(_AMOUNTS.search(title))
                fit = classes, whole, len(named) > 1, titled, not turned, -numbers[1:, j].mean(), bool(title), -j
                yield fit, turned, j, amounts


def _long_form(table: pd.DataFrame, is_class: IsClass) -> pd.DataFrame:
    """A row for each class: its name, then each column of amounts."""
    file, cells = origin(table), _cells(table)
    if not (found := max(_layouts(cells, is_class), default=None)):
        raise InputError(f"{file.name} is no prior. That has two columns: the class, and its share or count.")
    _, turned, j, amounts = found
    grid = cells.T if turned else cells
    rows = np.full(len(grid), table.index[0]) if turned else np.r_[table.index[0] - 1, table.index]
    amounts = [i for i in amounts if grid[0, i]] or amounts  # an exported index has no name
    title = grid[0, j]
    amounts_above = set(grid[0, amounts])
    numbered_by_pandas = amounts_above <= {"0"} or (title == "0" and amounts_above == {"1"} and len(grid) > 2)
    is_title = not title or title.lower() in _TITLES or numbered_by_pandas
    headed = not all(map(_AMOUNT.fullmatch, amounts_above)) or (is_title and not (title and is_class(title)))
    names = ["class", *(["share"] if len(amounts) == 1 else [f"amount {i + 1}" for i in range(len(amounts))])]
    long = pd.DataFrame(grid[:, [j, *amounts]], rows, names, dtype="str").iloc[int(headed) :]
    long.attrs = {"origin": replace(file, typed=names if file.typed or file.is_parquet else ())}
    return long if is_class(long.iat[-1, 0]) else columns.without_total(long)


def read_prior(path: str | Path, is_class: IsClass, how: Reading | None = None) -> dict[str, float]:
    """Each class's count, share or percentage, as given. ``is_class`` tells names from amounts, titles and totals."""
    table = _long_form(read_table(path, how, unique_names=False), is_class)
    labels = columns.labels_of(table, "class")
    given = {name: columns.required_numbers(table, name) for name in table.columns[1:]}
    if (twice := pd.Index(labels).duplicated()).any():
        raise columns.cell_error(table, "class", twice, "is listed twice. Give each class one row.")
    for name, values in given.items():
        if (wrong := (values < 0) | (values > LARGEST)).any():
            raise columns.cell_error(table, name, wrong, "is negative or too large. Give a count or a share.")
    if np.ptp([values / (values.sum() or 1) for values in given.values()], axis=0).sum() > 0.02:
        problem = f"has {len(given)} different sets of numbers for {listed(labels, 3)}"
        raise InputError(f"{path} {problem}. A prior has two columns: the class, and its share or count.")
    finest = max(given.values(), key=lambda values: (np.count_nonzero(values), len(np.unique(values))))
    return dict(zip(labels.tolist(), finest.tolist(), strict=True))
