"""Rule table: runs.csv to the accuracy table."""

from typing import Any

from priorshift._utils.files import write_text
from priorshift.study.job import logged
from priorshift.study.summaries import table
from priorshift.study.summaries.pages import write_pages
from priorshift.study.tidy import read_records

snakemake: Any

with logged(snakemake.log[0]):
    runs, titles = read_records(snakemake.input.runs), snakemake.params.titles
    summary = table.summarise(runs, read_records(snakemake.input.poster), titles)
    classes = read_records(snakemake.input.classes)
    note = table.caption(runs, titles) + table.thin_tests(classes, titles) + table.milder_shifts(classes, titles)
    label = f"accuracy-{snakemake.wildcards.study}"
    write_pages([table.accuracy_table(summary, titles, note, label)], snakemake.output)
    write_text(snakemake.output.csv, table.as_csv(summary))
