"""Rule fit: features and a split to posteriors."""

from typing import Any

from priorshift.files.npz import read_arrays, write_arrays
from priorshift.study.fitting import fit_split
from priorshift.study.job import logged
from priorshift.study.seeds import stream

snakemake: Any

with logged(snakemake.log[0]):
    job, params = snakemake.wildcards, snakemake.params
    features, split = read_arrays(snakemake.input.data, "numbers", "text"), read_arrays(snakemake.input.split)
    seed = int(stream(params.seed, "fit", job.dataset, job.repeat, job.split).integers(2**31))
    write_arrays(snakemake.output.fit, fit_split(features, split, params.model, params.fractions, seed))
