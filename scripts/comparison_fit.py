"""Rule comparison_fit: a split to one model's posteriors."""

from typing import Any

from priorshift.files.npz import read_arrays, write_arrays
from priorshift.study.comparison.models import fit_model
from priorshift.study.job import logged
from priorshift.study.seeds import stream

snakemake: Any

with logged(snakemake.log[0]):
    job, params = snakemake.wildcards, snakemake.params
    features, split = read_arrays(snakemake.input.data, "numbers", "text"), read_arrays(snakemake.input.split)
    fit = read_arrays(snakemake.input.fit[0]) if snakemake.input.fit else {}
    seed = int(stream(params.seed, "comparison", job.dataset, job.repeat, job.split).integers(2**31))
    write_arrays(snakemake.output.model, fit_model(job.model, features, split, fit, params.model, seed))
