"""A model's probabilities or logits. A table's columns are matched to classes by name, never by position."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import LARGEST, SATURATED, Array
from priorshift.tables import columns
from priorshift.tables.numbers import parse_numbers
from priorshift.tables.origin import origin
from priorshift.tables.spelling import folded, match_names
from priorshift.weights.correction import ROUNDING, sum_tolerance

_MANY, _HEAD = 20, 1000  # rows whose range says something; rows that are searched for a further class
# Ours, then those of tidymodels, mlr3, PMML, H2O and R. The first ones say so plainly that one column will do.
_PLAIN = ["p_{}", "p {}", "prob_{}", "proba_{}", "probability_{}"]
_PLAIN += [".pred_{}", "prob.{}", "probability({})", "logit_{}", "p{}"]
_PATTERNS = (_PLAIN[0], "{}", *_PLAIN[1:], "X{}")
# R has a point for each space or sign, and pandas may write 1.0 for 1.
_SPELLINGS: list[Callable[[str], str]] = [
    partial(re.sub, r"\W", "."),
    lambda name: name.removesuffix(".0"),
    "{}.0".format,
    str,
]
_SCORE = re.compile("(?i)score|prob|pred|confidence")


def _matches(pattern: str, classes: Sequence[str], present: Collection[str]) -> dict[str, str]:
    """Each class's column that has this pattern."""
    found: dict[str, str] = {}
    for spell in _SPELLINGS:
        wanted = [pattern.format(spell(name)) for name in classes]
        matched = match_names(wanted, present) if len(set(wanted)) == len(wanted) else {}
        found |= {name: matched[column] for name, column in zip(classes, wanted, strict=True) if column in matched}
    return found


def _numbers(table: pd.DataFrame, names: Iterable[str]) -> dict[str, Array]:
    """The first rows of those of these columns that hold nothing but numbers."""
    found = {}
    head = table.head(_HEAD)
    for name in filter(None, names):
        with suppress(InputError):
            found[name] = parse_numbers(head, name)[0]
    return {name: values for name, values in found.items() if not np.isnan(values).any()}


def _is_probability(values: Array) -> bool:
    return bool(np.abs(values - 0.5).max() <= 0.5 + ROUNDING)


def _readings(
    classes: Sequence[str], present: Collection[str], fractions: Mapping[str, Array]
) -> Iterator[dict[str, str]]:
    """Each way to find the classes' columns. Of two, one will do, unless columns named alike complete it to 1."""
    for pattern in _PATTERNS:
        found = _matches(pattern, classes, present)
        prefix = pattern.partition("{")[0].lower()
        alike = [column for name, column in fractions.items() if name.lower().startswith(prefix)]
        is_part = len(alike) > 1 and np.allclose(sum(alike), 1, atol=0.03)
        if len(found) == len(classes) or (len(classes) == 2 and found and pattern != "X{}" and not is_part):
            yield found


def class_columns(
    table: pd.DataFrame, classes: Sequence[str], without: Collection[str], logits: bool, lister: str
) -> dict[str, str]:
    """Each class's column: its name, bare or as in ``p_<class>``. ``lister`` is the file that the classes come from."""
    present = columns.named_columns(table, without)
    file = origin(table).name
    numbers = _numbers(table, present)
    labels = {name for name, column in numbers.items() if np.isin(column, (0, 1)).all()}
    fractions = {name: column for name, column in numbers.items() if _is_probability(column) and name not in labels}
    remedy = "Of two classes, name one's column with --score and --positive. For predicted labels, use --predicted."
    if not (readings := list(_readings(classes, present, fractions))):
        best = max((_matches(pattern, classes, present) for pattern in _PATTERNS), key=len)
        raise InputError(
            f"{file} has no probability column for the class {listed(name for name in classes if name not in best)} of "
            f"{lister}. Its columns are {listed(present)}. Name each one <class> or p_<class>, spelt alike in all "
            f"files. {remedy}"
        )

    def is_likely(names: set[str]) -> bool:
        return not names <= labels and (names <= {*fractions, *labels}) != logits

    found, *others = [reading for reading in readings if is_likely(set(reading.values()))] or readings
    doubtful = [name for reading in others for name in reading.values()]
    if len(found) == 1 and len(_matches("{}", classes, found.values()) | _matches("p{}", classes, found.values())):
        doubtful += [name for name in fractions if _SCORE.search(name)]  # which a plainer name would overrule
        if set(found.values()) <= labels:
            raise InputError(f"{file} has the column {listed(found.values())}, which looks like labels. {remedy}")
    if doubtful:
        problem = f"It is unclear whether the model's outputs are in {listed(found.values())} or {listed(doubtful)}"
        raise InputError(f"{file}: {problem}. Rename those that are not. {remedy}")
    return found


def column_classes(table: pd.DataFrame, without: Collection[str], logits: bool) -> list[str]:
    """The classes that the columns name, where no file lists them: as in ``p_<class>``, or else bare."""
    present = columns.named_columns(table, without)
    for pattern in _PLAIN[:-1]:
        named = re.compile(re.escape(pattern).replace(r"\{\}", "(.+)"), re.IGNORECASE)
        if len(classes := [found[1] for name in present if (found := named.fullmatch(name))]) > 1:
            return classes
    spreads = {}
    for name, values in _numbers(table, present).items():
        counts_rows = len(values) > 2 and (values % 1 == 0).all() and len(set(values)) == len(values)
        if not counts_rows and (logits or _is_probability(values)):
            spreads[name] = np.ptp(values)
    if len(spreads) < 2 or (logits and max(spreads.values()) > 10 * min(spreads.values())):
        raise InputError(
            f"It is unclear which columns of {origin(table).name} are classes: it has {listed(present)}. Name each one "
            "p_<class>, or list the classes with --source-prior FILE. For predicted labels, use --predicted."
        )
    return list(spreads)


def has_column(table: pd.DataFrame) -> Callable[[str], bool]:
    """Whether a class would have one."""
    present = set(map(folded, table.columns))
    return lambda name: any(
        folded(pattern.format(spell(name))) in present for spell in _SPELLINGS for pattern in _PATTERNS
    )


def labelled_classes(table: pd.DataFrame, labelled: pd.DataFrame, column: str) -> list[str]:
    """The classes of a column of labels. Spellings that each have a column in the table are different classes."""
    given = sorted(set(columns.labels_of(labelled, column)))
    if any(len(set(_matches(pattern, given, table.columns).values())) == len(given) for pattern in _PATTERNS):
        return given
    return sorted(set(columns.classes_of(labelled, column)))


def _misnamed(values: Array) -> str | None:
    """What logits are instead, if they cannot well be logits."""
    alone = values.shape[1] == 1
    many = len(values) >= _MANY
    if values.min() >= -ROUNDING:
        totals = values.sum(axis=1)
        unit = 100 if values.max() > 1 + ROUNDING else 1
        if not alone and (np.abs(totals / unit - 1) <= sum_tolerance(values / unit)).all():
            return "probabilities already: its rows sum to " + str(unit)
        if many and alone and values.any() and (unit == 1 or SATURATED < values.max() <= 100):
            return f"probabilities already: all its values lie from 0 to {unit}"
    if alone and many and values.max() <= ROUNDING and (values > -0.1).sum() >= _MANY / 2:
        return "logarithms of probabilities, not log odds: they stop at 0. Give the other class's column too"
    return None


def as_logits(values: Array, name: str, rows: Sequence[object], flag: str) -> Array:
    """One column is the second of two classes. ``rows`` are named in errors, and ``flag`` is how a user says logits."""
    alone = values.shape[1] == 1
    if (bad := np.isnan(values).any(axis=1) | (not alone and np.isneginf(values).all(axis=1))).any():
        raise InputError(f"{name}, row {rows[int(bad.argmax())]} holds NaN, or no finite logit. Correct it.")
    if instead := _misnamed(values):
        remedy = f" Drop {flag}." if instead.startswith("prob") else ""
        raise InputError(f"{name} holds {instead}.{remedy}")
    return (np.c_[np.zeros_like(values), values] if alone else values).clip(-LARGEST, LARGEST)


def as_probabilities(values: Array, name: str, rows: Sequence[object], flag: str) -> Array:
    """Likewise, rows that sum to 1, from probabilities or percentages that may have been rounded."""
    alone = values.shape[1] == 1
    with np.errstate(invalid="ignore"):
        unit = 100 if abs(np.median(values.sum(axis=1)) - 100) < 5 else 1
        proba = np.c_[1 - values, values] if alone else values / unit
        inside = proba.min(axis=1) >= -ROUNDING
        valid = inside & (np.abs(proba.sum(axis=1) - 1) <= sum_tolerance(proba))
        if not valid.all():
            row = values[valid.argmin()]
            shown = ", ".join(f"{value:.4g}" for value in row[:5]) + (", ..." if len(row) > 5 else "")
            rule = "Give values from 0 to 1, or with a % sign" if alone else "Give rows of 0 or more that sum to 1"
            total = f", which sum to {row.sum():.4g}" if inside[valid.argmin()] else ""
            problem = f"{name}, row {rows[int(valid.argmin())]} is not probabilities: it holds {shown}{total}"
            raise InputError(f"{problem}. {rule}. If these are logits or other scores, use {flag}.")
    proba = proba.clip(0)
    return np.divide(proba, proba.sum(axis=1, keepdims=True), out=proba)


def scores_of(table: pd.DataFrame, names: Iterable[str]) -> Array:
    """The numbers in these columns, which may be infinite."""
    return np.column_stack([columns.required_numbers(table, name) for name in names])


def _check_complete(table: pd.DataFrame, used: Collection[str], values: Array, lister: str) -> None:
    """What other columns have of a row's probability belongs to classes that are not listed."""
    totals = values.sum(axis=1)
    lacking = (100 if totals.max() > 2 else 1) - totals
    if not (np.isfinite(lacking).all() and lacking.max() > 1e-6 and values.min() >= -ROUNDING):
        return
    others = _numbers(table, table.columns.difference(list(used)))
    found = {
        name: column
        for name, column in others.items()
        if column.any() and ((column >= 0) & (column <= lacking + 0.02)).all()
    }
    if found and np.abs(lacking - sum(found.values())).sum() < np.abs(lacking).sum() / 4:
        raise InputError(
            f"{lister} lacks a class for the column {listed(found)} of {origin(table).name}, without which the "
            "probabilities do not sum to 1. It must have every class of the model."
        )


def outputs_of(
    table: pd.DataFrame, classes: Sequence[str], found: Mapping[str, str], logits: bool, lister: str, flag: str
) -> Array:
    """Probabilities or logits in the order of the classes, from the columns that were ``found`` for them."""
    used = [found[name] for name in classes if name in found]
    values = scores_of(table, used)
    if len(used) > 1 and not logits:
        _check_complete(table, used, values[:_HEAD], lister)
    values = (as_logits if logits else as_probabilities)(values, origin(table).name, table.index, flag)
    return values if classes[-1] in found else values[:, ::-1].copy()
