"""Random streams derived from names, so that no number depends on job order or on what else is configured."""

import hashlib
import json

import numpy as np


def stream(*names: str | int) -> np.random.Generator:
    return np.random.default_rng(int.from_bytes(hashlib.sha256(json.dumps(names).encode()).digest()))
