"""Rule diagnostics_run: one source sample to the outcomes of its intervals, tests and corrections."""

from typing import Any

from priorshift._utils.files import read_arrays, write_json
from priorshift.core.arrays import stream
from priorshift.study.diagnostics.trials import Population, against_platt, diagnose
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake.log[0]):
    job, params, data = snakemake.wildcards, snakemake.params, read_arrays(snakemake.input.data)
    rng, skewed = stream(params.protocol["seed"], "diagnostics", job.dataset, job.repeat), int(job.repeat) % 2 == 1
    population = Population(data, params.sizes, skewed, rng)
    rows = list(diagnose(population, params.protocol, params.withheld, params.share, skewed))
    rows += against_platt(population, data)
    key = {"dataset": job.dataset, "repeat": int(job.repeat), "source": "skewed" if skewed else "natural"}
    write_json(snakemake.output.scores, {"runs": [key | row for row in rows]}, indent=None)
