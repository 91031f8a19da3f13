"""A researcher's own model and estimator, in a study that runs from an installed wheel."""

import hashlib
import json
import re
import shutil

import pandas as pd
import pytest
from pypdf import PdfReader
from workflow_runner import ROOT, Workflow

from priorshift._utils.registry import Registry
from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.study.digests import covered
from priorshift.study.models import MODELS

COMMAND = "study=trial datasets=letter models=klr,mine.py:bayes estimators=ccp,mine.py:one_step sweeps=n_q,shift"
SMALL = ["repeats=1", "protocol={targets: 2, strengths: [0, 1, 2]}", "model={Cs: [100], gamma_factors: [1]}"]


def test_the_documented_command_from_an_installed_package(tmp_path, installed):
    shutil.copy(ROOT / "examples/mine.py", tmp_path)

    def study(*arguments):
        return installed(tmp_path, *arguments, "--config", *COMMAND.split(), *SMALL)

    assert str(ROOT / "scripts") not in study()
    results = tmp_path / "results/trial"
    runs = pd.read_csv(results / "runs.csv")
    assert set(runs.loc[runs["method"] == "one_step", "scenario"]) == {"domain_adaptation"}
    accuracy = runs.query("sweep == 'table' and scenario == 'domain_adaptation'").set_index(["model", "method"])[
        "accuracy"
    ]
    assert set(accuracy.index) == {(a, b) for a in ("klr", "bayes") for b in ("baseline", "ccp", "one_step")}
    summary = pd.read_csv(results / "accuracy.csv").set_index(["model", "method"])["domain_adaptation_mean"]
    for other in ("baseline", "ccp"):
        expected = 100 * (accuracy["bayes", "one_step"] - accuracy["bayes", other])
        assert summary["bayes", f"one_step_over_{other}"] == pytest.approx(expected, abs=1e-4)
    for name in ("accuracy.md", "accuracy.html", "accuracy.tex"):
        assert all(text in (results / name).read_text().replace("\\", "") for text in ("bayes", "one_step over CCP"))
    figure = PdfReader(results / "sample_size.pdf").pages[0].extract_text()
    assert "bayes, one_step" in figure
    assert figure.count("Strength of shift") == 3

    swept = runs.query("sweep == 'shift' and model == 'klr'").pivot(index=["scenario", "shift"], columns="method")[
        "accuracy"
    ]
    gains = (swept["ccp"] - swept["baseline"]).unstack()
    assert gains.shape == (3, 3)
    assert (gains[0] < 0.005).all()
    assert (gains[2] > 0.02).all()

    made = json.loads((results / "provenance.json").read_text())
    assert made["files"] == {"mine.py": hashlib.sha256((tmp_path / "mine.py").read_bytes()).hexdigest()}
    with (tmp_path / "mine.py").open("a") as file:
        file.write("CHANGED = True\n")
    refitted = re.findall(r"output: results/trial/fit/letter/0-(\S+)", study("--dry-run"))
    assert sorted(refitted) == ["balanced/bayes.npz", "skewed/bayes.npz"]


FAULTY = """
import numpy as np
from sklearn.naive_bayes import GaussianNB

class Blank(GaussianNB):
    def predict_proba(self, X):
        return np.nan * super().predict_proba(X)
"""


def test_a_models_fault_gets_one_message_however_many_jobs_it_fails(tmp_path):
    (tmp_path / "bad.py").write_text(FAULTY)
    output = Workflow.on_a_file(tmp_path).run("--config", "models=bad.py:Blank", ok=False)
    assert output.count("The model 'bad.py:Blank' predicted NaN") == 1
    assert "Traceback" not in output


SPY = """
import json, numpy as np

def spy(evidence):
    shapes = {name: np.shape(value) for name, value in vars(evidence).items() if value is not None}
    with open("seen.txt", "a") as file:
        print(json.dumps(shapes), file=file)

def raises(evidence):
    raise KeyError("oops")
"""


def test_each_scenario_shows_an_estimator_its_own_evidence_and_a_fault_in_another_is_told_once(tmp_path):
    (tmp_path / "spy.py").write_text(SPY)
    workflow = Workflow.on_a_file(tmp_path)
    workflow.config["data"]["mine"]["sizes"] = {"n_p": 60, "n_q": 20, "n_s": 9}
    output = workflow.run("results/mine/runs.csv", "--config", "estimators=spy.py:raises,spy.py:spy", "sweeps=[]")
    assert output.count("The method 'spy.py:raises' raised KeyError at line 10 of spy.py: 'oops'") == 1
    assert set(pd.read_csv(tmp_path / "results/mine/runs.csv")["method"]) == {"baseline", "ccp"}
    source = '"labelled_proba": [60, 3], "labels": [60]'
    assert set((tmp_path / "seen.txt").read_text().splitlines()) == {
        f'{{"source_prior": [3], {source}}}',
        f'{{"source_prior": [3], "target_proba": [20, 3], {source}}}',
        '{"labelled_proba": [9, 3], "labels": [9]}',
    }


@pytest.mark.parametrize("registry", [ESTIMATORS, MODELS])
def test_one_new_file_is_one_new_built_in(registry, tmp_path, monkeypatch):
    assert all(callable(registry.entry(name).load()) for name in registry.names())
    (tmp_path / "novel.py").write_text('TITLE = "Novel"\nNEEDS = ("held_out",)\n')
    monkeypatch.setattr(Registry, "_folder", tmp_path)
    assert registry.names() == ["novel"]
    assert (registry.entry("novel").title, registry.entry("novel").needs) == ("Novel", ("held_out",))


@pytest.mark.parametrize("model", MODELS.names())
def test_no_estimator_summary_or_other_model_is_behind_a_fit(model):
    scripts = [ROOT / f"scripts/{name}.py" for name in ("fetch", "split", "shift", "fit_model")]
    files = covered(*scripts, MODELS.entry(model).file)
    assert not {"adaptation", "summaries", "cli"} & {file.parent.name for file in files}
    assert {file.stem for file in files if file.parent.name == "models"} & set(MODELS.names()) == {model}
