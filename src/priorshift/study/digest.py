"""A digest of the library code behind a script. As a rule's parameter, it reruns the rule when that changes."""

import ast
import hashlib
from functools import cache
from pathlib import Path

_SOURCE = Path(__file__).parents[2]


@cache
def _imports(file: Path) -> list[Path]:
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [(alias.name, "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [(node.module or "", alias.name) for alias in node.names]
    files = []
    for module, name in names:
        if module.split(".")[0] == "priorshift":
            base = _SOURCE.joinpath(*module.split("."))
            homes = (base / f"{name}.py", base / name / "__init__.py", base.with_suffix(".py"), base / "__init__.py")
            files += [next(home for home in homes if home.is_file())]
    return files


def code_digest(script: Path) -> str:
    """Hash every library module that the script imports, directly or not."""
    seen, queue = set(), [script]
    while queue:
        if (file := queue.pop()) not in seen:
            seen.add(file)
            queue += _imports(file)
    return hashlib.sha256(b"\0".join(sorted(file.read_bytes() for file in seen))).hexdigest()[:16]
