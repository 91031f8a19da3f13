"""Rule weigh: each model's posteriors to each estimator's weights."""

from typing import Any

from priorshift._utils.files import read_arrays, write_json
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.study.data.splits import WEIGHED
from priorshift.study.digests import noting_imports
from priorshift.study.job import logged
from priorshift.study.stages.fitting import with_posteriors
from priorshift.study.stages.weighing import weigh_split

snakemake: Any

with logged(snakemake.log[0]):
    params, split = snakemake.params, read_arrays(snakemake.input.split)
    data = read_arrays(snakemake.input.data, "numbers", "text", "classes")
    estimators, records = [ESTIMATORS.entry(name) for name in params.estimators], []
    features = data if params.features else None
    for model, path in zip(params.models, snakemake.input.fits, strict=True):
        fit = with_posteriors(read_arrays(path), data, split, WEIGHED)
        with noting_imports(estimators):
            found = weigh_split(split, fit, params.sweeps, estimators, features, data["classes"])
        records += [record | {"model": model} for record in found]
    write_json(snakemake.output.weights, records, indent=None)
