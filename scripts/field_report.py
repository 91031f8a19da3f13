"""Rule field_report: the tidy tables to the summary and the figure."""

from typing import Any

from priorshift.study.job import logged
from priorshift.study.summaries import field
from priorshift.study.summaries.pages import write_pages
from priorshift.study.summaries.style import save
from priorshift.study.tidy import read_records

snakemake: Any

with logged(snakemake.log[0]):
    runs, titles = read_records(snakemake.input.runs), snakemake.params.titles
    write_pages(field.tables(runs, titles), snakemake.output)
    save(field.figure(read_records(snakemake.input.classes), titles), snakemake.output)
