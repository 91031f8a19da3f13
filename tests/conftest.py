import os

import pytest
from hypothesis import settings
from openml_server import OpenML

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
os.environ["NO_PROXY"] = "127.0.0.1"


@pytest.fixture
def server():
    with OpenML() as running:
        yield running
