"""Rule weigh: posteriors to weights."""

from typing import Any

from priorshift.files.atomic import write_json
from priorshift.files.npz import read_arrays
from priorshift.study.job import logged
from priorshift.study.weighing import weigh_split

snakemake: Any

with logged(snakemake.log[0]):
    split, fit = read_arrays(snakemake.input.split), read_arrays(snakemake.input.fit)
    write_json(snakemake.output.weights, weigh_split(split, fit, snakemake.params.sweeps), indent=None)
