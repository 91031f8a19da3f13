"""Rule shift: a split to its rows at other strengths of shift."""

from typing import Any

from priorshift._utils.files import read_arrays, write_arrays
from priorshift.core.arrays import stream
from priorshift.study.data.splits import with_strengths
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake.log[0]):
    job, params = snakemake.wildcards, snakemake.params
    labels, split = read_arrays(snakemake.input.data, "labels")["labels"], read_arrays(snakemake.input.split)
    rng = stream(params.seed, "shift", job.dataset, job.repeat, job.split)
    write_arrays(
        snakemake.output.split, with_strengths(labels, split, params.sweeps.get("shift", []), rng, params.clip)
    )
