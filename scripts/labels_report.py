"""Rule labels_report: the sweep over known labels to its tidy table, summary and figure."""

from typing import Any

from priorshift._utils.files import read_json
from priorshift.study.job import logged
from priorshift.study.summaries import labels
from priorshift.study.summaries.pages import write_pages
from priorshift.study.summaries.style import save
from priorshift.study.tidy import read_records, write_records

snakemake: Any

with logged(snakemake.log[0]):
    output, columns = snakemake.output, ["dataset", "repeat", "labels", "draw", "group", "method", *labels.MEASURES]
    write_records(output.runs, (row for path in snakemake.input.scores for row in read_json(path)), columns)
    runs = read_records(output.runs)
    write_pages(labels.tables(runs, snakemake.params.titles), [output.table, output.latex])
    save(labels.figure(runs), output)
