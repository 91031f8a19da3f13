import os
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from priorshift._utils.errors import InputError
from priorshift.study.digests import LIBRARY, code_digest, content_digest, entry_digest
from priorshift.study.planning import checks, describing, messages
from priorshift.study.planning.interpreter import without_spaces
from priorshift.study.planning.plan import Plan
from priorshift.study.planning.resources import JobResources, check_disk, costs, table_bytes
from priorshift.study.planning.study import Job

ROOT = Path(str(workflow.current_basedir)).parents[1]
ENVIRONMENT = str(ROOT / "envs/priorshift.yaml")

sys.path[:] = [folder for folder in sys.path if folder != str(ROOT)]  # where a user's pandas.py would hide pandas
sys.executable = without_spaces(sys.executable)


@contextmanager
def stopping():
    """On bad input, with its message alone."""
    try:
        yield
    except InputError as error:
        sys.exit(f"Error: {error}")


# The plan reads config.yaml itself: `configfile:` would be missed under `-d`, and ignored in a module.
with stopping():
    plan = Plan(ROOT, config)
config.update(plan.config)
requested = {}  # the studies that were asked for as a whole
printed = []  # the notes and warnings that are given before any job


wildcard_constraints:
    study="|".join([*plan.folders, *plan.folders.values()]),
    dataset="|".join(config["data"]),
    repeat=r"\d+",
    split=r"\w+",
    model=r"[\w-]+",
    methods=r"[\w-]+",
    page="|".join({page: None for kind in plan.kinds.values() for page in kind.pages if page != "verdict"}),
    figure="|".join({figure: None for kind in plan.kinds.values() for figure in kind.figures}),


def tell(lines):
    """Each once."""
    for line in lines:
        if line not in printed:
            printed.append(line)
            logger.warning(line)


def study(wildcards):
    """Snakemake asks only for the studies behind its targets, so only those must be possible."""
    with stopping():
        found = plan.study(wildcards.study)
    tell(f"Note: {note}" for note in plan.notes)
    return found


def job(wildcards):
    return Job(wildcards.dataset, int(wildcards.repeat), wildcards.split)


def needs(wildcards):
    return JobResources(study(wildcards), wildcards.dataset)


def code(stage):
    """A digest of the rule's code, which as a parameter reruns it after an edit."""
    return lambda w: describing.stage_digest(ROOT, stage, study(w) if "study" in w.keys() else None)


def model(wildcards):
    return study(wildcards).models_of(wildcards.dataset)[wildcards.get("model", "klr")]


def summary_code(script, summary):
    name = summary[0].partition(":")[0]
    return code_digest(ROOT / f"scripts/{script}.py", LIBRARY / f"study/summaries/{name}.py")


def untracked(value):
    """A parameter that reruns nothing, as Snakemake has it for one that is derived from resources."""
    return lambda wildcards, resources: value(wildcards) if callable(value) else value


def cores():
    """Two fits side by side use cores better than one does, so a fit takes at most half of them."""
    try:
        return workflow.cores
    except WorkflowError:  # a cluster has no total
        return sys.maxsize


def fit_files(wildcards):
    """For each model. The paper's fit serves as it is, unless out-of-fold posteriors are needed."""
    chosen, stem = study(wildcards), "results/{study}/fit/{dataset}/{repeat}-{split}"
    return [
        f"{stem}.npz" if name == "klr" and not chosen.needs_held_out else f"{stem}/{name}.npz"
        for name in chosen.models_of(wildcards.dataset)
    ]


def score_files(wildcards):
    chosen = study(wildcards)
    files = [
        f"score/{dataset}/{repeat}-{split}/{name}"
        for dataset, repeat, split in chosen.jobs()
        for name in chosen.method_jobs
    ]
    files += [f"{chosen.kind.name}_run/{case}" for case in chosen.settings.get("cases", [])]
    return [f"results/{chosen.folder}/{file}.json" for file in files]


def opens_report(wildcards):
    pages = study(wildcards).kind.pages
    return wildcards.page == ("verdict" if "verdict" in pages else next(iter(pages)))


def job_logs(wildcards):
    """Of all jobs behind a study's tables, by data set."""
    chosen = study(wildcards)
    logs = {name: [f"logs/fetch/{name}.log"] for name in chosen.datasets}
    logs[""] = [f"logs/{chosen.kind.name}_run/{chosen.folder}/{case}.log" for case in chosen.settings.get("cases", [])]
    for dataset, repeat, split in chosen.jobs():
        stem = f"{chosen.folder}/{dataset}/{repeat}-{split}"
        logs[dataset] += [f"logs/{rule}/{stem}.log" for rule in ("split", "fit", "draw")]
        logs[dataset] += [f"logs/fit_model/{stem}/{name}.log" for name in chosen.models_of(dataset)]
        logs[dataset] += [
            f"logs/{rule}/{stem}/{name}.log" for rule in ("weigh", "score") for name in chosen.method_jobs
        ]
    return logs


def summary_files(wildcards):
    kind = study(wildcards).kind
    files = [*(f"{page}.md" for page in kind.pages), *(f"{figure}.png" for figure in kind.figures), "provenance.json"]
    return [f"results/{wildcards.study}/{file}" for file in files]


def goals(folder):
    """A study's summaries, and the proof that none of a user's methods or metrics failed."""

    def files(_):
        found = study(wildcards := SimpleNamespace(study=folder))
        if folder not in requested and plan.is_changed:
            with stopping():
                for name in found.datasets:
                    warnings = checks.check_sizes(found, name, plan.data_files(name))
                    tell(messages.warning(plan, name, text) for text in warnings)
        requested[folder] = found
        may_fail = found.own_metrics or len(found.method_jobs) > 1
        return summary_files(wildcards) + ([f"results/{folder}/.checked"] if may_fail else [])

    return files


def close(failed, log):
    lines = [f"Snakemake's log is {', '.join(log)}", *messages.final_lines(plan, printed, failed)]
    logger.warning("\n".join(lines), extra={"closing": True})


onstart:
    # Under a rate limit, which no option lifts, each job leaves a timer that wakes the scheduler once a second for ever.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
    messages.pop_messages("table", "figure", "error")  # of a run that was killed
    with stopping():
        check_disk(requested.values())
    logger.info("", extra={"opening": [cost[:3] for cost in costs(plan.studies.values())]})


onsuccess:
    close(False, log)


onerror:
    close(True, log)
