"""Rules fit and fit_model: features and splits to one model's fits."""

from typing import Any

from priorshift.study.engine.fitting import fit
from priorshift.study.engine.storage import load, load_dataset, save
from priorshift.study.job import logged
from priorshift.study.models._task import Fit
from priorshift.study.samples import Split

snakemake: Any

with logged(snakemake, [snakemake.params.model.entry]):
    files, params = snakemake.input, snakemake.params
    data = load_dataset(files.data, "labels")
    splits = load(files.splits, Split)
    earlier = load(files.earlier, Fit) if files.get("earlier") else []
    save(snakemake.output.fits, fit(params.model, data, splits, params.hold_out, earlier))
