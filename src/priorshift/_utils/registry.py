"""Functions by name.

A built-in entry is one file in its registry's folder. Its ``TITLE`` and ``NEEDS`` are literals, read without running
the file, so that listing the entries imports nothing heavy. Anyone else's entry is ``file.py:name`` or ``module:name``.
"""

import ast
import hashlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module, invalidate_caches, util
from pathlib import Path
from types import ModuleType
from typing import Any

from priorshift._utils.errors import InputError, MethodError, blaming, suggestion


def _search(folder: Path) -> None:
    """Last, so that a user's random.py or pandas.py hides nothing."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    invalidate_caches()


def _leads_to(name: str, home: Path) -> bool:
    spec = util.find_spec(name)
    places = [spec.origin, *(spec.submodule_search_locations or [])] if spec else []
    return any(Path(place).resolve() in (home, home.with_suffix(".py")) for place in filter(None, places))


def _import_file(path: Path) -> ModuleType:
    """By its shortest name that is not taken, which other processes can import too, as unpickling needs."""
    for folder in (folder for folder in path.parents if not (folder / "__init__.py").is_file()):
        first, *others = path.relative_to(folder).with_suffix("").parts
        if "." in first or any("." in part for part in others):
            break
        _search(folder)
        if _leads_to(first, folder / first):
            return import_module(".".join([first, *others]))
    # No import can name it, as with v1.2.py. It is still one module in this process.
    spec = util.spec_from_file_location(f"_priorshift_{hashlib.sha256(bytes(path)).hexdigest()[:12]}", path)
    assert spec and spec.loader
    if spec.name not in sys.modules:
        spec.loader.exec_module(sys.modules.setdefault(spec.name, util.module_from_spec(spec)))
    return sys.modules[spec.name]


@dataclass(frozen=True)
class Entry:
    """``name`` stands for the entry in outputs, and ``described`` in messages. It was asked for as ``given``."""

    name: str
    title: str
    described: str
    load: Callable[[], Callable[..., Any]]
    needs: tuple[str, ...]
    file: Path | None = None
    built_in: bool = False
    data_files: tuple[Path, ...] = ()
    given: str = ""


def outside(what: str, given: str, needs: tuple[str, ...] = ()) -> Entry:
    """Anyone's function, from ``file.py:name`` or ``module:name``."""
    home, _, name = given.rpartition(":")
    described = f"The {what} {given!r}"
    if home.endswith(".py") and not Path(home).expanduser().is_file():
        raise MethodError(f"{described} needs the file {home}, which does not exist. Correct the path.")
    with blaming(described):
        _search(Path(home).expanduser().resolve().parent if home.endswith(".py") else Path.cwd())
        module = _import_file(Path(home).expanduser().resolve()) if home.endswith(".py") else import_module(home)
    if not callable(function := getattr(module, name, None)):
        remedy = suggestion(name, [key for key, value in vars(module).items() if callable(value)])
        raise MethodError(f"{described} does not exist: {home} has no function {name!r}. {remedy}")
    file = Path(found) if (found := getattr(module, "__file__", None)) else None
    declared = getattr(module, "DATA_FILES", [])
    data = [Path(file or "").parent / item for item in ([declared] if isinstance(declared, str | Path) else declared)]
    for missing in (path for path in data if not path.is_file()):
        raise MethodError(f"{described} lists {missing} in DATA_FILES, which is no file. Correct the path.")
    needs = (*needs, *getattr(module, "NEEDS", ()))  # as in a copy of a built-in file
    return Entry(name, name, described, lambda: function, needs, file, data_files=tuple(data), given=given)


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
            return outside(self.what, given, self.usual_needs)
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
        needs = literals.get("NEEDS", ())
        return Entry(given, literals["TITLE"], described, load, needs, file, built_in=True, given=given)
