"""Whole leave-one-out studies whose folds each learn a scale or a reference spectrum, with both checks."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.engine import simulate
from benchmarks.real_data import SOIL, SOIL_SPLIT
from benchmarks.timing import time_study

MODELS: dict[str, dict[str, Any]] = {
    "PLS": {"method": "pls", "max_components": 20},
    "autoscaled ridge": {"method": "ridge", "scale": True},
    "autoscaled PCR": {"method": "pcr", "max_components": 20, "scale": True},
    "PLS after MSC": {"method": "pls", "max_components": 20, "preprocessing": [["msc"]]},
}


def write_spectra(path: Path, n: int) -> None:
    """Write n simulated spectra of 200 points, with a response y."""
    _, X, Y = simulate(n, 200)
    X += np.sin(np.linspace(0, 9, 200))  # MSC needs a mean spectrum with a shape
    pd.DataFrame(X, columns=range(1000, 1400, 2)).assign(y=Y).to_csv(path, index=False)


def leave_one_out(path: Path, response: str, split: dict[str, str]) -> dict[str, Any]:
    """Return a leave-one-out study of a table, which still lacks its models."""
    data = {"path": str(path), "responses": {response: ""}}
    return {"name": "study", "data": data, "split": split, "folds": {"method": "loo"}}


def main() -> None:
    """Print the seconds of each model on each data set."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        studies = {}
        for n in (110, 1100):
            path = scratch / f"{n}.csv"
            write_spectra(path, n)
            studies[f"{n:,} × 200"] = leave_one_out(path, "y", {"method": "none"})
        if SOIL.exists():
            studies["soil"] = leave_one_out(SOIL, "Ciso", SOIL_SPLIT)

        print("| model | " + " | ".join(f"{name}, s" for name in studies) + " |")
        print("|---|" + "--:|" * len(studies))
        for name, model in MODELS.items():
            times = [time_study(scratch, study | {"models": {"model": model}}) for study in studies.values()]
            print(f"| {name} | " + " | ".join(f"{seconds:.1f}" for seconds in times) + " |", flush=True)
