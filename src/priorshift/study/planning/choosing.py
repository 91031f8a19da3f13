"""A study's models or methods: each a name, or a mapping with ``use``, a ``title`` and parameters to sweep."""

import inspect
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import product
from typing import Any

from priorshift._utils.errors import InputError
from priorshift._utils.registry import Entry
from priorshift.study.choices import Choice, entry_of

Item = str | Mapping[str, Any]
_RESERVED = ("baseline", "gain", "true", "best", "stored", "built_in", "klr", "ccp", "auto")  # summaries look for these


def _check_call(entry: Entry, parameters: Mapping[str, Any], fixed: int) -> None:
    """That the function takes these parameters, after the ``fixed`` arguments that the study gives it."""
    try:
        signature = inspect.signature(entry.load())
        signature.bind(*[None] * fixed, **parameters)
    except TypeError as error:
        remedy = f"It takes ({', '.join(signature.parameters)}). Give values as in {{use: file.py:name, alpha: 0.1}}."
        raise InputError(f"{entry.described} cannot be called: {error}. {remedy}") from None
    except ValueError:  # compiled code has no signature
        return


def _labelled(stem: str, values: Mapping[str, Any], keys: Iterable[str]) -> str:
    listed = ", ".join(f"{key}={values[key]}" for key in keys)
    return f"{stem} ({listed})" if listed else stem


def _expanded(what: str, item: Item, usual: Mapping[str, Mapping[str, Any]]) -> Iterator[Choice]:
    given = {"use": item} if isinstance(item, str) else dict(item)
    entry = entry_of(what, given.pop("use"))
    title = given.pop("title", None)
    defaults = usual.get(entry.given, {})
    swept = [key for key in given if isinstance(given[key], list) and not isinstance(defaults.get(key), list)]
    fixed = [key for key in given if key not in swept and not title]
    for combination in product(*map(given.get, swept)):  # type: ignore[arg-type]
        values = given | dict(zip(swept, combination, strict=True))
        shown, family = (_labelled(title or entry.title, values, keys) for keys in (fixed + swept, fixed))
        name = _labelled(entry.name, values, values) if entry.built_in else shown
        source_prior = values.pop("source_prior", None) if what == "model" else None
        if values or not entry.built_in:
            _check_call(entry, {**defaults, **values}, fixed=entry.built_in or what == "method")
        yield Choice(what, entry.given, name, {**defaults, **values}, shown, family, swept, source_prior)


def check_distinct(what: str, names: Iterable[str], taken: Collection[str] = ()) -> None:
    for name, count in Counter(names).items():
        if count > 1 or name in taken:
            raise InputError(f"A {what} would be called {name!r}, which is taken. List it once, or rename one.")


def chosen(what: str, items: Iterable[Item], usual: Mapping[str, Mapping[str, Any]]) -> dict[str, Choice]:
    """One for each combination of an item's swept values, by name. ``usual`` has built-in ones' other parameters."""
    found = [choice for item in items for choice in _expanded(what, item, usual)]
    check_distinct(what, (choice.name for choice in found), set(_RESERVED) - {choice.use for choice in found})
    check_distinct(what, (choice.title for choice in found))
    return {choice.name: choice for choice in found}
