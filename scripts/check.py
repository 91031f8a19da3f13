"""Rule check: fail, once the summaries have the other methods, if a user's method or metric failed."""

from pathlib import Path
from typing import Any

from priorshift._utils.errors import InputError
from priorshift._utils.files import read_json, write_text
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake.log[0]):
    failures: dict[str, str] = {}
    for path in snakemake.input.results:
        if (job := read_json(path))["failures"]:
            failures = job["failures"] | failures
            for file in (path, *job.get("made_from", [])):  # so that the next run tries again
                Path(file).unlink(missing_ok=True)
    if failures:
        raise InputError("\n".join([*failures.values(), "The summaries have all the other results."]))
    write_text(snakemake.output[0], "")
