"""Rule verdict: runs.csv to a judgement on each of the poster's claims."""

from typing import Any

from priorshift._utils.files import write_text
from priorshift.study.job import logged
from priorshift.study.summaries import departures, verdict
from priorshift.study.summaries.pages import write_pages
from priorshift.study.tidy import read_records

snakemake: Any

with logged(snakemake.log[0]):
    runs, poster, titles = (
        read_records(snakemake.input.runs),
        read_records(snakemake.input.poster),
        snakemake.params.titles,
    )
    verdicts = verdict.judge(runs, poster)
    found = departures.levels(runs, poster), departures.weight_errors(read_records(snakemake.input.classes)), titles
    tables = [*verdict.tables(verdicts, titles), *departures.tables(*found)]
    write_pages(tables, snakemake.output, [*verdict.headlines(verdicts, titles), *departures.headlines(*found)])
    write_text(snakemake.output.csv, verdicts.to_csv(index=False, float_format="%.4f"))
