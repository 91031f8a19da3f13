"""Rule quantification_report: runs.csv to the errors of the shares, beside the published ones."""

from typing import Any

from priorshift.study.job import logged
from priorshift.study.summaries import quantification
from priorshift.study.summaries.pages import write_pages
from priorshift.study.summaries.style import save
from priorshift.study.tidy import read_records, write_records

snakemake: Any

with logged(snakemake.log[0]):
    runs, titles = read_records(snakemake.input.runs), snakemake.params.titles
    published = read_records(snakemake.input.published)
    write_records(snakemake.output.mae, quantification.mean_errors(runs).to_dict("records"))
    write_pages(quantification.tables(runs, published, titles, snakemake.params.flagged), snakemake.output)
    save(quantification.figure(runs, published, titles), snakemake.output)
