"""Merge the user's settings into the defaults, and hold them to the closed schema."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from priorshift._utils.errors import InputError, suggestion
from priorshift.study import designs

_WORDS = {"null": None, "none": None, "~": None, "true": True, "false": False}
_TYPES = {type(None): {"null"}, bool: {"boolean"}, int: {"integer", "number"}, float: {"number"}}


def merged(base: Any, override: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(override, Mapping):
        return {**base, **{key: merged(base.get(key), value) for key, value in override.items()}}
    return override


def _meant(text: str) -> Any:
    """The number, truth value or null that the text spells, or else the text."""
    if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return _WORDS.get(text.lower(), text)


def _as_typed(value: Any, schema: Mapping[str, Any], path: str) -> Any:
    """Give a value the type that its key wants, and refuse unknown keys.

    Snakemake's ``--config`` leaves nested values as text, YAML reads 1e-3 as text, and people write lists as a,b.
    """
    kinds = set(re.findall(r"\w+", str(schema.get("type", ""))))
    if isinstance(value, Mapping) and "object" in kinds:
        known = schema.get("properties", {})
        others = schema.get("additionalProperties")
        for key in map(str, value):
            if key not in known and not others:
                homes = [f"{path}{name}.{key}" for name, part in known.items() if key in part.get("properties", {})]
                raise InputError(
                    f"The config has no key {path + key!r}. {suggestion(*(homes[0], homes) if homes else (key, known))}"
                )
        return {str(key): _as_typed(item, known.get(key, others), f"{path}{key}.") for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_as_typed(item, schema.get("items", schema), path) for item in value]
    meant = _meant(value) if isinstance(value, str) else value
    if not kinds:  # a parameter, which may be of any type
        return value if meant is None and value != "null" else meant
    if kinds & _TYPES.get(type(meant), set()) or (isinstance(meant, float) and "integer" in kinds):
        return int(meant) if isinstance(meant, float) and meant.is_integer() else meant
    if "string" in kinds:
        return str(value) if isinstance(value, int) else value
    if "array" in kinds and isinstance(value, str | int | float):
        return _as_typed([part.strip() for part in str(value).split(",") if part.strip()], schema, path)
    return value


@cache
def shipped(root: Path, file: str) -> dict[str, Any]:
    return yaml.load((root / file).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def validated(root: Path, config: Mapping[str, Any], *part: str) -> dict[str, Any]:
    """Typed, and valid by the schema or by one ``part`` of its definitions. A design's own settings may be anything."""
    schema = shipped(root, "workflow/schemas/config.schema.yaml")
    for name in designs.names():
        schema["$defs"]["study"]["properties"] |= {
            key: {"description": "Any value."} for key in designs.Design.named(name).DEFAULTS
        }
    for name in part:
        schema = schema["$defs"][name]
    typed = _as_typed(config, schema, "")
    if error := jsonschema.exceptions.best_match(jsonschema.Draft202012Validator(schema).iter_errors(typed)):
        key = ".".join(map(str, error.absolute_path))
        remedy = error.schema.get("description", "config.yaml shows a valid value and explains it. Put text in quotes.")
        raise InputError(f"The config key {key!r} is wrong: {error.message}. {remedy}")
    return typed
