"""A study's estimators: a name, or a mapping with ``use``, a ``title`` and parameters, whose lists are swept."""

import hashlib
import inspect
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import product
from typing import Any

from priorshift._utils.errors import InputError, suggestion
from priorshift._utils.registry import Entry
from priorshift.adaptation.estimators import ESTIMATORS


@dataclass(frozen=True)
class Method:
    """An estimator with values for its parameters. The methods of one sweep share their ``family``."""

    use: str
    name: str
    title: str
    family: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    swept: tuple[str, ...] = ()

    @property
    def entry(self) -> Entry:
        entry = ESTIMATORS.entry(self.use)
        function = partial(_bound, entry, self.arguments)
        described = entry.described + (f" as {self.name}" if self.name != entry.name else "")
        return replace(entry, name=self.name, title=self.title, described=described, load=function)

    @property
    def file_name(self) -> str:
        if re.fullmatch(r"[a-z0-9_]{1,60}", self.name):
            return self.name
        plain = re.sub(r"[^a-z0-9]+", "_", self.name.lower()).strip("_")[:40]
        return f"{plain}-{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"

    def for_job(self) -> dict[str, Any]:
        """What a job needs to make it again. A title is for the summaries alone."""
        return {key: asdict(self)[key] for key in ("use", "name", "arguments")} | {"title": ""}


def _bound(entry: Entry, arguments: Mapping[str, Any]) -> Any:
    return partial(entry.load(), **arguments)


def _typed(value: Any) -> Any:
    """``--config`` leaves nested values as text, and YAML reads 1e-3 as text."""
    if isinstance(value, str) and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", value):
        return int(value) if value.lstrip("+-").isdigit() else float(value)
    return (
        {"True": True, "true": True, "False": False, "false": False}.get(value, value)
        if isinstance(value, str)
        else value
    )


def _check(entry: Entry, values: Mapping[str, list[Any]]) -> None:
    for key, own in values.items():
        if not own:
            raise InputError(f"{entry.described} has an empty list for {key!r}. Give one value or more.")
    if entry.built_in and not values:
        return
    try:
        signature = inspect.signature(entry.load())
    except ValueError:  # compiled code
        return
    known = list(signature.parameters.values())[1:]
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in known):
        for key in (key for key in values if key not in [parameter.name for parameter in known]):
            remedy = suggestion(key, [parameter.name for parameter in known]) if known else "It takes none."
            raise InputError(f"{entry.described} has no parameter {key!r}. {remedy}")
    try:
        signature.bind(None, **values)
    except TypeError as error:
        remedy = "It takes the evidence first; give other values as in {use: file.py:name, alpha: 0.1}."
        raise InputError(f"{entry.described} cannot be called: {error}. {remedy}") from None
    for key, value in ((key, value) for key, own in values.items() for value in own if entry.built_in):
        least = "0 or more" if key == "alpha" else "above 0"
        if type(value) not in (int, float) or not (0 < value < 1e100 or (value == 0 and key == "alpha")):
            raise InputError(f"{entry.described} cannot take {key}={value!r}. Give a number that is {least}.")


def _labelled(stem: str, values: Mapping[str, Any]) -> str:
    return stem + (f" ({', '.join(f'{key}={value}' for key, value in values.items())})" if values else "")


def methods_of(item: str | Mapping[str, Any]) -> Iterator[Method]:
    """One for each combination of the swept values. A title stands for the values that are not swept."""
    given = {"use": item} if isinstance(item, str) else dict(item)
    entry, title = ESTIMATORS.entry(given.pop("use")), given.pop("title", None)
    swept = tuple(key for key, value in given.items() if isinstance(value, list))
    values = {key: list(map(_typed, value if key in swept else [value])) for key, value in given.items()}
    _check(entry, values)
    for combination in product(*values.values()):
        arguments = dict(zip(values, combination, strict=True))
        fixed = {key: value for key, value in arguments.items() if key not in swept and not title}
        shown = _labelled(title or entry.title, {key: arguments[key] for key in arguments if key in (*swept, *fixed)})
        name = _labelled(entry.name, arguments) if entry.built_in else shown
        yield Method(entry.given, name, shown, _labelled(title or entry.title, fixed), arguments, swept)
