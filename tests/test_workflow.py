"""The workflow as its users run it."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import time

import pandas as pd
import psutil
import pytest
from openml_server import as_arff
from samples import table
from workflow_runner import QUICK, ROOT, Workflow

from priorshift.study.planning.plan import Plan

SUMMARIES = {"aggregate", "table", "verdict", "figures", "provenance"}
FROM_WEIGH = {"weigh", "score"} | SUMMARIES
FROM_FIT = {"fit"} | FROM_WEIGH
FROM_SPLIT = {"split"} | FROM_FIT
shares_a_run = pytest.mark.xdist_group("finished")


@pytest.fixture(scope="module")
def finished_once(tmp_path_factory):
    """A finished study on a private copy of the workflow and the library, and a spare of it all."""
    home = tmp_path_factory.mktemp("workflow") / "home"
    for part in ("scripts", "workflow", "profiles", "envs", "src"):
        shutil.copytree(ROOT / part, home / "code" / part, ignore=shutil.ignore_patterns("__pycache__"))
    for part in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / part, home / "code")
    workflow = Workflow.on_a_file(home / "work", home / "code")
    frame = table().replace({"class": {"c0": "-5 to 0", "c1": "猫"}})
    rare = frame[frame["class"] == "c2"][:8].assign(**{"class": "rare"})
    pd.concat([frame, rare]).to_csv(home / "work/mine.csv", index=False)
    (home / "output.txt").write_text(workflow.run())
    shutil.copytree(home, home.with_name("spare"))
    return workflow


@pytest.fixture
def finished(finished_once):
    yield Workflow(finished_once.folder, finished_once.config, finished_once.root)
    home = finished_once.folder.parent
    shutil.rmtree(home)
    shutil.copytree(home.with_name("spare"), home)


def test_default_target_through_openml_with_a_failed_download(server, tmp_path):
    sizes = {"n_p": 60, "n_q": 30, "n_s": 12, "test_balanced": 45, "test_shifted": 30}
    small = {"sizes": sizes, "expect": {"rows": 240, "features": 4, "classes": 3, "class_counts": [80] * 3}}
    data = dict.fromkeys(["dionis", "gas_sensor", "satimage"], small)
    server.files = {1476: as_arff(table(seed=1)), 182: as_arff(table(seed=2))}
    workflow = Workflow(tmp_path, QUICK | {"data": data, "openml_server": server.url})

    output = workflow.run("--config", "sweeps=n_q", ok=False)
    assert output.count("error 111") == 1
    assert "DIR/dionis.csv.gz" in output
    assert output.splitlines()[-2].endswith("without dionis:")
    assert (tmp_path / "results/paper/score/satimage/0-balanced.json").exists()
    remedy = shlex.split(output.rsplit("without dionis:\n", 1)[1].splitlines()[0])
    assert remedy[-3:] == ["--config", "datasets=gas_sensor,satimage", "sweeps=n_q"]
    assert workflow.rules("--dry-run", *remedy[-3:]) == SUMMARIES

    server.files[41167] = as_arff(table(seed=3))
    before = workflow.stamps()
    workflow.run("results/paper/runs.csv", "results/paper/provenance.json", "--config", "sweeps=n_q")
    assert all(stamp == workflow.stamps()[path] for path, stamp in before.items() if "satimage" in path)
    runs = pd.read_csv(tmp_path / "results/paper/runs.csv")
    assert runs["dataset"].unique().tolist() == list(data)
    assert runs["converged"].all()
    assert runs["accuracy"].mean() > 0.6
    assert set(runs.loc[runs["sweep"] == "n_q", "n_q"]) == {15, 30}
    origins = json.loads((tmp_path / "results/paper/provenance.json").read_text())["data"]
    assert origins["satimage"]["origin"] == "OpenML 182"


def test_a_wrong_config_stops_before_any_job(tmp_path):
    output = Workflow.on_a_file(tmp_path).run("--config", "protocol={concentraton: 1e-3}", ok=False)
    assert "Did you mean 'concentration'?" in output
    assert "Traceback" not in output
    assert not (tmp_path / "results").exists()


@shares_a_run
def test_the_terminal_shows_progress_then_the_table_and_the_figures(finished):
    output = (finished.folder.parent / "output.txt").read_text()
    table = (finished.folder / "results/mine/accuracy.md").read_text()
    places = [
        output.index(part) for part in ("(100%) done", table, "gain over Baseline", "results/mine/sample_size.png")
    ]
    assert places == sorted(places)
    assert len(output.splitlines()) < 100
    assert re.search(r"done, about \d+ s left", output)


@shares_a_run
def test_warnings_come_once_by_name_and_a_damaged_result_ends_the_run(finished):
    output = (finished.folder.parent / "output.txt").read_text()
    assert output.count("Warning: mine: The balanced test set has only 8 rows") == 1
    assert output.index("class 'rare' has 8 rows") < output.index("Job stats")
    assert "mine has only 8 balanced test rows" in (finished.folder / "results/mine/accuracy.md").read_text()
    assert output.count("font lacks '猫'") == 1

    (finished.folder / "results/mine/fit/mine/0-skewed.npz").write_bytes(b"PK")
    last = finished.run(ok=False).splitlines()[-1]
    assert last.startswith("Error: results/mine/fit/mine/0-skewed.npz is cut off or damaged. Delete it")


def test_names_of_digits_stay_and_memory_has_a_total(tmp_path):
    workflow = Workflow.on_a_file(tmp_path)
    settings = ["study=2024_01", "datasets=007", "data={'007': {file: mine.csv}}"]
    output = workflow.run("results/2024_01/split/007/0-skewed.npz", "--config", *settings)
    assert (tmp_path / "results/2024_01/split/007/0-skewed.npz").exists()
    assert 0 < int(re.search(r"Provided resources: \D*(\d+)", output)[1]) < psutil.virtual_memory().total / 1e6


@shares_a_run
def test_outputs_are_complete_and_hold_no_path(finished):
    folder = finished.folder / "results/mine"
    runs = pd.read_csv(folder / "runs.csv")
    assert set(runs["sweep"]) == {"table", "n_p", "n_q", "n_s"}
    assert len(runs[(runs["sweep"] == "table") & runs["method"].isin(["baseline", "ccp"])]) == 6
    assert (folder / "sample_size.pdf").read_bytes().startswith(b"%PDF")
    for name in ("accuracy.md", "accuracy.csv", "accuracy.tex", "provenance.json"):
        assert str(finished.folder.parent) not in (folder / name).read_text()
    assert "Nothing to be done" in finished.run()


@shares_a_run
@pytest.mark.parametrize(
    "arguments", [["--forcerun", "weigh", "--until", "weigh"], ["--force", "results/mine/weigh/mine/0-skewed.json"]]
)
def test_one_rule_reruns_alone(finished, arguments):
    before = finished.stamps()
    assert finished.rules(*arguments) == {"weigh"}
    assert {path.split("/")[2] for path, stamp in finished.stamps().items() if stamp != before[path]} == {"weigh"}
    assert (finished.folder / "logs/weigh/mine/mine/0-skewed.log").read_text().endswith("Finished.\n")


@shares_a_run
def test_as_a_module_on_one_core_with_more_repeats_no_number_changes(finished, tmp_path):
    (tmp_path / "Snakefile").write_text(
        "rule host:\n    output: touch('host.txt')\n"
        f"module shift:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: config\n    prefix: 'inner'\n"
        "use rule * from shift as shift_*\n"
    )
    config = finished.config | {"data": {"mine": {"file": str(finished.folder / "mine.csv")}}}
    assert Workflow(tmp_path, config, tmp_path).rules("--dry-run") == {"host"}
    Workflow(tmp_path, config, tmp_path).run("-c1", "inner/results/mine/accuracy.md")
    inner, outer = tmp_path / "inner/results/mine", finished.folder / "results/mine"
    for name in ("runs.csv", "accuracy.md"):
        assert (inner / name).read_text() == (outer / name).read_text()
    before = finished.stamps()
    finished.run("results/mine/runs.csv", "--config", "repeats=2")
    assert all(stamp == finished.stamps()[path] for path, stamp in before.items() if "/0-" in path)
    assert (outer / "runs.csv").read_text().startswith((inner / "runs.csv").read_text())


@shares_a_run
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("protocol={concentration: 0.5}", FROM_SPLIT),
        ("model={tol: 1e-4}", FROM_FIT),
        ("sweeps=n_p,n_q", FROM_WEIGH),
        ("data={mine: {title: Other}}", {"table", "verdict", "figures"}),
        ("openml_server=http://127.0.0.1:9", set()),
        ("work/mine.csv", {"fetch"} | FROM_SPLIT),
        ("code/src/priorshift/study/data/splits.py", FROM_SPLIT),
        ("code/src/priorshift/klr/preconditioner.py", FROM_FIT),
        ("code/src/priorshift/weights/matching.py", FROM_WEIGH),
        ("code/src/priorshift/study/summaries/style.py", {"figures"}),
        ("code/src/priorshift/study/summaries/style.mplstyle", {"figures"}),
        ("code/scripts/table.py", {"table"}),
        ("code/src/priorshift/study/summaries/pages.py", {"table", "verdict"}),
        ("code/src/priorshift/adaptation/estimators/em.py", FROM_WEIGH),
        ("code/src/priorshift/adaptation/estimators/kdey.py", set()),
        ("code/src/priorshift/study/models/svc.py", set()),
        ("estimators=bbse", {"fit_model"} | FROM_WEIGH),
    ],
)
def test_a_change_reruns_its_rule_and_what_follows(finished, change, expected):
    arguments = ["--config", change] if "=" in change else []
    if not arguments:
        with (finished.folder.parent / change).open("a") as file:
            file.write("0,0,0,0,c2\n" if change.endswith(".csv") else "CHANGED = True\n")
    before = finished.stamps()
    assert finished.rules("--dry-run", *arguments) == expected
    assert finished.stamps() == before


@shares_a_run
@pytest.mark.parametrize(
    ("added", "date", "expected"), [("0,0,0,0,c2\n", -86400, {"fetch"} | FROM_SPLIT), ("", 86400, set())]
)
def test_a_data_files_content_counts_and_not_its_date(finished, added, date, expected):
    with (file := finished.folder / "mine.csv").open("a") as stream:
        stream.write(added)
    os.utime(file, (time.time() + date,) * 2)
    assert finished.rules("--dry-run") == expected


def test_every_target_can_be_planned_for_slurm(tmp_path):
    config = {"study": "shift", "datasets": ["letter"], "repeats": 1, "sweeps": ["shift"], "models": ["klr", "linear"]}
    workflow = Workflow(tmp_path, config | {"data": {"letter": {"group": 500}}})
    targets = ["all", *Plan(ROOT, {}).targets]
    output = workflow.run(*targets, "--profile", ROOT / "profiles/slurm", "--executor", "dryrun", "--dry-run")
    assert all(f"results/shift/{name}" in output for name in ("accuracy.md", "survey/survey.md", "theory/rates.csv"))


def test_it_runs_from_a_path_with_a_space_beside_a_users_random_py(tmp_path):
    home = tmp_path / "my projects"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
    (packages,) = home.glob("env/lib/python*/site-packages")
    (packages / "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
    for name in ("random.py", "pandas.py"):
        (home / name).write_text("raise SystemExit('hidden')")
    command = [home / "env/bin/python", "-P", "-m", "priorshift", "study", "results/data/letter.npz"]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True)
    assert (home / "results/data/letter.npz").exists(), done.stderr


@shares_a_run
def test_a_new_study_name_keeps_every_targets_files_apart(finished):
    targets = ["all", "paper", "quickstart", "comparison", "diagnostics", "theory", "benchmark"]
    output = finished.run(*targets, "--dry-run", "--config", "study=other", "datasets=mine")
    assert all(f"results/other/{name}" in output for name in ("accuracy.md", "comparison/comparison.md"))
    assert set(re.findall(r"results/(\w+)/", output)) == {"other", "data"}
    assert "output: results/data/mine" not in output


@shares_a_run
def test_the_report_has_captioned_results(finished):
    finished.run("--report", finished.folder / "report.html")
    page = (finished.folder / "report.html").read_text()
    assert all(text in page for text in ("sample_size.png", "provenance.json", "Bands are 95"))
    assert re.search(r"found.*gain over Baseline runs from", page)
    assert "not measured" not in page
