"""Rule fit: features and a split to the paper's model's posteriors."""

from typing import Any

from priorshift._utils.files import read_arrays, write_arrays
from priorshift.study.job import logged
from priorshift.study.models import klr
from priorshift.study.stages.fitting import fit_split, job_seed

snakemake: Any

with logged(snakemake.log[0]):
    params = snakemake.params
    features, split = read_arrays(snakemake.input.data, "numbers", "text"), read_arrays(snakemake.input.split)
    seed = job_seed(params.seed, snakemake.wildcards)
    write_arrays(snakemake.output.fit, fit_split(klr.train, features, split, params.sweeps, params.settings, seed))
