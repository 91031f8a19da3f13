"""Rule draw: each repeat's pool to the rows of its targets, for every shift."""

from typing import Any

import numpy as np

from priorshift._utils.files import read_arrays, write_arrays
from priorshift.core.arrays import stream
from priorshift.study.digests import noting_imports
from priorshift.study.job import logged
from priorshift.study.leaderboard.shifts import shifts_of

snakemake: Any

with logged(snakemake.log[0]):
    settings, data = snakemake.params.settings, read_arrays(snakemake.input.data)
    shifts, targets = list(shifts_of(settings["shifts"])), []
    with noting_imports(filter(None, (shift.plugin for shift in shifts))):
        for repeat, split in enumerate(map(read_arrays, snakemake.input.splits)):
            counts = data.get("source_prior", np.bincount(split["source_labels"]))
            for shift in shifts:
                rng = stream(settings["seed"], "draw", snakemake.wildcards.dataset, repeat, shift.name)
                shape = settings["bags"], settings["bag_size"]
                targets.append(shift.targets(data["labels"], split, counts / counts.sum(), *shape, rng))
    rows = np.array(targets, np.int32).reshape(-1, len(shifts), *shape)
    write_arrays(snakemake.output.targets, {"rows": rows, "shifts": np.array([shift.name for shift in shifts])})
