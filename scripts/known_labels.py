"""Rule known_labels: one fold's real groups, with a few of their labels revealed."""

from typing import Any

from priorshift._utils.files import read_arrays, write_json
from priorshift._utils.parallel import threads
from priorshift.core.arrays import stream
from priorshift.study.data.splits import WEIGHED
from priorshift.study.job import logged
from priorshift.study.stages.calibrating import calibrated
from priorshift.study.stages.fitting import with_posteriors
from priorshift.study.stages.labelling import sweep

snakemake: Any

with logged(snakemake.log[0]), threads():
    params, job = snakemake.params, snakemake.wildcards
    data, split = read_arrays(snakemake.input.data), read_arrays(snakemake.input.split)
    fit = calibrated(
        with_posteriors(read_arrays(snakemake.input.fit), data, split, WEIGHED), split, {}, params.calibration
    )
    rng = stream(params.seed, "known", job.dataset, job.repeat, job.split)
    key = {"dataset": job.dataset, "repeat": int(job.repeat)}
    rows = [key | row for row in sweep(data, split, fit, params.sizes, params.draws, rng)]
    write_json(snakemake.output.scores, rows, indent=None)
