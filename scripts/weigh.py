"""Rule weigh: each model's posteriors to each estimator's weights."""

from typing import Any

from priorshift._utils.files import read_arrays, write_json
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.study.job import logged
from priorshift.study.stages.weighing import weigh_split

snakemake: Any

with logged(snakemake.log[0]):
    params, split = snakemake.params, read_arrays(snakemake.input.split)
    features = read_arrays(snakemake.input.data, "numbers", "text") if params.features else None
    classes = read_arrays(snakemake.input.data, "classes")["classes"]
    estimators = [ESTIMATORS.entry(name) for name in params.estimators]
    records = [
        record | {"model": model}
        for model, path in zip(params.models, snakemake.input.fits, strict=True)
        for record in weigh_split(split, read_arrays(path), params.sweeps, estimators, features, classes)
    ]
    write_json(snakemake.output.weights, records, indent=None)
