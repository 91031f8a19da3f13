"""A path to Python that a shell keeps in one piece. Snakemake starts each job with that path unquoted."""

import hashlib
import shlex
from contextlib import suppress
from pathlib import Path


def without_spaces(executable: str) -> str:
    """The same interpreter, through a link to its environment where its path would need quotes."""
    if shlex.quote(executable) == executable:
        return executable
    home = Path(executable).parents[1]  # Python finds its environment beside the path that it was started by
    link = Path(".snakemake/priorshift") / hashlib.sha256(bytes(home)).hexdigest()[:16]
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(home)
    return str(link / Path(executable).relative_to(home))
