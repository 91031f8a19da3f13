"""What made a result. A digest of a rule's code, as its parameter, reruns the rule when that code changes."""

import ast
import hashlib
import platform
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from priorshift._utils.version import __version__

_LIBRARY = Path(__file__).parents[1]
_PACKAGES = ("numpy", "scipy", "scikit-learn", "pandas", "matplotlib", "openml", "snakemake")


def _executed_imports(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    typing_only = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in getattr(node, "orelse", []) if typing_only else ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _executed_imports(child)


def _module_file(folder: Path, dotted: str) -> Path | None:
    base = folder.joinpath(*filter(None, dotted.split(".")))
    candidates = [base / "__init__.py", *([base.with_name(f"{base.name}.py")] if dotted else [])]
    return next((file for file in candidates if file.is_file()), None)


@cache
def _imported(file: Path) -> list[Path]:
    """The files that this one imports: priorshift's, and its own neighbours'. Installed packages are left out."""
    root = next(folder for folder in file.parents if not (folder / "__init__.py").is_file())
    neighbours = [] if root.name.endswith("-packages") or file.is_relative_to(_LIBRARY) else [file.parent, root]
    found = [other for other in file.parent.glob(f"{file.stem}.*") if other.suffix != ".py"]  # such as a style sheet
    for node in _executed_imports(ast.parse(file.read_bytes())):
        level, module = (node.level, node.module or "") if isinstance(node, ast.ImportFrom) else (0, "")
        for alias in node.names:
            inner = f"{module}.{alias.name}".strip(".")  # `from a import b` takes the module a.b, or else a name in a
            if level:
                folders = [file.parents[level - 1]]
            else:
                folders = [_LIBRARY.parent] if inner.split(".")[0] == "priorshift" else neighbours
            names = [inner, module] if isinstance(node, ast.ImportFrom) else [inner]
            found += [home for folder in folders for name in names if (home := _module_file(folder, name))][:1]
    return found


def covered(*files: Path | None) -> set[Path]:
    """The files, and all that they import, directly or not."""
    seen, queue = set(), list(filter(None, files))
    while queue:
        if (file := queue.pop()) not in seen:
            seen.add(file)
            queue += _imported(file) if file.suffix == ".py" else []
    return seen


def code_digest(*files: Path | None) -> str:
    return hashlib.sha256(b"\0".join(sorted(file.read_bytes() for file in covered(*files)))).hexdigest()[:16]


def provenance(config: Mapping[str, Any], data: Mapping[str, Any], code: Mapping[str, str]) -> dict[str, Any]:
    installed = {d.name.lower(): d.version for d in reversed(list(metadata.distributions())) if d.name}
    versions = {"priorshift": __version__, "python": platform.python_version()}
    versions |= {name: installed[name] for name in _PACKAGES if name in installed}
    return {"config": config, "data": data, "versions": versions, "code": code}
