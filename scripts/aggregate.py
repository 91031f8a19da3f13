"""Rule aggregate: every job's rows to one CSV file a table."""

from typing import Any

from priorshift._utils.files import read_json, write_json
from priorshift.study.engine.aggregating import aggregate
from priorshift.study.job import logged
from priorshift.study.tidy import write_records

snakemake: Any

with logged(snakemake):
    tables = aggregate([read_json(path) for path in snakemake.input.scores], snakemake.params.methods)
    write_records(snakemake.output.runs, tables.runs)
    write_records(snakemake.output.classes, tables.classes)
    write_json(snakemake.output.failures, tables.failures)
