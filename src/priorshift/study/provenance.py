"""What made a folder of results."""

import ast
import json
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from priorshift._utils.files import file_digest
from priorshift._utils.version import __version__
from priorshift.study.digests import LIBRARY, Plugin, executed_imports, is_installed

_PACKAGES = ("numpy", "scipy", "scikit-learn", "pandas", "matplotlib", "openml", "snakemake")


def _commit() -> dict[str, Any]:
    """Of a checkout, or of an install from a git address. A wheel does not know its own."""
    if (LIBRARY.parents[1] / ".git").exists() and shutil.which("git"):
        git = ["git", "-C", str(LIBRARY.parents[1])]
        asked = [["rev-parse", "HEAD"], ["status", "--porcelain", "--untracked-files=no", ":!results"]]
        commit, changes = (subprocess.run(git + words, capture_output=True, text=True).stdout for words in asked)
        return {"commit": commit.strip() or None, "modified": bool(changes)}
    installed = next(iter(metadata.distributions(name="priorshift")), None)
    origin = json.loads((installed and installed.read_text("direct_url.json")) or "{}")
    return {"commit": origin.get("vcs_info", {}).get("commit_id"), "modified": False}


def _own_files(plugins: Iterable[Sequence[str]]) -> list[Path]:
    """Each plug-in is its name, its file, and then its data files."""
    files = {Path(file) for name, *own in plugins for file in (*own, *Plugin(Path(own[0]), name).imports())}
    return sorted(file for file in files if file.is_file() and not file.resolve().is_relative_to(LIBRARY.resolve()))


def _packages_behind(files: Sequence[Path]) -> set[str]:
    """Those that the user's own files import, and those that hold a plug-in."""
    sources = [ast.parse(file.read_bytes()) for file in files if file.suffix == ".py" and not is_installed(file)]
    modules = {module.partition(".")[0] for source in sources for module, _ in executed_imports(source)}
    modules |= {found[1] for file in files if (found := re.search(r"-packages/(\w+)", file.as_posix()))}
    known = metadata.packages_distributions() if modules else {}
    return {package.lower() for module in modules for package in known.get(module, [])}


def provenance(
    config: Mapping[str, Any], data: Mapping[str, Any], code: Mapping[str, str], plugins: Iterable[Sequence[str]] = ()
) -> dict[str, Any]:
    files = _own_files(plugins)
    installed = {d.name.lower(): d.version for d in reversed(list(metadata.distributions())) if d.name}
    versions = {name: installed[name] for name in (*_PACKAGES, *sorted(_packages_behind(files))) if name in installed}
    versions |= {"priorshift": __version__, "python": platform.python_version()}
    digests = {str(file): file_digest(file) for file in files if not is_installed(file)}
    return {"config": config, "data": data, "versions": versions, **_commit(), "code": code, "files": digests}
