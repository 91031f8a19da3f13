"""Rule comparison_score: every model's posteriors to one job's rows."""

from pathlib import Path
from typing import Any

from priorshift.files.atomic import write_json
from priorshift.files.npz import read_arrays
from priorshift.study.comparison.runs import compare
from priorshift.study.job import logged
from priorshift.study.seeds import stream

snakemake: Any

with logged(snakemake.log[0]):
    job, params, rows = snakemake.wildcards, snakemake.params, []
    labels, split = read_arrays(snakemake.input.data, "labels")["labels"], read_arrays(snakemake.input.split)
    for path in snakemake.input.models:
        name, rng = Path(path).stem, stream(params.seed, "strengths", job.dataset, job.repeat)  # same targets for all
        key = {"dataset": job.dataset, "repeat": int(job.repeat), "model": name}
        rows += [key | row for row in compare(name, read_arrays(path), labels, split, params.strengths, rng)]
    write_json(snakemake.output.scores, {"runs": rows}, indent=None)
