"""What made a folder of results."""

import platform
from collections.abc import Mapping
from importlib import metadata
from typing import Any

from priorshift import __version__

_PACKAGES = ("numpy", "scipy", "scikit-learn", "pandas", "matplotlib", "openml", "snakemake")


def provenance(config: Mapping[str, Any], data: Mapping[str, Any], code: Mapping[str, str]) -> dict[str, Any]:
    installed = {d.name.lower(): d.version for d in reversed(list(metadata.distributions())) if d.name}
    versions = {"priorshift": __version__, "python": platform.python_version()}
    versions |= {name: installed[name] for name in _PACKAGES if name in installed}
    return {"config": config, "data": data, "versions": versions, "code": code}
