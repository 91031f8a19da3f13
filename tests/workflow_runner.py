"""Run the real workflow on small data in a temporary folder."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml
from samples import table

ROOT = Path(__file__).parents[1]
QUICK = {
    "repeats": 1,
    "protocol": {"targets": 2, "fractions": [0.5, 1]},
    "model": {"Cs": [1, 10], "gamma_factors": [0.5, 1]},
}


class Workflow:
    def __init__(self, folder, config, root=ROOT):
        self.folder, self.config, self.root = folder, config, root

    @classmethod
    def on_a_file(cls, folder, root=ROOT):
        folder.mkdir(exist_ok=True)
        table().to_csv(folder / "mine.csv", index=False)
        return cls(folder, QUICK | {"study": "mine", "data": {"mine": {"file": "mine.csv"}}}, root)

    def command(self, *arguments):
        (self.folder / "overlay.yaml").write_text(yaml.safe_dump(self.config))
        where = ["-s", self.root / "Snakefile", "--configfile", self.folder / "overlay.yaml"]
        return [sys.executable, "-m", "snakemake", *where, "-d", self.folder, "-c2", *arguments]

    def run(self, *arguments, ok=True):
        done = subprocess.run(
            self.command(*arguments),
            cwd=self.folder.parent,
            env=os.environ | {"PYTHONPATH": str(self.root / "src")},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=280,
        )
        assert (done.returncode == 0) == ok, done.stdout[-4000:]
        return done.stdout

    def rules(self, *arguments):
        """The working rules that a run starts."""
        return set(re.findall(r"^(?:local)?rule (\w+):", self.run(*arguments), re.MULTILINE)) - {"all"}

    def stamps(self):
        files = (path for path in (self.folder / "results").rglob("*") if path.is_file())
        return {str(path.relative_to(self.folder)): path.stat().st_mtime_ns for path in files}
