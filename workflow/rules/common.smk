import shlex
import sys
from pathlib import Path

from priorshift.errors import InputError
from priorshift.study.plan import STAGES, Plan
from priorshift.study.remedies import remedies
from priorshift.study.resources import data_memory_mb, fit_minutes, fit_threads, memory_mb

ROOT = Path(str(workflow.current_basedir)).parents[1]
ENVIRONMENT = str(ROOT / "envs/priorshift.yaml")
ARGUMENTS = sys.argv[1:]  # Snakemake does not know its targets until this file is read

# The plan reads config.yaml itself: `configfile:` would be missed under `-d`, and ignored in a module.
try:
    plan = Plan(ROOT, config)
    if workflow.is_main_process:
        plan.check(plan.requested(ARGUMENTS))
except InputError as error:
    sys.exit(f"Error: {error}")
config.update(plan.config)

# A conda environment has the dependencies, but not a checkout's library. An installed one is found anyway.
if workflow.deployment_settings.deployment_method and (ROOT / "src").is_dir():
    shell.prefix(f"set -euo pipefail; export PYTHONPATH={shlex.quote(str(ROOT/'src'))}; ")


wildcard_constraints:
    study="|".join(plan.studies),
    dataset="|".join(config["data"]),
    repeat=r"\d+",
    split="skewed|balanced",


def outputs(study):
    names = ["runs.csv", "classes.csv", "provenance.json", "accuracy.md", "accuracy.csv", "accuracy.tex"]
    names += expand("{figure}.{kind}", figure=["sample_size", "class_mixes", "weights"], kind=["png", "pdf"])
    return [f"results/{study}/{name}" for name in names]


def untracked(value):
    """A parameter that changes no result. Snakemake reruns nothing for one that is derived from resources."""
    return lambda wildcards, resources: value(wildcards) if callable(value) else value


onerror:
    wanted = [name for name in plan.requested(ARGUMENTS) if not plan.data_file(name)]
    if failed := [name for name in wanted if not Path(f"results/data/{name}.npz").exists()]:
        print(
            f"\nNot downloaded: {', '.join(failed)}. See logs/fetch/.\n{remedies(plan, failed, ARGUMENTS)}",
            file=sys.stderr,
        )
