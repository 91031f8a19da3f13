"""Rule theory_run: one experiment to its excess risks."""

from typing import Any

from priorshift._utils.files import write_json
from priorshift.study.job import logged
from priorshift.study.theory.experiments import run

snakemake: Any

with logged(snakemake):
    write_json(snakemake.output.scores, {"runs": run(snakemake.wildcards.case, snakemake.params.settings)}, None)
