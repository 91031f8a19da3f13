"""Whose entry a name in the config means. One with its own source replaces ours; any other merges with ours."""

from collections.abc import Mapping
from typing import Any

SECTIONS = ("benchmark", "comparison", "diagnostics", "theory")  # studies that have their own part of the config
_SOURCES = {"data": ("file", "url", "openml", "generated", "probabilities", "logits"), "studies": ("datasets",)}


class Names:
    """``given`` has the user's entries under ``data`` and ``studies``, and ``own`` those that replace any of ours."""

    def __init__(self, defaults: Mapping[str, Any], overrides: Mapping[str, Any]) -> None:
        self.defaults, self.given = defaults, {section: _entries(overrides.get(section)) for section in _SOURCES}
        self.main = str(overrides.get("study") or defaults["study"])
        if self.main in {*defaults["data"], *self.given["data"]}:  # a study of that data set alone
            self.given["studies"][self.main] = {"datasets": [self.main]} | self.given["studies"].get(self.main, {})
        self.own = {
            section: {name: entry for name, entry in entries.items() if set(_SOURCES[section]) & set(entry)}
            for section, entries in self.given.items()
        }

    @property
    def our_studies(self) -> list[str]:
        ours = [name for name in self.defaults["studies"] if name not in self.own["studies"]]
        return ours + [name for name in SECTIONS if name not in self.given["studies"]]

    def inheritance(self, section: str, name: str) -> str | None:
        """What the user's entry takes from ours of the same name, in words."""
        ours = self.defaults[section].get(name, {})
        if section == "studies" and name in SECTIONS and name in self.our_studies:
            ours = self.defaults[name]
        named = name in self.given[section] or name == self.main != self.defaults["study"]
        given = self.given[section].get(name, {})
        taken = "; ".join(f"{key}: {value!s:.50}" for key, value in ours.items() if key not in given)
        if not (named and taken) or name in self.own[section]:
            return None
        remedy = f"To keep it apart, give it `{_SOURCES[section][0]}` or another name."
        return f"{section}.{name} inherits from the built-in entry of that name ({taken}). {remedy}"


def _entries(section: Any) -> dict[str, Any]:
    """The schema refuses whatever else is there."""
    entries = section.items() if isinstance(section, Mapping) else ()
    return {str(name): entry for name, entry in entries if isinstance(entry, Mapping)}
