"""Functions by name.

A built-in entry is one file in its registry's folder. Its ``TITLE`` and ``NEEDS`` are literals, read without running
the file, so that listing the entries imports nothing heavy. Anyone else's entry is ``file.py:name`` or ``module:name``.
"""

import ast
import hashlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from priorshift._utils.errors import InputError, MethodError, blaming, suggestion


@cache
def _run_file(path: Path) -> ModuleType:
    """As when Python runs it, the file can import its neighbours."""
    spec = util.spec_from_file_location(f"_priorshift_{hashlib.sha256(bytes(path)).hexdigest()[:12]}", path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = util.module_from_spec(spec)
    sys.path.append(str(path.parent))
    spec.loader.exec_module(module)
    return module


def _import(name: str) -> ModuleType:
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    return import_module(name)


@dataclass(frozen=True)
class Entry:
    """``name`` stands for the entry in outputs, and ``described`` in messages."""

    name: str
    title: str
    described: str
    load: Callable[[], Callable[..., Any]]
    needs: tuple[str, ...]
    file: Path | None = None
    built_in: bool = False


@dataclass(frozen=True)
class Registry:
    """Each file of ``package`` defines ``function``. Anyone else's function is taken to have ``usual_needs``."""

    what: str
    package: str
    function: str
    usual_needs: tuple[str, ...] = ()

    @property
    def _folder(self) -> Path:
        return Path(__file__).parents[2].joinpath(*self.package.split("."))

    def names(self) -> list[str]:
        return sorted(file.stem for file in self._folder.glob("[!_]*.py"))

    def entry(self, given: str | Callable[..., Any]) -> Entry:
        """From a built-in name, ``file.py:name``, ``module:name``, or a function."""
        if callable(given):
            name = getattr(given, "__name__", type(given).__name__)
            return Entry(name, name, f"The {self.what} {name!r}", lambda: given, self.usual_needs)
        if isinstance(given, str) and ":" in given:
            return self._outside(given)
        if given not in self.names():
            remedy = suggestion(str(given), self.names())
            raise InputError(f"There is no {self.what} {given!r}. {remedy} Your own is named as file.py:name.")
        file = self._folder / f"{given}.py"
        literals = {
            target.id: ast.literal_eval(node.value)
            for node in ast.parse(file.read_bytes()).body
            if isinstance(node, ast.Assign)
            for target in node.targets
            if isinstance(target, ast.Name) and target.id in ("TITLE", "NEEDS")
        }

        def load() -> Callable[..., Any]:
            return getattr(import_module(f"{self.package}.{given}"), self.function)

        described = f"The {self.what} {given!r}"
        return Entry(given, literals["TITLE"], described, load, literals.get("NEEDS", ()), file, built_in=True)

    def _outside(self, given: str) -> Entry:
        (home, _, name), described = given.rpartition(":"), f"The {self.what} {given!r}"
        if home.endswith(".py") and not Path(home).expanduser().is_file():
            raise MethodError(f"{described} needs the file {home}, which does not exist. Correct the path.")
        with blaming(described):
            module = _run_file(Path(home).expanduser().resolve()) if home.endswith(".py") else _import(home)
        if not callable(function := getattr(module, name, None)):
            remedy = suggestion(name, [key for key, value in vars(module).items() if callable(value)])
            raise MethodError(f"{described} does not exist: {home} has no function {name!r}. {remedy}")
        file = Path(module.__file__) if module.__file__ else None
        return Entry(name, name, described, lambda: function, self.usual_needs, file)
