"""Rule weigh: each model's posteriors to each estimator's weights, or to what its own correction makes of them."""

from collections.abc import Collection
from functools import cache, partial
from typing import Any

from priorshift._utils.files import read_arrays, write_arrays, write_json
from priorshift.core.arrays import Arrays
from priorshift.study.data.splits import SCORED, WEIGHED
from priorshift.study.digests import noting_imports
from priorshift.study.job import logged
from priorshift.study.methods import Method
from priorshift.study.stages.calibrating import calibrated
from priorshift.study.stages.fitting import with_posteriors
from priorshift.study.stages.weighing import Weighing

snakemake: Any


def posteriors(path: str, parts: Collection[str]) -> Arrays:
    return calibrated(with_posteriors(read_arrays(path), data, split, parts), split, params.sweeps, params.calibration)


with logged(snakemake.log[0]):
    params, split = snakemake.params, read_arrays(snakemake.input.split)
    data = read_arrays(snakemake.input.data, "numbers", "text", "classes")
    estimators, records, failures = [Method(**own).entry for own in params.methods], [], dict[str, str]()
    for model, path in zip(params.models, snakemake.input.fits, strict=True):
        tested = cache(partial(posteriors, path, SCORED))
        with noting_imports(estimators):
            weighing = Weighing(split, posteriors(path, WEIGHED), data, estimators, tested, failures)
            records += [record | {"model": model} for record in weighing.records(params.sweeps, params.scenarios)]
    corrected = {str(i): record.pop("corrected") for i, record in enumerate(records) if "corrected" in record}
    write_arrays(snakemake.output.corrected, corrected)
    write_json(snakemake.output.weights, {"records": records, "failures": failures}, indent=None)
