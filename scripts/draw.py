"""Rule draw: labels to the rows of each target. All models and methods get the same ones."""

from typing import Any

from priorshift._utils.registry import outside
from priorshift.study.engine.drawing import draw_targets
from priorshift.study.engine.storage import load_dataset, save
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake, (outside("shift", given) for given in snakemake.params.shifts)):
    data = load_dataset(snakemake.input.data, "numbers", "text")
    save(snakemake.output.targets, draw_targets(snakemake.params.design, data, snakemake.params.setups))
