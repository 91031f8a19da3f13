"""Rule score: posteriors, weights and test labels to one job's rows of the tidy tables."""

from typing import Any

from priorshift._utils.files import read_arrays, read_json, write_json
from priorshift.study.data.splits import SCORED
from priorshift.study.job import logged
from priorshift.study.stages import scoring
from priorshift.study.stages.calibrating import calibrated
from priorshift.study.stages.fitting import with_posteriors

snakemake: Any

with logged(snakemake.log[0]):
    params, split, weighed = snakemake.params, read_arrays(snakemake.input.split), read_json(snakemake.input.weights)
    data = read_arrays(snakemake.input.data)
    for i, proba in read_arrays(snakemake.input.corrected).items():
        weighed["records"][int(i)]["corrected"] = proba
    key = {"dataset": snakemake.wildcards.dataset, "repeat": int(snakemake.wildcards.repeat)}
    runs: list[Any] = []
    classes: list[Any] = []
    for model, path in zip(params.models, snakemake.input.fits, strict=True):
        fit = calibrated(
            with_posteriors(read_arrays(path), data, split, SCORED), split, params.sweeps, params.calibration
        )
        records = [record for record in weighed["records"] if record["model"] == model]
        runs += [
            key | {"model": model} | row
            for row in scoring.runs(data, split, fit, records, params.truncation, params.ceiling)
        ]
        if model == params.models[0] and "target_groups" in split:
            classes = [key | row for row in scoring.group_shares(data, split, fit, records)]
        elif model == params.models[0] and "targets" not in split:
            classes = [key | row for row in scoring.classes(data["labels"], data["classes"], split, records)]
    failed = {"failures": weighed["failures"], "made_from": [snakemake.input.weights]}
    write_json(snakemake.output.scores, {"runs": runs, "classes": classes} | failed, indent=None)
