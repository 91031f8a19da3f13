"""Rule weigh: each model's posteriors to some methods' answers."""

from typing import Any

from priorshift.study.engine.predicting import Samples
from priorshift.study.engine.storage import save
from priorshift.study.engine.weighing import weigh
from priorshift.study.job import logged

snakemake: Any

params = snakemake.params
with logged(snakemake, (choice.entry for choice in (*params.methods, *params.retrained))):
    samples = Samples.load(snakemake.input, params, "labels")
    save(snakemake.output.answers, weigh(samples, params.methods, params.with_intervals, params.retrained))
