"""Run the real workflow on small data in a temporary folder."""

import multiprocessing
import os
import re
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[1]
QUICK = {
    "repeats": 1,
    "protocol": {"targets": 2, "fractions": [0.5, 1]},
    "model": {"Cs": [1, 10], "gamma_factors": [0.5]},
}
# Importing takes most of a dry run, so each run is forked from a process that has Snakemake but not priorshift.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["snakemake.cli", "snakemake.workflow", "pandas", "scipy.linalg", "jsonschema", "pytest"])


def _snakemake(arguments, folder, library, output):
    from snakemake.cli import main

    for stream in (1, 2):
        os.dup2(os.open(output, os.O_WRONLY | os.O_APPEND), stream)
    os.chdir(folder)
    os.setpgrp()  # so that a test can kill it with its jobs
    sys.argv, os.environ["PYTHONPATH"] = ["snakemake", *arguments], library
    sys.path.insert(0, library)
    for name in [name for name in sys.modules if name.startswith("priorshift")]:
        del sys.modules[name]
    main()


class Workflow:
    def __init__(self, folder, config, root=ROOT):
        self.folder, self.config, self.root = folder, config, root

    @classmethod
    def on_a_file(cls, folder, root=ROOT):
        from samples import table

        folder.mkdir(exist_ok=True)
        table().to_csv(folder / "mine.csv", index=False)
        return cls(folder, QUICK | {"study": "mine", "data": {"mine": {"file": "mine.csv"}}}, root)

    def start(self, *arguments):
        overlay, output = self.folder / "overlay.yaml", self.folder / "terminal.txt"
        overlay.write_text(yaml.safe_dump(self.config))
        output.write_text("")
        words = map(str, ["-s", self.root / "Snakefile", "--configfile", overlay, "-d", self.folder, "-c2", *arguments])
        run = FORKS.Process(target=_snakemake, args=(list(words), self.folder.parent, str(self.root / "src"), output))
        run.start()
        return run

    def run(self, *arguments, ok=True):
        run, output = self.start(*arguments), self.folder / "terminal.txt"
        run.join(280)
        run.kill()
        assert (run.exitcode == 0) == ok, output.read_text()[-4000:]
        return output.read_text()

    def rules(self, *arguments):
        """The working rules that a run starts."""
        return set(re.findall(r"^(?:local)?rule (\w+):", self.run(*arguments), re.MULTILINE)) - {"all"}

    def stamps(self):
        files = (path for path in (self.folder / "results").rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.stat().st_mtime_ns for path in files}
