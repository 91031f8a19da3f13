"""A plug-in is an ordinary module, and a result describes every file behind it."""

import hashlib
import pickle
import subprocess
import sys
import warnings
from importlib import import_module, metadata
from pathlib import Path
from types import SimpleNamespace

import pytest
from workflow_runner import ROOT

from priorshift.adaptation.estimators import ESTIMATORS
from priorshift.study import digests
from priorshift.study.job import logged
from priorshift.study.models import MODELS
from priorshift.study.provenance import provenance

FILES = {
    "mine.py": """
import importlib, sys
from pathlib import Path
sys.path.insert(0, str(Path(__file__).parent / "lib"))
import far, kit.part, tabulate
DATA_FILES = ["table.txt"]
def estimator(evidence):
    importlib.import_module("la" + "te")
""",
    **dict.fromkeys(["lib/far.py", "kit/__init__.py", "kit/part.py", "late.py", "unused.py", "table.txt"], ""),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [folder for folder in sys.path if not Path(folder, "mine.py").exists()])
    for name in ("mine", "examples", "examples.mine"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    monkeypatch.setenv("PYTHONSAFEPATH", "")
    is_installed = digests.is_installed  # the tests themselves are no files of the plug-in's
    monkeypatch.setattr(digests, "is_installed", lambda file: is_installed(file) or str(file).startswith(str(ROOT)))
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(tmp_path) in repr(sys.modules[name]):
            del sys.modules[name]


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def digest():
    digests.content_digest.cache_clear()
    digests._function_digest.cache_clear()
    digests._parsed.cache_clear()
    return digests.entry_digest(ESTIMATORS.entry("mine.py:estimator"))


def run_job():
    snakemake = SimpleNamespace(log=["job.log"], wildcards={})
    with warnings.catch_warnings(), logged(snakemake, [entry := ESTIMATORS.entry("mine.py:estimator")]):
        entry.load()(None)


@pytest.mark.parametrize("edited", FILES)
def test_an_edit_reruns_the_jobs_once_if_they_really_used_the_file(edited):
    write(FILES)
    planned = digest()
    run_job()
    assert digest() == planned
    write({edited: FILES[edited] + "\nCHANGED = 1\n"})
    assert ((changed := digest()) != planned) == (edited != "unused.py")
    run_job()
    assert digest() == changed
    write({edited: FILES[edited]})
    assert digest() == planned


def test_provenance_names_the_commit_the_users_files_and_their_packages():
    write(FILES)
    run_job()
    made = provenance({}, {}, {}, [["estimator", "mine.py", "table.txt"]])
    own = {name: found for name, found in made["files"].items() if not name.startswith("..")}
    assert own == {
        name: hashlib.sha256(text.encode()).hexdigest() for name, text in FILES.items() if "unused" not in name
    }
    assert made["versions"]["tabulate"] == metadata.version("tabulate")
    if (ROOT / ".git").exists():
        assert made["commit"] == subprocess.check_output(["git", "-C", ROOT, "rev-parse", "HEAD"], text=True).strip()


@pytest.mark.parametrize(("edited", "reruns"), [("+ 1", True), ("+ 2", True), ("+ 3", False), ("= 4", True)])
def test_an_edit_counts_for_the_functions_that_can_reach_it(edited, reruns):
    code = "A = 4\ndef estimator(e): return helper() + 1\ndef helper(): return A + 2\ndef other(e): return A + 3\n"
    write({"mine.py": code})
    before = digest()
    write({"mine.py": code.replace(edited, f"{edited}0")})
    assert (digest() != before) == reruns


def test_a_comment_or_a_docstring_reruns_nothing_but_a_failure_is_tried_again():
    write({"mine.py": "import helper\ndef estimator(e): return 1\n", "helper.py": "A = 1\n"})
    run_job()
    before = digest()
    write(
        {
            "mine.py": '"""Mine."""\nimport helper\ndef estimator(e):\n    "One."\n    return 1  # always\n',
            "helper.py": "A = 1  # one\n",
        }
    )
    assert digest() == before
    digests.Plugin.of(ESTIMATORS.entry("mine.py:estimator")).note_failure()
    assert digest() != before


def test_a_missing_data_file_is_named():
    write({"mine.py": "DATA_FILES = ['gone.csv']\ndef estimator(evidence): pass"})
    with pytest.raises(ValueError, match=r"lists .*gone\.csv in DATA_FILES"):
        digest()


CLASS = "from dataclasses import dataclass\n{}\n@dataclass\nclass Model:\n    power: int = POWER\n"


def test_a_plugins_objects_reach_another_process_whatever_its_name_and_place():
    files = {"a/mine.py": "POWER = 1", "b/mine.py": "POWER = 2", "c/random.py": "POWER = 3", "my-model.py": "POWER = 4"}
    files |= {"pack/inner/mine.py": "from ..base import POWER"}
    write({name: CLASS.format(text) for name, text in files.items()})
    write({"pack/__init__.py": "", "pack/inner/__init__.py": "", "pack/base.py": "POWER = 5"})
    classes = [MODELS.entry(f"{name}:Model").load() for name in files]
    assert classes == [MODELS.entry(f"{name}:Model").load() for name in files]
    assert classes[0] is import_module("mine").Model
    code = f"import sys, pickle; sys.path = {sys.path}; print([m.power for m in pickle.load(sys.stdin.buffer)])"
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps([own() for own in classes]), capture_output=True
    )
    assert done.stdout == b"[1, 2, 3, 4, 5]\n"


def test_a_file_that_no_import_can_name_still_serves():
    write({"v1.2.py": CLASS.format("POWER = 6")})
    assert MODELS.entry("v1.2.py:Model").load()().power == 6
