"""Which spellings of a class, a group or a category are one."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from priorshift._utils.errors import InputError, listed
from priorshift.core.arrays import Array
from priorshift.tables.missing import MISSING
from priorshift.tables.times import in_time

_NUMBER = re.compile(r"[+-]?[0-9]{1,25}(?:\.[0-9]{1,25}(?:e[+-]?[0-9]{1,2})?|,[0-9]{1,2})?")
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]*)(?:[.,]0)?")
_SHORT_WORDS = ("no", "ok", "on", "off", "all", "in")


def folded(name: str) -> str:
    """Without letter case, padding, and the ways in which programs write accents and spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def canonical(name: str) -> str:
    """The same, and a number by its value."""
    word = re.sub(r"(?<=\w)\.$", "", folded(name))
    return f"{Decimal(word.replace(',', '.')).normalize():f}" if _NUMBER.fullmatch(word) else word


def _keys(names: Sequence[str], title: str = "") -> list[str | float]:
    """Equal for names that may be one: their times if all of them are times, and else their letters or values."""
    filled = [name for name in names if name.strip().lower() not in MISSING]
    times = dict(zip(filled, found[0].tolist(), strict=True)) if (found := in_time(filled, title)) else {}
    return [times[name] if name in times else canonical(name) for name in names]


def _surely_one(key: str | float, names: Sequence[str]) -> bool:
    """A word means the same in capitals. A short code such as Aa, or digits such as 007 and 3.10, may not."""
    bare = {unicodedata.normalize("NFC", " ".join(name.split())).removesuffix(".") for name in names}
    if not isinstance(key, str) or len(bare) == 1 or all(map(_WHOLE.fullmatch, bare)):
        return True
    words = [word for name in bare for word in re.findall(r"[^\W\d_]+", name)]
    usual = all(word in (word.lower(), word.upper(), word.title()) for word in words)
    return usual and (len(set(filter(str.isalpha, key))) > 2 or key in _SHORT_WORDS)


def respellings(names: Sequence[str], title: str = "") -> Iterator[tuple[list[str], bool]]:
    """Each set of distinct names that may be one, and whether it surely is."""
    alike = defaultdict(list)
    for name, key in zip(names, _keys(names, title), strict=True):
        alike[key].append(name)
    return ((same, _surely_one(key, same)) for key, same in alike.items() if len(same) > 1)


def unified(
    cells: Array | pd.Series, title: str, doubt: str | None, choice: str | None = None
) -> tuple[Array, list[str]]:
    """Text with each name in its commonest spelling, and a note on each that had others.

    The user's ``choice`` is to "merge" or to "keep" them all. Without one, spellings that may differ raise the error
    ``doubt``, which has a place for them, or else stay apart.
    """
    codes, names = pd.factorize(cells)
    counts = dict(zip(names, np.bincount(codes), strict=True))
    chosen = dict[str, str]()
    notes = []
    for alike, sure in respellings(list(counts), title) if choice != "keep" else ():
        if sure or choice:
            usual = min(alike, key=lambda name: (len(name) * bool(_WHOLE.fullmatch(name)), -counts[name], name))
            chosen |= dict.fromkeys(alike, usual)
            notes.append(f"{listed([name for name in alike if name != usual], 4)} counts as {listed([usual])}.")
        elif doubt:
            raise InputError(doubt.replace("{}", listed(sorted(alike), 6)))
    spelt = np.array([chosen.get(name, name) for name in names], np.object_)
    return spelt[codes], notes


def with_unified_categories(text: Array) -> Array:
    """In place, for each column of features. Where spellings may differ, a model loses little by keeping them apart."""
    for cells in text.T:
        cells[:] = unified(cells, "", None)[0]
    return text


def match_names(wanted: Sequence[str], present: Collection[str]) -> dict[str, str]:
    """For each wanted name that is there: itself, or else the only name that differs from it only in case."""
    found = {name: name for name in wanted if name in present}
    spare: dict[str, list[str]] = {}
    for name in set(present) - set(found) if len(found) < len(wanted) else ():
        spare.setdefault(folded(name), []).append(name)
    lacking = {name: folded(name) for name in wanted if name not in found}
    for name, key in lacking.items():
        if len(spare.get(key, ())) == 1 and list(lacking.values()).count(key) == 1:
            found[name] = spare[key][0]
    return found


def candidates(labels: Sequence[str], classes: Collection[str]) -> dict[str, list[str]]:
    """For each label that spells a class: itself, or else each class that it may be a spelling of."""
    exact = set(classes)
    others = [label for label in dict.fromkeys(labels) if label not in exact]
    alike = defaultdict(list)
    keys = _keys([*classes, *others]) if others else []
    for name, key in zip(classes, keys, strict=False):
        alike[key].append(name)
    found = {label: alike[key] for label, key in zip(others, keys[len(classes) :], strict=True) if key in alike}
    return found | {label: [label] for label in labels if label in exact}


def match_labels(labels: Sequence[str], classes: Collection[str], where: str) -> dict[str, str]:
    """The class of each label that has one. So 1.0 is the class 1, as one missing label makes pandas write it."""
    found = candidates(labels, classes)
    for label, names in found.items():
        if len(names) > 1:
            raise InputError(f"{where} has {listed([label])}, which could be any of {listed(names)}. Spell it as one.")
    return {label: names[0] for label, names in found.items()}
