"""A sheet of random rows to label. It shows nothing of the model's opinion, which would sway the labels."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError
from priorshift.core.arrays import Array, stream
from priorshift.labels.keys import KEY, LABEL, identifier, keys
from priorshift.tables import columns
from priorshift.tables.identifiers import named_as_identifier
from priorshift.tables.order import Groups
from priorshift.tables.origin import Reading
from priorshift.tables.reader import read_table

_OPINION = re.compile(
    r"(?i)^(input_)*p[_ ]|^(model_?)?(score|margin|entropy|decision)$|y_?hat"
    r"|(?<![a-z])(preds?|predict(ed|ions?)|prob(a|s|ability|abilities)?|logits?|confidence)(?![a-z])"
)
_TESTED, _CLASSES = 1000, 20  # rows and outputs that a column is compared with, for time alone


def named_as_opinion(name: str) -> bool:
    return bool(_OPINION.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def _follows(cells: Array, output: Array) -> bool:
    """Whether the cells are numbers that only rise or only fall with the output, or a few names for its stretches."""
    ordered = cells[np.argsort(output, kind="stable")]
    codes = pd.factorize(ordered)[0]
    numbers = pd.to_numeric(ordered, errors="coerce").astype(float)
    in_stretches = (np.diff(codes) >= 0).all() and codes.max() < len(codes) / 4
    return bool(codes.max() and (in_stretches or (np.diff(numbers) >= 0).all() or (np.diff(numbers) <= 0).all()))


def opinions(table: pd.DataFrame, spared: Collection[str], proba: Array | None = None) -> list[str]:
    """The columns that are named like a model's output, or that repeat these ones in another form."""
    names = [name for name in columns.named_columns(table, spared) if not named_as_identifier(name)]
    if proba is None:
        return list(filter(named_as_opinion, names))
    rows = stream("opinions").permutation(len(table))[:_TESTED]
    part = table.iloc[rows]
    tested = proba[rows]
    outputs = [tested.argmax(axis=1), tested.max(axis=1), *tested.T[:_CLASSES]]
    repeats = [name for name in names if any(_follows(columns.text_of(part, name), output) for output in outputs)]
    return [name for name in names if name in repeats or named_as_opinion(name)]


def sheet(
    table: pd.DataFrame, groups: Groups, size: int, known: Array, shown: Sequence[str], used: Sequence[str]
) -> pd.DataFrame:
    """``size`` rows of each group. They start with its ``known`` ones, so that a larger sheet loses no label."""
    chosen = []
    for name, rows in zip(groups.names, groups.rows, strict=True):
        done = rows[known[rows] != ""]
        others = stream("to label", name).permutation(rows)
        chosen += [done, others[known[others] == ""][: max(size - len(done), 0)]]
    rows = np.concatenate(chosen)
    shown = [name for name in shown if name not in ("", KEY, LABEL)]
    found = {KEY: keys(table, rows, shown, used, identifier(table, shown, groups.titles)), LABEL: known[rows]}
    return pd.DataFrame(found | {name: columns.text_of(table.iloc[rows], name) for name in shown})


def check_unfilled(path: str, how: Reading) -> None:
    if Path(path).is_file() and Path(path).stat().st_size:
        table = read_table(path, how)
        if LABEL not in table.columns or (columns.text_of(table, LABEL) != "").any():
            raise InputError(f"--to-label {path} exists, and may hold labels that would be lost. Choose another name.")
