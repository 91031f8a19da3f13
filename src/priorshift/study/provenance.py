"""What made a folder of results."""

import json
import platform
import shutil
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from priorshift._utils.files import file_digest
from priorshift._utils.version import __version__
from priorshift.study.digests import LIBRARY, Plugin, is_installed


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
    files = {Path(file) for name, *paths in plugins for file in (*paths, *Plugin(Path(paths[0]), name).imports())}
    return sorted(file for file in files if file.is_file() and not file.resolve().is_relative_to(LIBRARY.resolve()))


def provenance(
    config: Mapping[str, Any], data: Mapping[str, Any], code: Mapping[str, str], plugins: Iterable[Sequence[str]] = ()
) -> dict[str, Any]:
    files = _own_files(plugins)
    installed = [(package.name.lower(), package.version) for package in metadata.distributions() if package.name]
    versions = dict(sorted(installed))
    versions |= {"priorshift": __version__, "python": platform.python_version()}
    digests = {str(file): file_digest(file) for file in files if not is_installed(file)}
    return {"config": config, "data": data, "versions": versions, **_commit(), "code": code, "files": digests}
