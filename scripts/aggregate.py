"""Rule aggregate: every job's rows to one CSV file a table."""

import warnings
from typing import Any

from priorshift._utils.files import read_json
from priorshift.study.job import logged
from priorshift.study.tidy import write_records

snakemake: Any

with logged(snakemake.log[0]):
    jobs = [read_json(path) for path in snakemake.input.results]
    for failure in {name: text for job in jobs[::-1] for name, text in job.get("failures", {}).items()}.values():
        warnings.warn(failure, stacklevel=1)
    write_records(snakemake.output.runs, (row for job in jobs for row in job["runs"]), snakemake.params.columns)
    write_records(snakemake.output.classes, (row for job in jobs for row in job.get("classes", [])))
