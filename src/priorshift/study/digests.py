"""Digests of the code behind a job. As a rule's parameter, one reruns the job when that code changes.

Our own imports are read from the source. A plug-in's cannot be, since it may change ``sys.path`` or import by a
computed name, so its jobs note each file that they have loaded in a ledger.
"""

import ast
import hashlib
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from inspect import ismodule
from pathlib import Path

from priorshift._utils.files import file_digest
from priorshift._utils.registry import Entry

LIBRARY = Path(__file__).parents[1]
_LEDGERS = Path(".snakemake/priorshift")  # beside Snakemake's record of the parameters


def executed_imports(node: ast.AST) -> Iterator[tuple[str, str]]:
    """The module, and the name that is taken from it or ""."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, "") for alias in node.names)
    if isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield from ((node.module, alias.name) for alias in node.names)
    typing_only = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in getattr(node, "orelse", []) if typing_only else ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from executed_imports(child)


@cache
def _imported(file: Path) -> list[Path]:
    """The files of the library that this one imports, and any of its own name, such as a style sheet."""
    found = [other for other in file.parent.glob(f"{file.stem}.*") if other.suffix != ".py"]
    for module, name in executed_imports(ast.parse(file.read_bytes())):
        homes = [LIBRARY.parent.joinpath(*parts) for parts in ([*module.split("."), name], module.split("."))]
        files = [own for home in homes for own in (home.with_suffix(".py"), home / "__init__.py")]
        found += [own for own in files if own.is_relative_to(LIBRARY) and own.is_file()][:1]
    return found


def covered(*files: Path) -> set[Path]:
    """The files, and all of the library that they import, directly or not."""
    seen, queue = set(), list(files)
    while queue:
        if (file := queue.pop()) not in seen:
            seen.add(file)
            queue += _imported(file) if file.suffix == ".py" else []
    return seen


content_digest = cache(file_digest)


def _joined(digests: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16]


def code_digest(*files: Path) -> str:
    return _joined(sorted(map(content_digest, covered(*files))))


def is_installed(file: str | Path) -> bool:
    standard = Path(file).resolve().is_relative_to(Path(os.__file__).resolve().parent)
    return standard or not {"site-packages", "dist-packages"}.isdisjoint(Path(file).parts)


def _ledger(plugin: str | Path) -> Path:
    return _LEDGERS / f"{_joined([os.path.relpath(plugin), content_digest(plugin)])}.jsonl"


def noted_imports(plugin: str | Path) -> dict[str, str]:
    """The files that a plug-in's jobs have loaded, each with its digest when it was first seen."""
    lines = _ledger(plugin).read_text().splitlines() if _ledger(plugin).is_file() else []
    return dict(json.loads(line) for line in reversed(lines) if line.endswith('"]'))


def _note_imports(plugin: Path) -> None:
    """Of installed files, only those of the plug-in's own package count."""
    modules = {name: module for name, module in sys.modules.copy().items() if ismodule(module) and "main__" not in name}
    files = {name: vars(module).get("__file__") for name, module in modules.items()}
    own = {name.partition(".")[0] for name, file in files.items() if file == str(plugin)}
    kept = [file for name, file in files.items() if file and (name.partition(".")[0] in own or not is_installed(file))]
    loaded = set(map(os.path.relpath, kept))
    lines = [json.dumps([file, file_digest(file)]) + "\n" for file in loaded - set(noted_imports(plugin))]
    _LEDGERS.mkdir(parents=True, exist_ok=True)
    with _ledger(plugin).open("a") as stream:
        stream.write("".join(lines))


@contextmanager
def noting_imports(entries: Iterable[Entry]) -> Iterator[None]:
    """Around a job that runs these entries: before it, as a file may be edited meanwhile, and after it."""
    plugins = [entry.file for entry in entries if entry.file and not entry.built_in]
    for plugin in plugins:
        _note_imports(plugin)
    yield
    for plugin in plugins:
        _note_imports(plugin)


def entry_digest(entry: Entry) -> str:
    """An import counts only once it has changed, so that noting it reruns nothing."""
    if entry.built_in or not entry.file:
        return code_digest(*filter(None, [entry.file]))
    changed = sorted(file for file, first in noted_imports(entry.file).items() if content_digest(file) != first)
    return _joined([*map(content_digest, [entry.file, *entry.data_files, *changed]), *changed])
