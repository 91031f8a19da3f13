"""All jobs' rows as one table of runs and one of classes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from priorshift._utils.errors import warn
from priorshift.study.samples import Record

SWEEPS = ("table", "n_p", "n_q", "n_s", "shift")
# The first columns of each table, where they occur. Any others follow.
_RUNS = "dataset repeat scenario method sweep n_p n_q n_s accuracy cross_entropy converged residual C gamma duality_gap"
_CLASSES = "dataset repeat scenario target class source auxiliary unlabelled test true_weight estimated_weight"


class Tables(NamedTuple):
    runs: list[Record]
    classes: list[Record]
    failures: dict[str, str]


def _in_order(runs: Sequence[Record]) -> list[Record]:
    """One job's rows by model, scenario and sweep, and along each sweep."""
    blocks = [(row.get("model"), row.get("scenario")) for row in runs]
    places = {block: i for i, block in enumerate(dict.fromkeys(blocks))}
    along = [(SWEEPS.index(row["sweep"]), row.get(row["sweep"], 0)) if "model" in row else () for row in runs]
    return [runs[i] for i in sorted(range(len(runs)), key=lambda i: (places[blocks[i]], along[i]))]


def _tidy(rows: Iterable[Record], first: str, failed: Mapping[str, str]) -> list[Record]:
    """With the same columns in each row. What failed in one job is left out of all, or the means would be unfair."""
    kept = [row for row in rows if row.get("method") not in failed]
    present = {name: None for row in kept for name, value in row.items() if value is not None and name not in failed}
    columns = dict.fromkeys([*(name for name in first.split() if name in present), *present])
    return [{name: row.get(name) for name in columns} for row in kept]


def aggregate(jobs: Sequence[Record], methods: Iterable[str]) -> Tables:
    """Each job has its ``runs``, and may have ``classes`` and ``failures``."""
    failures = {name: text for job in jobs[::-1] for name, text in job.get("failures", {}).items()}
    runs = _tidy((row for job in jobs for row in _in_order(job["runs"])), _RUNS, failures)
    classes = _tidy((row for job in jobs for row in job.get("classes", [])), _CLASSES, failures)
    for text in failures.values():
        warn(text)
    for name in sorted(set(methods) - set(failures) - {row.get("method") for row in runs}):
        warn(f"The method {name!r} applies to none of the study's targets, so it has no result.")
    return Tables(runs, classes, failures)
