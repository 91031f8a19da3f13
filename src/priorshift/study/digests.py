"""Digests of the code behind a job. As a rule's parameter, one reruns the job when that code changes.

Our own imports are read from the source. A plug-in's cannot be, since it may change ``sys.path`` or import by a
computed name, so its jobs note each file that they have loaded in a ledger.
"""

import ast
import hashlib
import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from inspect import ismodule
from pathlib import Path
from typing import Self

from priorshift._utils.files import file_digest
from priorshift._utils.registry import Entry

LIBRARY = Path(__file__).parents[1]
_STANDARD_LIBRARY = f"{Path(os.__file__).parent}{os.sep}"
_LEDGERS = Path(".snakemake/priorshift")  # beside Snakemake's record of the parameters
_BY_COMPUTED_NAME = set("globals locals vars getattr eval exec modules import_module __dict__".split())  # noqa: SIM905


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """As ``ast.walk``, but many times faster, since it enters no expression."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)


@cache
def _parsed(file: Path) -> ast.Module:
    """Without its docstrings and what only type checkers see, as the parser leaves out comments and layout."""
    tree = ast.parse(file.read_bytes())
    for node in _statements(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
            del node.body[0]
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            node.body.clear()
    return tree


@cache
def _imported(file: Path) -> list[Path]:
    """The files of the library that this one imports, and any of its own name, such as a style sheet."""
    found = [other for other in file.parent.glob(f"{file.stem}.*") if other.suffix != ".py"]
    for node in _statements(_parsed(file)):
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith(LIBRARY.name):
            home = LIBRARY.parent.joinpath(*node.module.split("."))
            for alias in node.names:  # which names a module, or something in one
                files = [
                    candidate
                    for path in (home / alias.name, home)
                    for candidate in (path.with_suffix(".py"), path / "__init__.py")
                ]
                found += [candidate for candidate in files if candidate.is_file()][:1]
    return found


def covered(*files: Path) -> set[Path]:
    """The files, and all of the library that they import, directly or not."""
    seen = set()
    queue = list(files)
    while queue:
        if (file := queue.pop()) not in seen:
            seen.add(file)
            queue += _imported(file) if file.suffix == ".py" else []
    return seen


def _joined(digests: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16]


@cache
def content_digest(file: str | Path) -> str:
    """Of Python's source, only what it does counts."""
    with suppress(OSError, SyntaxError):
        if str(file).endswith(".py"):
            return _joined([ast.dump(_parsed(Path(file)))])
    return file_digest(file)


@cache
def code_digest(*files: Path) -> str:
    return _joined(sorted(map(content_digest, covered(*files))))


def is_installed(file: str | Path) -> bool:
    return bool(re.search(r"(site|dist)-packages", str(file))) or str(file).startswith(_STANDARD_LIBRARY)


@cache
def _function_digest(file: Path, name: str) -> str:
    """Of the file, less the plain functions that neither ``name`` nor the module's own statements can reach."""
    if file.suffix != ".py":
        return content_digest(file)
    body = _parsed(file).body
    others = [node for node in body if isinstance(node, ast.FunctionDef) and not node.decorator_list]
    while True:
        kept = " ".join(ast.dump(node) for node in body if node not in others)
        words = {name, *re.findall(r"\w+", kept)}
        if words & _BY_COMPUTED_NAME:
            return content_digest(file)
        if not (reached := [node for node in others if node.name in words or node.name.startswith("__")]):
            return _joined([kept])
        others = [node for node in others if node not in reached]


@dataclass(frozen=True)
class Plugin:
    """A function or class of the user's, by its file and name."""

    file: Path
    name: str

    @classmethod
    def of(cls, entry: Entry) -> Self | None:
        return cls(entry.file, entry.given.rpartition(":")[2]) if entry.file and not entry.built_in else None

    @property
    def digest(self) -> str:
        return _function_digest(self.file, self.name)

    @property
    def _ledger(self) -> Path:
        return _LEDGERS / f"{_joined([os.path.relpath(self.file), self.name, self.digest])}.jsonl"

    def imports(self) -> dict[str, str]:
        """The files that its jobs have loaded, each with its digest when it was first seen."""
        lines = self._ledger.read_text().splitlines() if self._ledger.is_file() else []
        return dict(json.loads(line) for line in reversed(lines) if line.endswith('"]'))

    def note_failure(self) -> None:
        """So that the next run tries again, since the cause may lie outside its files."""
        _LEDGERS.mkdir(parents=True, exist_ok=True)
        self._ledger.with_suffix(".failed").write_text(str(time.time()))

    @property
    def last_failure(self) -> str:
        return content_digest(self._ledger.with_suffix(".failed"))

    def note_imports(self) -> None:
        """Of installed files, only those of its own package count. Its own file does only if they may import it."""
        modules = {
            name: module for name, module in sys.modules.copy().items() if ismodule(module) and "main__" not in name
        }
        files = {name: vars(module).get("__file__") for name, module in modules.items()}
        packages = {name.partition(".")[0] for name, file in files.items() if file == str(self.file)}
        kept = {
            Path(f) for name, f in files.items() if f and (name.partition(".")[0] in packages or not is_installed(f))
        }
        others = [file for file in kept - {self.file} if file.is_file() and not file.is_relative_to(LIBRARY)]
        importing = re.compile(rb"(import|from).*\b%s\b" % re.escape(self.file.stem.encode()))
        whole = self.file.stem == "__init__" or any(importing.search(file.read_bytes()) for file in others)
        loaded = set(map(os.path.relpath, [*others, self.file] if whole else others))
        lines = [json.dumps([file, content_digest(file)]) + "\n" for file in loaded - set(self.imports())]
        _LEDGERS.mkdir(parents=True, exist_ok=True)
        with self._ledger.open("a") as stream:
            stream.write("".join(lines))


def entry_digest(entry: Entry) -> str:
    """An import counts only once it has changed, so that noting it reruns nothing."""
    if not (plugin := Plugin.of(entry)):
        return code_digest(*filter(None, [entry.file]))
    changed = sorted(file for file, first in plugin.imports().items() if content_digest(file) != first)
    return _joined([plugin.digest, plugin.last_failure, *map(content_digest, [*entry.data_files, *changed]), *changed])
