"""Rule survey_report: runs.csv to the summary, the table of each data set, and the figure."""

from typing import Any

from priorshift.study.job import logged
from priorshift.study.summaries import survey
from priorshift.study.summaries.pages import write_pages
from priorshift.study.summaries.style import save
from priorshift.study.tidy import read_records

snakemake: Any

with logged(snakemake.log[0]):
    runs, titles = read_records(snakemake.input.runs), snakemake.params.titles
    out = snakemake.output
    write_pages(survey.tables(runs, titles, snakemake.params.flagged), [out.table, out.latex])
    write_pages(survey.set_tables(runs, titles), [out.datasets])
    save(survey.figure(runs, titles), out)
