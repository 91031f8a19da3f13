"""What the summaries and the provenance are told of a study."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from priorshift._utils.registry import Entry
from priorshift.study import designs
from priorshift.study.digests import Plugin, code_digest, entry_digest
from priorshift.study.metrics import METRICS, Metric
from priorshift.study.planning.plan import Plan
from priorshift.study.planning.study import Study
from priorshift.study.samples import Record

_OF_CURVES = ("sweeps", "sweep_repeats", "fractions", "strengths", "redraw_stream")  # which no caption needs


def digests(entries: Iterable[Entry]) -> dict[str, str]:
    return {entry.given: entry_digest(entry) for entry in entries}


def stage_digest(root: Path, stage: str, study: Study | None = None) -> str:
    """Of a rule's script, and of the study's design where the script loads it by name."""
    design = [designs.FOLDER / f"{study.kind.design}.py"] if study and stage in ("split", "draw") else []
    return code_digest(root / "scripts" / f"{stage}.py", *design)


def _settings(plan: Plan, study: Study) -> Record:
    """Those that have an effect, without paths. KLR's are there where they are not the defaults."""
    found = {key: study.settings.get(key) for key in ("repeats", "calibration")} | {"models": list(study.models)}
    found |= {
        key: [law.name for law in study.shifts] if key == "shifts" else value for key, value in study.used.items()
    }
    if "n_p" in study.used:
        found |= {f"sizes of {name}": study.config["data"][name].get("sizes") for name in study.datasets}
    if "klr" in study.models:
        found |= {
            f"{key} of klr": value
            for key, value in study.config["model"].items()
            if value != plan.defaults["model"][key]
        }
    return {key: value for key, value in found.items() if value not in (None, []) and value is not False}


def for_summaries(plan: Plan, study: Study) -> Record:
    """The fields of ``Results``."""
    metrics = METRICS | {
        metric.name: Metric(metric.name, metric.load(), 1, getattr(metric.load(), "higher_is_better", False))
        for metric in study.own_metrics
    }
    shown = [given.rpartition(":")[2] for given in study.metrics]
    data = plan.config["data"]
    parameters = defaultdict[tuple[str, str], Record](dict)
    for name, method in study.methods.items():
        for key in method.swept:
            parameters[method.family, key][name] = str(method.arguments[key])
    swept = defaultdict[str, list[str]](list)
    for name in study.datasets:
        for key in study.swept(name):
            swept[key].append(name)
    settings = "; ".join(f"{key} {value}" for key, value in _settings(plan, study).items() if key not in _OF_CURVES)
    return {
        "titles": {
            "dataset": {
                name: plan.title(name) for name in (*study.datasets, *plan.defaults["studies"]["paper"]["datasets"])
            },
            "model": {name: model.title for name, model in study.models.items()} | {"stored": ""},
            "method": {name: method.title for name, method in study.listed.items()},
            "metric": {name: metrics[name].title for name in (*shown, *metrics)},
        },
        "scales": {name: metric.scale for name, metric in metrics.items()},
        "signs": {name: -1 if metric.higher_is_better else 1 for name, metric in metrics.items()},
        "shown": shown,
        "against": study.against,
        "swept": dict(swept),
        "parameters": list(parameters.items()),
        "settings": settings.replace("weaker_shifts", "strengths").translate(str.maketrans("", "", "[]{}':")),
        "tuned": [name for name in study.datasets if data[name].get("tuned")],
        "hidden": study.kind.hidden,
        "repeating": [name for name in study.datasets if data[name].get("repeats_rows")],
    }


def for_provenance(plan: Plan, study: Study) -> Record:
    """The arguments of ``provenance``. Each of the user's own functions has its name, its file and its data files."""
    entries = [*(choice.entry for choice in study.choices), *study.own_metrics, *study.own_shifts]
    plugins = [(plugin, entry.data_files) for entry in entries if (plugin := Plugin.of(entry))]
    stages = ("split", "fit", "draw", "weigh", "score") if study.kind.design else [f"{study.kind.name}_run"]
    config: Record = {"study": study.folder, "kind": study.kind.name, "scenarios": list(study.scenarios)}
    config |= _settings(plan, study) if study.kind.design else study.settings
    config |= {"datasets": study.datasets, "estimators": list(study.listed)}
    config |= {"parameters": {choice.name: choice.arguments for choice in study.choices if choice.arguments}}
    return {
        "config": config | {"data": {name: plan.entry(name) for name in study.datasets}},
        "code": {stage: stage_digest(plan.root, stage, study) for stage in ("fetch", *stages)}
        | {entry.name: entry_digest(entry) for entry in entries},
        "plugins": [[plugin.name, *map(os.path.relpath, (plugin.file, *files))] for plugin, files in plugins],
    }
