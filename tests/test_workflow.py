"""The workflow as its users run it."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from openml_server import as_arff
from samples import stored_outputs, table
from studies import Planned
from test_docs import block
from workflow_runner import QUICK, ROOT, Workflow

from priorshift.study.digests import LIBRARY, covered

SUMMARIES = {"aggregate", "table", "verdict", "figures", "provenance"}
FROM_WEIGH = {"weigh", "score"} | SUMMARIES
FROM_SPLIT = {"split", "draw", "fit"} | FROM_WEIGH
shares_a_run = pytest.mark.xdist_group("finished")


@pytest.fixture(scope="module")
def finished_once(tmp_path_factory):
    """A finished study on a private copy of the workflow and the library, and a spare of it all."""
    home = tmp_path_factory.mktemp("workflow") / "home"
    for part in ("scripts", "workflow", "profiles", "envs", "src"):
        shutil.copytree(ROOT / part, home / "code" / part)
    for part in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / part, home / "code")
    workflow = Workflow.on_a_file(home / "work", home / "code")
    workflow.config |= {"scenarios": ["transfer"]}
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
    server.files = {182: as_arff(table(seed=2))}
    config = {"data": dict.fromkeys(["dionis", "satimage"], small), "openml_server": server.url}
    workflow = Workflow(
        tmp_path, QUICK | config | {"datasets": ["dionis", "satimage"], "scenarios": ["domain_adaptation"]}
    )

    output = workflow.run(ok=False)
    assert output.count("error 111") == 1
    assert "DIR/dionis.csv.gz" in output
    assert output.splitlines()[-1] == "To finish without dionis, run again with --config datasets=satimage"
    assert (tmp_path / "results/paper/score/satimage/0-balanced/built_in.json").exists()
    assert json.loads((tmp_path / "results/data/satimage.json").read_text())["satimage"]["origin"] == "OpenML 182"


def test_the_documented_example_from_an_installed_package_with_a_faulty_estimator(tmp_path, installed):
    for name, array in zip(["proba.npy", "labels.npy"], stored_outputs(power=3), strict=True):
        np.save(tmp_path / name, array)
    page = (ROOT / "docs/extending.md").read_text()
    config, code = block(page, "yaml", "labels.npy"), block(page, "python", "def blend")
    config = (
        config.replace("bags: 100", "bags: 3").replace("[news, letter]", "[news]").replace("repeats: 2", "repeats: 1")
    )
    (tmp_path / "mine.yaml").write_text(config.replace("[em,", '[em, "mine.py:bad",').replace("[0, 0.1]", "[0]"))
    (tmp_path / "mine.py").write_text(f"{code}\ndef bad(evidence):\n    return -evidence.source_prior\n")
    output = installed(tmp_path, "--configfile", "mine.yaml", ok=False)
    assert output.count("The method 'mine.py:bad' returned a negative weight") == 1
    assert "Traceback" not in output and str(ROOT / "scripts") not in output

    results = tmp_path / "results/mine"
    runs = pd.read_csv(results / "runs.csv")
    assert set(runs["method"]) == {"baseline", "em", "rlls", "pacc", "Blend (alpha=0)"}
    assert set(runs["shift"]) == {"dirichlet=0.1", "dirichlet=1", "tweak_one=0.9", "two_classes"}
    assert set(runs.groupby(["shift", "calibration", "method"]).size()) == {3}
    assert (results / "leaderboard.tex").read_text().count(r"\begin{tabular}") == 5
    made = json.loads((results / "provenance.json").read_text())
    assert made["files"] == {"mine.py": hashlib.sha256((tmp_path / "mine.py").read_bytes()).hexdigest()}

    (tmp_path / "mine.py").write_text(f"{code}\ndef bad(evidence):\n    return evidence.source_prior\n")
    again = installed(tmp_path, "--configfile", "mine.yaml", "--dry-run")
    assert re.findall(r"output: results/mine/(\w+)/news/0-bags/?(\S*)", again) == [
        ("weigh", "bad.npz"),
        ("score", "bad.json"),
    ]


def test_a_wrong_config_stops_before_any_job(tmp_path):
    output = Workflow.on_a_file(tmp_path).run("--config", "data={mine: {sizes: {n_q: 500}}}", ok=False)
    assert output.splitlines()[-1].startswith("Error: data.mine.sizes.n_q is 500")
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
    assert 0 < int(re.search(r"Provided resources: \D*(\d+)", output)[1]) < psutil.virtual_memory().total / 1e6
    assert re.search(r"done, about \d+ s left", output)


@shares_a_run
def test_warnings_come_once_by_name_and_a_damaged_result_ends_the_run(finished):
    output = (finished.folder.parent / "output.txt").read_text()
    assert output.count("Warning: mine: The balanced test set has only 8 rows") == 1
    assert output.index("class 'rare' has 8 rows") < output.index("Job stats")
    assert "there are only 8 balanced test rows" in (finished.folder / "results/mine/accuracy.md").read_text()
    assert output.count("font lacks '猫'") == 1

    (finished.folder / "results/mine/fit/mine/0-skewed.npz").write_bytes(b"PK")
    last = finished.run(ok=False).splitlines()[-1]
    assert last.startswith("Error: results/mine/fit/mine/0-skewed.npz is cut off or damaged. Delete it")


@shares_a_run
def test_outputs_are_complete_and_hold_no_path(finished):
    folder = finished.folder / "results/mine"
    runs = pd.read_csv(folder / "runs.csv")
    assert set(runs["sweep"]) == {"table", "n_p", "n_s"}
    assert len(runs[(runs["sweep"] == "table") & runs["method"].isin(["baseline", "ccp"])]) == 2
    assert (folder / "sample_size.pdf").read_bytes().startswith(b"%PDF")
    for name in ("accuracy.md", "accuracy.csv", "accuracy.tex", "provenance.json"):
        assert str(finished.folder.parent) not in (folder / name).read_text()


@shares_a_run
def test_one_rule_reruns_alone(finished):
    before = finished.stamps()
    assert finished.rules("--forcerun", "weigh", "--until", "weigh") == {"weigh"}
    assert {path.split("/")[2] for path, stamp in finished.stamps().items() if stamp != before[path]} == {"weigh"}


@shares_a_run
def test_as_a_module_on_one_core_killed_and_resumed_no_number_changes(finished, tmp_path):
    (tmp_path / "Snakefile").write_text(
        "rule host:\n    output: touch('host.txt')\n"
        f"module shift:\n    snakefile: {str(ROOT / 'Snakefile')!r}\n    config: config\n    prefix: 'inner'\n"
        "use rule * from shift as shift_*\n"
    )
    config = finished.config | {"data": {"mine": {"file": str(finished.folder / "mine.csv")}}}
    workflow, target = Workflow(tmp_path, config, tmp_path), ("-c1", "inner/results/mine/runs.csv")
    run = workflow.start(*target)
    while run.is_alive() and not list(tmp_path.glob("**/logs/fit/**/*.log")):
        time.sleep(0.02)
    os.killpg(run.pid, signal.SIGKILL)
    run.join()
    assert not (tmp_path / target[1]).exists()
    assert "shift_fetch" not in workflow.rules(*target, "--nolock", "--rerun-incomplete")
    assert (tmp_path / target[1]).read_text() == (finished.folder / "results/mine/runs.csv").read_text()


def edited(finished, file, text):
    with (finished.folder.parent / file).open("a") as stream:
        stream.write(text)


@shares_a_run
def test_what_changes_no_result_reruns_nothing(finished):
    for file in ("scripts/fit.py", "src/priorshift/klr/solver.py", "workflow/rules/model.smk"):
        edited(finished, f"code/{file}", "# A comment.\n")
    docstring = finished.root / "src/priorshift/study/designs/poster.py"
    docstring.write_text(docstring.read_text().replace("a skewed source", "an uneven source"))
    for file in ("adaptation/estimators/kdey.py", "study/models/svc.py", "study/designs/bags.py"):
        edited(finished, f"code/src/priorshift/{file}", "UNUSED = True\n")
    os.utime(finished.folder / "mine.csv", (time.time() + 86400,) * 2)
    assert "Nothing to be done" in finished.run("--dry-run", "--config", "openml_server=http://127.0.0.1:9")


@shares_a_run
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("model={tol: 1e-4}", {"fit"} | FROM_WEIGH),
        ("sweeps=n_p", {"draw"} | FROM_WEIGH),
        ("estimators=bbse", {"fit_model"} | FROM_WEIGH),
        ("studies={mine: {against: baseline}}", {"table", "verdict", "figures"}),
        ("work/mine.csv", {"fetch"} | FROM_SPLIT),
        ("code/src/priorshift/adaptation/estimators/ccp.py", FROM_WEIGH),
    ],
)
def test_a_change_reruns_its_rule_and_what_follows(finished, change, expected):
    if "=" not in change:
        edited(finished, change, "0,0,0,0,c2\n" if change.endswith(".csv") else "CHANGED = True\n")
        os.utime(finished.folder.parent / change, (time.time() - 86400,) * 2)  # its content counts, not its date
    assert finished.rules("--dry-run", *["--config", change] * ("=" in change)) == expected


@pytest.mark.parametrize(
    ("file", "scripts"),
    [
        ("study/engine/drawing.py", {"split", "draw"}),
        ("study/engine/truth.py", {"score"}),
        ("study/summaries/plots.mplstyle", {"figures"}),
        ("study/data/stored.py", {"fetch"}),
    ],
)
def test_a_file_is_behind_the_scripts_that_use_it(file, scripts):
    found = {script.stem for script in ROOT.glob("scripts/*.py") if LIBRARY / file in covered(script)}
    assert found - {"benchmark_run"} == scripts


@shares_a_run
def test_a_new_repeat_leaves_the_finished_ones_alone(finished):
    outputs = re.findall(r"output: results/mine/\w+/mine/(\d)-", finished.run("--dry-run", "--config", "repeats=2"))
    assert outputs == ["1"] * 5


@pytest.mark.parametrize(
    "name", ["survey", "comparison", "field", "quick_leaderboard", "quantification", "diagnostics"]
)
def test_a_job_is_told_the_same_whatever_the_number_of_repeats_and_not_whatever_the_seed(name):
    def told(**config):
        study = Planned(config, name).study
        job = study.jobs()[0]
        return study.split_settings(job), list(study.setups(job)), study.choices, study.scoring("built_in")

    assert told(repeats=1) == told(repeats=2)
    assert told()[0] != told(protocol={"seed": 1})[0]


def test_slurm_can_be_planned_and_a_new_study_name_keeps_each_targets_files_apart(tmp_path):
    config = {"study": "fit", "datasets": ["hpc_data"], "repeats": 1, "models": ["klr", "linear"]}
    profile = ("--profile", ROOT / "profiles/slurm", "--executor", "dryrun")
    output = Workflow(tmp_path, config).run("all", "survey", "quick_leaderboard", "theory", *profile, "--dry-run")
    assert all(f"results/fit/{name}" in output for name in ("field.md", "survey/survey.md", "theory/rates.csv"))
    assert set(re.findall(r"results/(\w+)/", output)) == {"fit", "data"}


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
def test_the_report_has_captioned_results(finished):
    finished.run("--report", finished.folder / "report.html")
    page = (finished.folder / "report.html").read_text()
    assert all(text in page for text in ("sample_size.png", "provenance.json", "Bands are 95"))
    assert re.search(r"found.*gain over Baseline runs from", page)
    assert re.search(r"found.*Warning: mine: The balanced test set has only 8 rows", page)
    assert "KLR is kernel logistic regression" in page
    assert "not measured" not in page
