"""Rule figures: the tidy tables to one figure, as PNG and PDF."""

from pkgutil import resolve_name
from typing import Any

from priorshift.study.job import Message, logged
from priorshift.study.summaries.plots import save
from priorshift.study.summaries.results import Results

snakemake: Any

with logged(snakemake):
    params, output = snakemake.params, snakemake.output
    figure = resolve_name(f"priorshift.study.summaries.{params.summary[0]}")(Results(snakemake.input, **params.study))
    save(figure, output)
    Message("figure", output.png).post()
