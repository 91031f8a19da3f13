"""Rules table and verdict: the tidy tables to one page of tables, in each format."""

from pkgutil import resolve_name
from typing import Any

from priorshift.study.job import Message, logged
from priorshift.study.summaries.opening import opening
from priorshift.study.summaries.results import Results

snakemake: Any

with logged(snakemake):
    params, output = snakemake.params, snakemake.output
    results = Results(snakemake.input, **params.study)
    page = resolve_name(f"priorshift.study.summaries.{params.summary[0]}")(results)
    page.write(snakemake.wildcards.page, output, opening(page, results, params.logs) if params.logs else None)
    if said := page.markdown() if params.printed else "\n".join(page.headlines):
        Message("table", f"\n{output.markdown}\n\n{said}").post()
