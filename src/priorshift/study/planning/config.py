"""Merge the user's settings into the defaults, and hold them to the closed schema."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from priorshift._utils.errors import InputError, suggestion
from priorshift.study.planning.names import Names

_WORDS = {"null": None, "none": None, "~": None, "true": True, "false": False}


def merged(base: Any, override: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(override, Mapping):
        return {**base, **{str(key): merged(base.get(str(key)), value) for key, value in override.items()}}
    return merged({}, override) if isinstance(override, Mapping) else override


def _number(value: Any) -> Any:
    try:
        number = float(value)
    except (TypeError, ValueError):
        return value
    if isinstance(value, bool) or not math.isfinite(number):
        return str(value)
    return int(number) if number.is_integer() else number


def _as_typed(value: Any, schema: Mapping[str, Any], path: str) -> Any:
    """Give a value the type that its key wants, and refuse unknown keys.

    Snakemake's ``--config`` leaves nested values as text, YAML reads 1e-3 as text, and people write lists as a,b.
    """
    kinds = schema.get("type", [])
    kinds = [kinds] if isinstance(kinds, str) else kinds
    if isinstance(value, Mapping) and "object" in kinds:
        known, others = schema.get("properties", {}), schema.get("additionalProperties")
        for key in value:
            if key not in known and not others:
                homes = [f"{s}.{key}" for s, part in known.items() if key in part.get("properties", {})]
                remedy = f"Did you mean {path + homes[0]!r}?" if homes else suggestion(key, known)
                raise InputError(f"The config has no key {path + key!r}. {remedy}")
        return {key: _as_typed(item, known.get(key, others), f"{path}{key}.") for key, item in value.items()}
    if isinstance(value, str) and value.lower() in _WORDS:
        word = _WORDS[value.lower()]
        value = word if ("null" if word is None else "boolean") in kinds else value
    if isinstance(value, str | int | float) and {"integer", "number"} & set(kinds):
        value = _number(value)
        if not isinstance(value, str):
            return value
    if isinstance(value, str | int | float) and "array" in kinds and "string" not in kinds:
        value = [part.strip() for part in str(value).split(",") if part.strip()]
    if isinstance(value, list | tuple) and "array" in kinds:
        return [_as_typed(item, schema["items"], path) for item in value]
    return str(value) if isinstance(value, int | float) and "string" in kinds else value


@cache
def shipped(root: Path, file: str) -> dict[str, Any]:
    return yaml.safe_load((root / file).read_bytes())


def load_config(root: Path, overrides: Mapping[str, Any], names: Names) -> dict[str, Any]:
    """The workflow's ``config.yaml`` under ``overrides``, typed and valid."""
    schema, config = shipped(root, "workflow/schemas/config.schema.yaml"), merged(names.defaults, overrides)
    for section in (section for section in names.own if isinstance(config[section], dict)):
        config[section] = config[section] | merged({}, names.own[section])
    config = _as_typed(config, schema, "")
    error = jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(config))
    if error:
        key = ".".join(map(str, error.absolute_path))
        remedy = error.schema.get("description", "config.yaml shows a valid value and explains it.")
        raise InputError(f"The config key {key!r} is wrong: {error.message}. {remedy}")
    return config


def _read_as(files: Iterable[str | Path], settings: Iterable[str]) -> Iterator[tuple[Any, str]]:
    """What each bare word of the overlays and of ``--config`` became, and the word."""
    for file in files:
        for token in yaml.scan(Path(file).read_bytes(), yaml.SafeLoader):
            if isinstance(token, yaml.ScalarToken) and token.plain and token.value[0].isdigit():
                yield yaml.safe_load(token.value), token.value
    for word in (setting.partition("=")[2] for setting in settings):
        for number in (int, float):
            with suppress(ValueError):
                yield number(word), word


def as_spelt(config: Any, files: Iterable[str | Path], settings: Iterable[str]) -> Any:
    """Give back as typed what Snakemake and YAML took for numbers, such as 007. The schema says which are numbers."""
    words = {repr(value): word for value, word in _read_as(files, settings) if repr(value) != word}

    def spelt(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {spelt(key): spelt(item) for key, item in value.items()}
        return [spelt(item) for item in value] if isinstance(value, list) else words.get(repr(value), value)

    return spelt(config)
