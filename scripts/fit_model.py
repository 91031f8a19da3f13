"""Rule fit_model: features and a split to any model's posteriors."""

from functools import partial
from typing import Any

from priorshift._utils.files import read_arrays, write_arrays
from priorshift.study.job import logged
from priorshift.study.models import MODELS, _outside
from priorshift.study.stages.fitting import fit_split, job_seed

snakemake: Any

with logged(snakemake.log[0]):
    params, entry = snakemake.params, MODELS.entry(snakemake.params.model["name"])
    features, split = read_arrays(snakemake.input.data, "numbers", "text"), read_arrays(snakemake.input.split)
    train = entry.load() if entry.built_in else partial(_outside.train, entry)
    seed = job_seed(params.seed, snakemake.wildcards)
    earlier = read_arrays(snakemake.input.earlier) if snakemake.input.earlier else None
    fit = fit_split(train, features, split, params.sweeps, params.settings, seed, params.held_out, earlier)
    write_arrays(snakemake.output.fit, fit)
