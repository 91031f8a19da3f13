"""Rule split: labels to the rows that each model trains on, and the pool that it may be asked about."""

from typing import Any

from priorshift.study.engine.drawing import draw_splits
from priorshift.study.engine.storage import load_dataset, save
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake):
    data = load_dataset(snakemake.input.data, "numbers", "text")
    save(snakemake.output.splits, draw_splits(snakemake.params.design, data, snakemake.params.setups))
