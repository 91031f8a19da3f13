"""Rule score: posteriors, weights and test labels to one job's rows of the tidy tables."""

from typing import Any

from priorshift.files.atomic import read_json, write_json
from priorshift.files.npz import read_arrays
from priorshift.study import scoring
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake.log[0]):
    data, records = read_arrays(snakemake.input.data, "labels", "classes"), read_json(snakemake.input.weights)
    split, fit = read_arrays(snakemake.input.split), read_arrays(snakemake.input.fit)
    job = {"dataset": snakemake.wildcards.dataset, "repeat": int(snakemake.wildcards.repeat)}
    tables = {
        "runs": scoring.runs(data["labels"], split, fit, records, snakemake.params.truncation),
        "classes": scoring.classes(data["labels"], data["classes"], split, records),
    }
    write_json(snakemake.output.scores, {name: [job | row for row in rows] for name, rows in tables.items()}, None)
