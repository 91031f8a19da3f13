"""Rule fetch: a file, a URL or an OpenML id to arrays."""

from pathlib import Path
from typing import Any

from priorshift._utils.files import write_arrays, write_json
from priorshift.study.data import datasets
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake.log[0]):
    name, params = snakemake.wildcards.dataset, snakemake.params
    files = dict(zip(params.content, snakemake.input, strict=True))
    data, origin = datasets.obtain(name, params.entry, files, params.server, params.timeout, Path("downloads"))
    write_arrays(snakemake.output.data, datasets.compact(data))
    write_json(snakemake.output.origin, {name: datasets.describe(data, origin)})
