"""Rule check: fail, once the summaries have the other methods, if a user's method or metric failed."""

from typing import Any

from priorshift._utils.errors import InputError
from priorshift._utils.files import read_json, write_text
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake):
    if failures := read_json(snakemake.input.failures):
        raise InputError("\n".join([*failures.values(), "The summaries have all the other results."]))
    write_text(snakemake.output[0], "")
