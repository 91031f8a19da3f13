"""Rule split: labels to the row indices of one repeat."""

import warnings
from typing import Any

import numpy as np

from priorshift._utils.files import read_arrays, write_arrays
from priorshift.core.arrays import stream
from priorshift.study.data import natural
from priorshift.study.data.sizes import settle, too_small
from priorshift.study.data.splits import SPLITS, as_requested
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake.log[0]):
    job, settings = snakemake.wildcards, snakemake.params.settings
    data, protocol = read_arrays(snakemake.input.data, "labels", "classes"), settings["protocol"]
    labels, counts = data["labels"], np.bincount(data["labels"], minlength=len(data["classes"]))
    rng, most = stream(protocol["seed"], "split", job.dataset, job.repeat, job.split), settings["source_rows"]
    if job.split in SPLITS:
        print(sizes := settle(settings["sizes"], counts, protocol["class_fraction"], job.dataset, most))
        if doubt := too_small(job.dataset, settings["sizes"], sizes, counts, data["classes"]):
            warnings.warn(doubt, stacklevel=1)
        split = SPLITS[job.split](labels, sizes, protocol, rng)
        split = split if settings["clip"] else as_requested(labels, split, rng)
    elif job.split == "bags":
        natural.check_for_pool(job.dataset, counts, data["classes"])
        split = natural.with_pool(labels, settings["labelled"], most, rng)
        split["for_shares"] = np.array(settings["for_shares"])
    else:
        data = read_arrays(snakemake.input.data, "labels", "groups", "group_names")
        dealer = stream(protocol["seed"], "groups", job.dataset, job.repeat)  # one deal for the three folds
        split = natural.by_group(data, int(job.split.removeprefix("fold")), most, dealer, job.dataset)
    write_arrays(snakemake.output.split, split)
