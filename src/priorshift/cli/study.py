"""priorshift study: the packaged workflow, in the current folder."""

import os
import sys
from pathlib import Path

_HELP = """usage: priorshift study [TARGET] [SNAKEMAKE ARGS]

Run the workflow on all cores, with results/ and logs/ in the current folder.

  priorshift study quickstart                          two bundled data sets, offline
  priorshift study                                     the paper's three data sets, from OpenML
  priorshift study --config datasets=satimage          one of them
  priorshift study --configfile mine.yaml              your own file or protocol

The defaults, with comments, are in {config}
`snakemake --help` lists the other arguments."""


def workflow_root() -> Path:
    """The checkout for an editable install, else the copy in the wheel."""
    package = Path(__file__).parents[1]
    return package / "_workflow" if (package / "_workflow").is_dir() else package.parents[1]


def run(arguments: list[str]) -> int:
    if arguments in (["-h"], ["--help"]):
        print(_HELP.format(config=workflow_root() / "config.yaml"))
        return 0
    # Snakemake takes the last --cores, and takes this process's place so that signals reach it.
    command = ["-m", "snakemake", "--cores", "all", "--snakefile", str(workflow_root() / "Snakefile"), *arguments]
    os.execv(sys.executable, [sys.executable, *command])
