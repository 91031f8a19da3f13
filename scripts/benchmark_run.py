"""Rule benchmark_run: one case to its timings."""

from typing import Any

from priorshift._utils.files import read_arrays, write_json
from priorshift.study.benchmark.cases import run
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake):
    data = read_arrays(snakemake.input.data)
    result = run(snakemake.wildcards.case, data, snakemake.params.root, snakemake.threads)
    write_json(snakemake.output.scores, {"runs": [result]}, None)
