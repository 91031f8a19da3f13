"""Rule score: answers and labels to one job's rows of the tidy tables."""

from typing import Any

from priorshift._utils.files import write_json
from priorshift._utils.registry import outside
from priorshift.study.engine.answers import Answer
from priorshift.study.engine.predicting import Samples
from priorshift.study.engine.scoring import score
from priorshift.study.engine.storage import load
from priorshift.study.job import logged

snakemake: Any

files, params = snakemake.input, snakemake.params
with logged(snakemake, (outside("metric", given) for given in params.metrics)):
    found = score(Samples.load(files, params), load(files.answers, Answer), **params.settings)
    write_json(snakemake.output.scores, found, None)
