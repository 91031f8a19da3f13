"""How much memory the process can still have."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil


def _cgroup_limits(root: Path, membership: Path) -> Iterator[int]:
    """Of the process's own control group and each one above it, in versions 1 and 2. Slurm nests a job's."""
    for line in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, group = line.split(":", 2)
        home, file = (root / "memory", "memory.limit_in_bytes") if controllers else (root, "memory.max")
        if not controllers or "memory" in controllers.split(","):
            for folder in (Path(group.lstrip("/")), *Path(group.lstrip("/")).parents):
                with suppress(OSError, ValueError):  # no such level is visible, or its limit is "max"
                    yield int((home / folder / file).read_text())


def available_bytes(root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")) -> int:
    """Free memory, or what a container's, a cluster job's or `ulimit -v`'s limit leaves."""
    process = psutil.Process()
    used = process.memory_info()
    limits = [psutil.virtual_memory().available]
    limits += [limit - used.rss for limit in _cgroup_limits(root, membership)]
    if hasattr(process, "rlimit") and (space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        limits.append(space - used.vms)
    return max(0, int(min(limits)))


def require(needed: int, what: str, remedy: str) -> None:
    """Refuse before allocating, since an overcommitted machine is killed instead of told."""
    if needed > 2**26 and needed > (available := available_bytes()):
        raise MemoryError(f"{what} needs about {needed / 1e9:.1f} GB, and {available / 1e9:.1f} GB are free. {remedy}")
