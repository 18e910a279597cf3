"""`calibrate` keeps every BLAS to one thread, since more make its small matrices slower."""

import os
import subprocess
import sys
from pathlib import Path

# A new process, because this one has loaded every library already.
PROGRAM = """
import numpy as np
from threadpoolctl import threadpool_info

import calfold
from calfold.procedure import stages

original = stages.metrics


def metrics(*settings, **inputs):
    print(sorted({pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}))
    return original(*settings, **inputs)


stages.metrics = metrics
X = np.random.default_rng(0).normal(size=(20, 30))
y = X.sum(axis=1)
calfold.calibrate(X, y, models={"gp": {"method": "gp"}}, checks={"permutations": 0, "double_cv": False})
"""


def test_a_library_that_a_stage_loads_late_is_limited_too():
    scripts = Path(__file__).resolve().parents[2] / "scripts"
    environment = os.environ | {"PYTHONPATH": str(scripts), "OPENBLAS_NUM_THREADS": "2"}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == "[1]", done.stderr
