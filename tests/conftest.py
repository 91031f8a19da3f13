import gc
import os
import subprocess
import sys

import pytest
from hypothesis import settings
from openml_server import OpenML
from workflow_runner import ROOT

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
os.environ["NO_PROXY"] = "127.0.0.1"


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: item.path.stem not in ("test_workflow", "test_trust", "test_released"))


def pytest_collection_finish():
    """The imported libraries hold a million objects, which the garbage collector would visit again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture
def server():
    with OpenML() as running:
        yield running


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """Runs `priorshift study` in a folder, from a wheel of this checkout."""
    home = tmp_path_factory.mktemp("wheel") / "site-packages"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "--target", home, ROOT], check=True, capture_output=True)

    def study(folder, *arguments, ok=True):
        command, env = [sys.executable, "-m", "priorshift", "study", *arguments], os.environ | {"PYTHONPATH": str(home)}
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert (done.returncode == 0) == ok, done.stderr[-3000:]
        return done.stdout + done.stderr

    return study
