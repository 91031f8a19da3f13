"""Rule fit_model: features and a split to any model's posteriors."""

from functools import partial
from typing import Any

from priorshift._utils.files import read_arrays, write_arrays
from priorshift.study.digests import noting_imports
from priorshift.study.job import logged
from priorshift.study.models import MODELS
from priorshift.study.stages.fitting import fit_split, job_seed

snakemake: Any

with logged(snakemake.log[0]):
    params, entry = snakemake.params, MODELS.entry(snakemake.params.model["name"])
    features, split = read_arrays(snakemake.input.data, "numbers", "text"), read_arrays(snakemake.input.split)
    if entry.built_in:
        train = entry.load()
    else:
        from priorshift.study.models import _outside  # which is slow to import

        train = partial(_outside.train, entry)
    seed = job_seed(params.seed, snakemake.wildcards)
    earlier = read_arrays(snakemake.input.earlier) if snakemake.input.earlier else None
    with noting_imports([entry]):
        fit = fit_split(train, features, split, params.sweeps, params.settings, seed, params.held_out, earlier)
    write_arrays(snakemake.output.fit, fit)
