"""Rule verdict: runs.csv to a judgement on each of the poster's claims."""

from typing import Any

from priorshift._utils.files import write_text
from priorshift.study.job import logged
from priorshift.study.summaries import verdict
from priorshift.study.summaries.pages import write_pages
from priorshift.study.tidy import read_records

snakemake: Any

with logged(snakemake.log[0]):
    verdicts = verdict.judge(read_records(snakemake.input.runs), read_records(snakemake.input.poster))
    write_pages(verdict.tables(verdicts, snakemake.params.titles), snakemake.output, verdict.headlines(verdicts))
    write_text(snakemake.output.csv, verdicts.to_csv(index=False, float_format="%.4f"))
