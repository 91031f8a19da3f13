"""Rule provenance: what made a folder of results."""

from typing import Any

from priorshift._utils.files import read_json, write_json
from priorshift.study.job import logged
from priorshift.study.provenance import provenance

snakemake: Any

with logged(snakemake):
    data = {name: origin for path in snakemake.input.origins for name, origin in read_json(path).items()}
    write_json(snakemake.output.provenance, provenance(data=data, **snakemake.params.study))
