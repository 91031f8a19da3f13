"""The documents' examples run, their links lead somewhere, and their figures are the committed ones."""

import doctest
import json
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from samples import table
from snakemake.cli import get_argument_parser, parse_config
from threadpoolctl import threadpool_limits

import priorshift
from priorshift.cli.main import main
from priorshift.cli.study import for_snakemake
from priorshift.study.planning.plan import Plan

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text()
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "results/reference/README.md"]


def block(text, language, containing):
    (code,) = [code for code in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL) if containing in code]
    return code


def assert_shown(expected, output):
    """Each line but an ellipsis is a line of the output. Its figures may differ as on another processor."""
    figures = re.compile(r"\d+(?:\.\d+)?")

    def parts(line):
        return figures.sub("#", re.sub("--+", "-", line)).split(), [float(own) for own in figures.findall(line)]

    found = [parts(line) for line in output.splitlines()]
    for line in set(expected.splitlines()) - {"..."}:
        words, values = parts(line)
        assert (words, pytest.approx(values, rel=0.05, abs=0.01)) in found, line


def test_the_readmes_python_example(capsys):
    names = {}
    exec(block(README, "python", "priorshift.adapt"), names)
    assert_shown(block(README, "text", "The class mix"), capsys.readouterr().out)
    result, unseen = names["result"], names["known"].isna()
    before, after = (proba.idxmax(axis=1).eq(names["y"][proba.index]) for proba in (names["proba"], result.proba))
    assert result.effect["low"] < 100 * (after[unseen].mean() - before[unseen].mean()) < result.effect["high"]


def test_the_readmes_shell_example(tmp_path):
    (tmp_path / "src").symlink_to(ROOT / "src")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = block(README, "sh", "priorshift fit")
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Correcting helped" in done.stdout
    assert pd.read_csv(tmp_path / "new.csv")["class"].notna().mean() == pytest.approx(0.1, abs=0.01)
    truth = pd.read_csv(tmp_path / "letter.csv")["class"].tail(5000)
    predictions = pd.read_csv(tmp_path / "predictions.csv")["prediction"]
    assert np.mean(predictions == truth[truth.isin(list("AEIOU"))].to_numpy()) > 0.9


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
    assert (mixes["known"] == 50).all()
    pages = [Path(name).read_text() for name in ("page.html", "checked.html")]
    claimed, true = (
        re.search(r"Correcting helped.* by (\S+) points \(95% interval (\S+) to (\S+)\)", own) for own in pages
    )
    assert float(claimed[2]) < float(true[1]) == pytest.approx(7, abs=1) and float(true[1]) < float(claimed[3])
    assert "outside the 95% interval in 4 of 36 cases" in pages[1]
    assert all("Use the corrected predictions." in page for page in pages)
    assert truth.between(mixes["low"], mixes["high"]).mean() > 0.85
    assert (truth - mixes["share"]).abs().mean() < 0.05


def test_the_example_of_adapt(capsys):
    exec(block((ROOT / "docs/usage.md").read_text(), "python", "priorshift.adapt"), {})
    assert "The class mix has shifted" in capsys.readouterr().out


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
    reference = "".join(path.read_text() for path in ROOT.glob("results/reference/*/*.md"))
    assert rows
    assert [row for row in rows if "".join(row.split()) not in "".join(reference.split())] == []


GAIN = "Accuracy (%) over Baseline"
# For each row of the README's last table, its figures' cells: the row's first cells, and the column.
CELLS = [
    [(("All", "KLR, CCP"), column) for column in ("Long-tailed", "Domain adaptation", "Transfer")],
    [
        (("Letter", row), "Imbalance ratio 100")
        for row in ("KLR, CCP", "Balanced softmax, Baseline", "Class weights, Baseline")
    ],
    [(("CIFAR-10", f"{row}, no calibration"), "Auxiliary size 24") for row in ("CCP", "Baseline", "OTTER")],
    [(("0", "auto"), GAIN)],
    [(("20", row), GAIN) for row in ("auto", "Best bias, from all labels", "Recalibration")],
    [(("20", row), GAIN) for row in ("auto", "Retraining")],
    [(("Ratio", "All (17)"), column) for column in ("Recipe, auto", "Linear, auto")],
    [((row,), "Ratio") for row in ("recipe_chess", "recipe_adult")],
    [((row,), "Ratio") for row in ("exact_letter", "search_letter", "landmarks")],
]
CLAIMS = [
    line for line in README.split("\n## Where it wins")[1].split("\n## ")[0].splitlines() if line.startswith("| [")
]
FIGURE = r"[+-]?\d+\.\d+"


def figures_in(claim, cells):
    """The first figure of each of these cells, in the first table of the page that the claim links to."""
    page = (ROOT / re.search(r"\((results/[^)]*)\)", claim)[1]).read_text()
    lines = re.search(r"(\|.*\n)+", page)[0].splitlines()
    header, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    frame = pd.DataFrame(rows, columns=header).replace({header[0]: ""}, None).ffill()
    for names, column in cells:
        (cell,) = frame[column][(frame.iloc[:, : len(names)] == list(names)).all(axis=1)]
        yield re.search(FIGURE, cell)[0]


@pytest.mark.parametrize(("claim", "cells"), [*zip(CLAIMS, CELLS, strict=True)], ids=range(len(CELLS)))
def test_each_figure_of_the_readmes_last_table_is_its_cell_in_a_result(claim, cells):
    assert re.findall(FIGURE, claim) == list(figures_in(claim, cells))


@pytest.mark.parametrize("folder", sorted(ROOT.glob("results/reference/*/")), ids=lambda folder: folder.name)
def test_each_folder_of_reference_results_names_its_own_commit(folder):
    made, page = json.loads((folder / "provenance.json").read_text()), (folder.parent / "README.md").read_text()
    (row,) = [line for line in page.splitlines() if line.startswith(f"| [`{folder.name}`]")]
    assert made["commit"][:7] in row
    assert not made["modified"]


def test_the_python_reference_is_the_docstrings():
    page = runpy.run_path(ROOT / "docs/make_api.py")["page"]()
    assert page == (ROOT / "docs/api.md").read_text(), "Run python docs/make_api.py"
    assert all(f"## {name}\n" in page for name in priorshift.__all__)


def study_commands():
    for page in PAGES:
        text = page.read_text().replace("\\\n", "")
        for found in re.findall(r"(?:^|`)(?:\./run|snakemake|priorshift study) ([^`#\n]*)", text, re.MULTILINE):
            is_command = not re.search(r"\b[A-Z]+\b|^test|^\[", found)  # and no pattern with placeholders
            run_elsewhere = page.name == "extending.md" and ".yaml" in found  # by test_workflow.py and test_rivals.py
            if is_command and not run_elsewhere:
                yield pytest.param(shlex.split(found), id=found.strip())


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A folder with the files that the docs' commands name."""
    for name in ("examples", "workflow", "profiles"):
        (tmp_path / name).symlink_to(ROOT / name)
    table().rename(columns={"class": "species"}).to_csv(tmp_path / "plants.csv", index=False)
    (tmp_path / "mine.yaml").write_text(block((ROOT / "docs/study.md").read_text(), "yaml", "plants.csv"))
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("words", [*study_commands()])
def test_a_command_of_the_study_can_be_planned(home, words):
    options = get_argument_parser().parse_args(for_snakemake(words))
    config = parse_config(options.config)
    for file in options.configfile or []:
        config |= yaml.safe_load(Path(file).read_text())
    plan = Plan(ROOT, config | {"local_data": None})
    rules = "".join(path.read_text() for path in ROOT.glob("workflow/rules/*.smk"))
    for name in [*(options.targets or [plan.config["study"]]), *(options.until or []), *(options.forcerun or [])]:
        if name in plan.folders:
            study = plan.study(plan.folders[name])
            assert study.jobs() or study.settings["cases"]
        else:
            rule = re.sub(r"results/\w+/(\w+)/.*", r"\1", name)
            assert f"rule {rule}:" in rules
    assert not options.profile or Path(*np.atleast_1d(options.profile)).is_dir()


@pytest.mark.parametrize("name", ["tail", "years"])
def test_a_config_among_the_kinds_of_study_can_be_planned(name):
    config = yaml.safe_load(block((ROOT / "docs/studies.md").read_text(), "yaml", f"study: {name}"))
    assert Plan(ROOT, config).study(name).jobs()


def test_the_docs_name_every_option_of_the_commands_and_no_other(capsys):
    def flags(text):
        return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))

    for command in ("fit", "predict", "adapt"):
        with pytest.raises(SystemExit):
            main([command, "--help"])
    pages = (ROOT / f"docs/{name}.md" for name in ("usage", "files", "trust", "example"))
    assert flags("".join(page.read_text() for page in pages)) == flags(capsys.readouterr().out) - {"--output"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
