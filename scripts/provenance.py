"""Rule provenance: what made a folder of results."""

from typing import Any

from priorshift._utils.files import read_json, write_json
from priorshift.study.job import logged
from priorshift.study.provenance import provenance

snakemake: Any

with logged(snakemake.log[0]):
    data = {name: origin for path in snakemake.input.origins for name, origin in read_json(path).items()}
    params = snakemake.params
    write_json(snakemake.output.provenance, provenance(params.settings, data, params.stages, params.plugins))
