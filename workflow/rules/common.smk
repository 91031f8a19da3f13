import os
import sys
import threading
from pathlib import Path

from priorshift._utils.errors import InputError
from priorshift.study.digests import content_digest
from priorshift.study.planning.checks import check as check_plan
from priorshift.study.planning.closing import Closing
from priorshift.study.planning.config import as_spelt
from priorshift.study.planning.forecast import check_disk, job_costs
from priorshift.study.planning.interpreter import without_spaces
from priorshift.study.planning.plan import Plan
from priorshift.study.planning.resources import data_memory_mb, fit_minutes, fit_threads, memory_mb

ROOT = Path(str(workflow.current_basedir)).parents[1]
ENVIRONMENT = str(ROOT / "envs/priorshift.yaml")
ARGUMENTS = sys.argv[1:]  # Snakemake does not know its targets until this file is read

sys.path[:] = [folder for folder in sys.path if folder != str(ROOT)]  # where a user's pandas.py would hide pandas
sys.executable = without_spaces(sys.executable)

# The plan reads config.yaml itself: `configfile:` would be missed under `-d`, and ignored in a module.
try:
    plan = Plan(ROOT, as_spelt(config, workflow.configfiles, ARGUMENTS))
    closing = Closing(plan, ARGUMENTS, {} if "--target-jobs" in ARGUMENTS else check_plan(plan, ARGUMENTS))
except InputError as error:
    sys.exit(f"Error: {error}")
config.update(plan.config)
for warning in closing.opening:
    logger.warning(warning)


wildcard_constraints:
    study="|".join(plan.studies),
    dataset="|".join(config["data"]),
    repeat=r"\d+",
    split="|".join({split: None for kind in plan.kinds.values() for split in kind.splits}),
    model=r"\w+",
    method=r"[\w-]+",


def studies_of(*kinds):
    """A constraint on the wildcard `study`."""
    return "|".join(folder for folder, study in plan.studies.items() if study.kind.name in kinds) or "(?!)"


def study(wildcards):
    return plan.studies[wildcards.study]


def each_repeat(pattern, wildcards):
    return expand(pattern, **wildcards, repeat=range(study(wildcards).repeats), split="bags")


def cores():
    """Two fits side by side use cores better than one does, so a fit takes at most half of them."""
    try:
        return workflow.cores
    except WorkflowError:  # a cluster has no total
        return sys.maxsize


def untracked(value):
    """A parameter that changes no result. Snakemake reruns nothing for one that is derived from resources."""
    return lambda wildcards, resources: value


def close(lines):
    logger.warning("\n".join(lines), extra={"closing": True})
    for thread in threading.enumerate():  # Python would wait out the span of `max-jobs-per-timespan`
        if isinstance(thread, threading.Timer):
            thread.cancel()


onstart:
    try:
        check_disk(plan, ARGUMENTS)
    except InputError as error:
        sys.exit(f"Error: {error}")
    logger.info("", extra={"opening": job_costs(plan, ARGUMENTS)})


onsuccess:
    close(closing.succeeded(", ".join(log)))


onerror:
    close(closing.failed(", ".join(log)))
