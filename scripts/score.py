"""Rule score: answers and labels to one job's rows of the tidy tables."""

from typing import Any

from priorshift._utils.files import write_json
from priorshift._utils.registry import outside
from priorshift.study.digests import noting_imports
from priorshift.study.engine.answers import Answer
from priorshift.study.engine.predicting import load_samples
from priorshift.study.engine.scoring import score
from priorshift.study.engine.storage import load
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake), noting_imports(outside("metric", given) for given in snakemake.params.metrics):
    samples, job = load_samples(snakemake.input, snakemake.params.models), snakemake.wildcards
    found = score(*samples, load(snakemake.input.answers, Answer), **snakemake.params.settings)
    write_json(snakemake.output.scores, found | {"key": {"dataset": job.dataset, "repeat": int(job.repeat)}}, None)
