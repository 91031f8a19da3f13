"""Rule estimate: one method on all of one model's targets, to rows of runs.csv."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from priorshift._utils.files import read_arrays, write_json
from priorshift._utils.registry import outside
from priorshift.study.digests import noting_imports
from priorshift.study.job import logged, recording
from priorshift.study.leaderboard.estimating import own_metric, scored, stored_fit
from priorshift.study.methods import Method
from priorshift.study.stages.calibrating import calibrated
from priorshift.study.stages.fitting import with_posteriors
from priorshift.study.tidy import Record
from priorshift.weights.identifiability import naming

snakemake: Any


def rows_of(repeat: int) -> Iterator[Record]:
    split, rows, fits = read_arrays(snakemake.input.splits[repeat]), targets["rows"][repeat], snakemake.input.fits
    fit = with_posteriors(read_arrays(fits[repeat]), data, split) if fits else stored_fit(data, split)
    for calibration in params.calibrations:
        found = scored(method, data, split, calibrated(fit, split, {}, calibration), rows.reshape(-1, rows.shape[2]))
        for (outcome, scores), (shift, bag) in zip(
            found, product(targets["shifts"], range(rows.shape[1])), strict=True
        ):
            key = {"dataset": job.dataset, "model": job.model, "repeat": repeat, "shift": shift, "target": bag}
            for metric in (metric for metric in metrics if metric.described not in failures):
                with recording(metric.described, failures):
                    scores[metric.name] = own_metric(metric, outcome)
            yield key | {"calibration": calibration, "method": name} | scores


with logged(snakemake.log[0]):
    job, params = snakemake.wildcards, snakemake.params
    data, targets = read_arrays(snakemake.input.data), read_arrays(snakemake.input.targets)
    method = Method(**params.method).entry if params.method else None
    name, metrics = method.name if method else "baseline", [outside("metric", given) for given in params.metrics]
    runs, failures = list[Record](), dict[str, str]()
    # Beside a user's estimator the metrics' imports are not noted, or an edit to that would rerun every method.
    noted = [method] if method and not method.built_in else metrics
    with naming(data["classes"]), noting_imports(noted), recording(name, failures):
        runs = [row for repeat in range(len(snakemake.input.splits)) for row in rows_of(repeat)]
    failed = {metric.name: None for metric in metrics if metric.described in failures}
    write_json(snakemake.output.runs, {"runs": [row | failed for row in runs], "failures": failures}, indent=None)
