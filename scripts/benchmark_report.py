"""Rule benchmark_report: the timings to the table and the figure."""

from typing import Any

from priorshift._utils.files import read_json
from priorshift.study.benchmark import report
from priorshift.study.job import logged
from priorshift.study.summaries.pages import write_pages
from priorshift.study.summaries.style import save

snakemake: Any

with logged(snakemake.log[0]):
    results = [read_json(path) for path in snakemake.input.timings]
    write_pages(report.tables(results), snakemake.output)
    save(report.figure(results), snakemake.output)
