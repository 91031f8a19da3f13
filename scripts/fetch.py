"""Rule fetch: a file, a URL or an OpenML id to arrays."""

from pathlib import Path
from typing import Any

from priorshift._utils.files import write_arrays, write_json
from priorshift.study.data import datasets
from priorshift.study.data.download import DownloadError
from priorshift.study.data.local import local_names
from priorshift.study.job import logged

snakemake: Any

with logged(snakemake):
    name = snakemake.wildcards.dataset
    params = snakemake.params
    files = dict(zip(params.content, snakemake.input, strict=True))
    try:
        data, origin = datasets.obtain(name, params.entry, files, params.server, params.timeout, Path("downloads"))
    except DownloadError as error:
        wanted = " and ".join(f"DIR/{file}" for file in local_names(name, params.entry))
        remedy = f"Run again later, or put the data in {wanted}, beside the others, and add --config local_data=DIR."
        raise DownloadError(f"{error} {remedy}") from error
    write_arrays(snakemake.output.data, datasets.compact(data))
    write_json(snakemake.output.origin, {name: datasets.describe(data, origin)})
