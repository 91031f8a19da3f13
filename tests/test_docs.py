"""The documents' examples run, their links lead somewhere, and their figures are the committed ones."""

import doctest
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import priorshift
from priorshift.cli.main import main

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "results/reference/README.md"]


def block(text, language, containing):
    (code,) = [code for code in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL) if containing in code]
    return code


def test_the_readmes_python_example(capsys):
    code = block(README, "python", "PriorShiftClassifier")
    assert len(code.splitlines()) <= 10
    exec(code, {})
    before, after = map(float, re.findall(r"0\.\d+", capsys.readouterr().out))
    assert after > before


def test_the_readmes_shell_example(tmp_path):
    (tmp_path / "src").symlink_to(ROOT / "src")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = block(README, "sh", "priorshift fit")
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "The class mix has shifted" in done.stdout
    predictions, truth = pd.read_csv(tmp_path / "predictions.csv"), pd.read_csv(tmp_path / "new.csv")
    assert (predictions["prediction"] == truth["class"]).mean() > 0.85


def test_the_worked_example(tmp_path, monkeypatch):
    names = {}
    monkeypatch.chdir(tmp_path)
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/example.md").read_text(), re.DOTALL):
        if language == "sh":
            assert main(shlex.split(code.replace("\\\n", ""))[1:]) == 0
        else:
            with threadpool_limits(1):
                exec(code, names)
    mixes = pd.read_csv("mixes.csv").set_index(["month", "class"])
    truth = names["flights"].groupby("month")["class"].value_counts(normalize=True)[mixes.index]
    assert (mixes["known"] == 20).all()
    assert truth.between(mixes["low"], mixes["high"]).mean() > 0.85
    assert (truth - mixes["share"]).abs().mean() < 0.05


def test_the_example_of_adapt(capsys):
    exec(block((ROOT / "docs/usage.md").read_text(), "python", "priorshift.adapt"), {})
    assert capsys.readouterr().out.startswith("The class mix has shifted")


def test_the_example_of_weights():
    names = {}
    exec(block((ROOT / "docs/usage.md").read_text(), "python", "weights"), names)
    assert names["corrected"].mean(axis=0) == pytest.approx(names["estimate"].target_prior)


@pytest.mark.parametrize("name", [name for name in priorshift.__all__ if name not in ("load", "weights")])
def test_the_docstrings_examples(name):
    public = getattr(priorshift, name)
    examples = doctest.DocTestParser().get_doctest(public.__doc__, {name: public}, name, None, 0)
    failed, tried = doctest.DocTestRunner().run(examples)
    assert tried > failed == 0


def test_the_readmes_table_is_the_reference():
    rows = [line for line in README.splitlines() if line.startswith("|") and re.search(r"±|\[[+-]", line)]
    reference = "".join(path.read_text() for path in ROOT.glob("results/reference/*/accuracy.md"))
    assert rows
    assert [row for row in rows if "".join(row.split()) not in "".join(reference.split())] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
