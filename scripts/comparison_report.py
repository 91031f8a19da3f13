"""Rule comparison_report: runs.csv to the table and the figure."""

from typing import Any

from priorshift.study.job import logged
from priorshift.study.summaries import comparison
from priorshift.study.summaries.pages import write_pages
from priorshift.study.summaries.style import save
from priorshift.study.tidy import read_records

snakemake: Any

with logged(snakemake.log[0]):
    runs, titles = read_records(snakemake.input.runs), snakemake.params.titles
    write_pages(comparison.tables(runs, titles), snakemake.output, list(comparison.headlines(runs, titles)))
    save(comparison.figure(runs, titles), snakemake.output)
