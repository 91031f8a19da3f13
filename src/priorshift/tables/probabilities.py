"""Tables of class probabilities and of class shares. Both are matched to classes by name, never by position."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array, softmax
from priorshift.tables import columns
from priorshift.tables.numbers import parse_numbers
from priorshift.tables.reader import read_table
from priorshift.weights.correction import sum_tolerance

# Ours, then those of tidymodels, mlr3, PMML, H2O and R. The first ones say so plainly that one column will do.
_PLAIN = ["p_{}", "p {}", "prob_{}", "proba_{}", "probability_{}"]
_PLAIN += [".pred_{}", "prob.{}", "probability({})", "logit_{}", "p{}"]
_AMOUNTS = re.compile(
    r"(?<![a-z])(n|count|share|prior|percent(age)?|prop(ortion)?|freq(uency)?|prob(ability)?)s?(?![a-z])"
)
_PATTERNS = (_PLAIN[0], "{}", *_PLAIN[1:], "X{}")


def _matches(pattern: str, classes: Sequence[str], present: Collection[str]) -> dict[str, str]:
    """Each class's column, also as R spells names: with a point for each space or sign."""
    found: dict[str, str] = {}
    for spell in (lambda name: re.sub(r"\W", ".", name), str):
        wanted = [pattern.format(spell(name)) for name in classes]
        matched = columns.match_names(wanted, present) if len(set(wanted)) == len(wanted) else {}
        found |= {name: matched[column] for name, column in zip(classes, wanted, strict=True) if column in matched}
    return found


def _has_partners(table: pd.DataFrame, column: str, pattern: str, present: Collection[str]) -> bool:
    """Whether columns that are named alike complete this one's probabilities, so that it is not alone."""
    head, start = table.head(200), pattern.partition("{")[0].lower()
    values = {name: parse_numbers(head, name)[0] for name in present if name.lower().startswith(start)}
    alike = [
        own for name, own in values.items() if name == column or ((own >= 0) & (own <= 1) & (own % 1 > 0).any()).all()
    ]
    return len(alike) > 1 and bool(np.allclose(np.sum(alike, axis=0), 1, atol=0.03))


def class_columns(table: pd.DataFrame, classes: Sequence[str], without: Collection[str] = ()) -> dict[str, str]:
    """Each class's column: its name, bare or as in ``p_<class>``. Of two classes, one may lack a column."""
    present = [name for name in table.columns if name and name not in without]
    matches = {pattern: _matches(pattern, classes, present) for pattern in _PATTERNS}
    best = max(matches, key=lambda pattern: len(matches[pattern]))
    if len(classes) == 2 and (len(matches[best]) < 2 or best == "X{}"):
        for pattern in (*_PLAIN, "{}"):
            found = matches[pattern]
            if len(found) == 1 and not _has_partners(table, next(iter(found.values())), pattern, present):
                return found
    if missing := [name for name in classes if name not in matches[best]]:
        alone = " Or give one class's column with --score and --positive." * (len(classes) == 2)
        raise InputError(
            f"{table.attrs['name']} has no probability column for the class {listed(missing)}. Its columns are "
            f"{listed(present)}. Name each one <class> or p_<class>, with the classes spelt alike in all files.{alone}"
        )
    return matches[best]


def has_column(table: pd.DataFrame, name: str) -> bool:
    return any(_matches(pattern, [name], table.columns) for pattern in _PATTERNS)


def _check_sums(table: pd.DataFrame, names: Sequence[str], proba: Array, without: Collection[str]) -> None:
    totals = proba.sum(axis=1)
    if (wrong := np.abs(totals - 1) > sum_tolerance(proba)).any():
        others = [name for name in table.columns if name and name not in {*names, *without}]
        hint = f" If {listed(others)} holds a class, that class is missing from the other file." if others else ""
        raise InputError(
            f"{table.attrs['name']}, row {table.index[wrong.argmax()]}: the columns {listed(names)} sum to "
            f"{totals[wrong.argmax()]:.4g}, not 1. Give probabilities of all classes, or add --logits.{hint}"
        )


def probabilities_of(
    table: pd.DataFrame, classes: Sequence[str], found: Mapping[str, str], logits: bool, without: Collection[str] = ()
) -> Array:
    """Rows that sum to 1, from logits, or from probabilities or percentages that may have been rounded."""
    values, alone = np.zeros((len(table), len(classes))), len(found) == 1
    for name, column in found.items():
        values[:, classes.index(name)] = cells = columns.numbers_of(table, column, allow_missing=False)
        if not logits and (wrong := (cells < 0) | (alone & (cells > 1))).any():
            remedy = "Give values from 0 to 1 or with a % sign" if alone else "Give probabilities"
            raise columns.cell_error(table, column, wrong, f"is not a probability. {remedy}, or add --logits.")
    if logits:
        if not alone and len(table) > 1 and values.min() >= 0 and np.allclose(values.sum(axis=1), 1, atol=0.01):
            raise InputError(f"{table.attrs['name']} holds probabilities already: its rows sum to 1. Drop --logits.")
        return softmax(values)
    if alone:
        values[:, 1 - classes.index(next(iter(found)))] = 1 - values.sum(axis=1)
    if abs(np.median(values.sum(axis=1)) - 100) < 5:
        values /= 100
    _check_sums(table, [found[name] for name in classes if name in found], values, without)
    values /= values.sum(axis=1, keepdims=True)
    return values


def _without_extras(table: pd.DataFrame) -> pd.DataFrame:
    """The class column and one of numbers, if the rest are remarks or the same mix in another unit."""
    label = next(iter(columns.match_names(["class", "label"], table.columns).values()), table.columns[0])
    numbers = {name: parse_numbers(table, name)[0] for name in table.columns if name != label}
    numbers = {name: values for name, values in numbers.items() if np.isnan(values).mean() <= 0.5}
    if not numbers or not all(0 < values.sum() < np.inf for values in numbers.values()):
        return table  # a column with a bad cell may be the one that was meant
    mixes = {name: values / values.sum() for name, values in numbers.items()}
    if np.ptp(list(mixes.values()), axis=0).sum() > 0.02:
        return table
    return table[[label, max(mixes, key=lambda name: len(np.unique(mixes[name])))]]  # the least rounded


def _amounts_first(table: pd.DataFrame) -> bool:
    """The column of numbers holds the amounts. Where the classes are numbers too, the header must say so."""
    numeric = [cells.astype("str").str.fullmatch(r"[\d\s.,%eE+'-]*\d[\s%]*").mean() > 0.5 for _, cells in table.items()]
    named = [bool(_AMOUNTS.search(name.lower())) for name in table.columns]
    return numeric > numeric[::-1] if numeric[0] != numeric[1] else named > named[::-1]


def _long_form(table: pd.DataFrame) -> pd.DataFrame:
    """Two columns, class and value, from the ways that people lay out a prior."""
    if table.shape[1] > 2 and table.columns[0] == "":  # an exported index
        table = table.iloc[:, 1:]
    if table.shape[1] > 2 and len(table) > 1 and table.columns.is_unique:
        table = _without_extras(table)
    header, attrs = list(table.columns), table.attrs
    if len(table) == 1 and not parse_numbers(table.iloc[:, :1], header[0])[1].any():
        if len(header) == 2 and re.fullmatch(r"\d*[.,]\d+|.*%", header[1]):
            cells = [header, table.iloc[0].tolist()]  # no header, and numbers as classes
        else:
            cells = [list(pair) for pair in zip(header, table.iloc[0], strict=True)]  # a column a class
        long = pd.DataFrame(cells, index=[table.index[0]] * len(cells))
    elif len(header) != 2:
        remedy = "A prior has two: the class, and its share or count."
        raise InputError(f"{attrs['name']} has {len(header)} columns. {remedy}")
    else:
        long = table.set_axis([0, 1], axis=1)
        if _amounts_first(table):
            long = long[[1, 0]]
        elif header[0] and re.fullmatch(r"[\d\s.,]*\d(?:[eE][+-]?\d+)?\s*%?", header[1]):  # no header
            long = pd.concat([pd.DataFrame([header], index=[table.index[0] - 1]), long.astype("str")])
    long = long.set_axis(["class", "share"], axis=1)
    long.attrs = attrs | {"typed": {"share"} if attrs["typed"] else ()}
    return long


def read_prior(path: str | Path) -> dict[str, float]:
    """Each class's count, share or percentage, as given."""
    table = columns.without_total(_long_form(columns.without_total(read_table(path, unique_names=False))))
    labels, values = columns.labels_of(table, "class"), columns.numbers_of(table, "share", allow_missing=False)
    if (twice := pd.Index(labels).duplicated()).any():
        raise columns.cell_error(table, "class", twice, "is listed twice. Give each class one row.")
    if (values < 0).any():
        raise columns.cell_error(table, "share", values < 0, "is negative. Give a count, a share or a percentage.")
    return dict(zip(labels.tolist(), values.tolist(), strict=True))
