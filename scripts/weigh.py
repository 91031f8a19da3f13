"""Rule weigh: each model's posteriors to some methods' answers."""

from typing import Any

from priorshift.study.digests import noting_imports
from priorshift.study.engine.predicting import load_samples
from priorshift.study.engine.storage import save
from priorshift.study.engine.weighing import weigh
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake), noting_imports(method.entry for method in snakemake.params.settings["methods"]):
    samples = load_samples(snakemake.input, snakemake.params.models, "labels")
    save(snakemake.output.answers, weigh(*samples, **snakemake.params.settings))
