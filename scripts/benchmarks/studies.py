"""Whole leave-one-out studies whose folds each learn a scale or a reference spectrum, with both checks."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from benchmarks.engine import simulate
from benchmarks.runs import SOIL, WORKFLOW, timed

MODELS: dict[str, dict[str, Any]] = {
    "PLS": {"method": "pls", "max_components": 20},
    "autoscaled ridge": {"method": "ridge", "scale": True},
    "autoscaled PCR": {"method": "pcr", "max_components": 20, "scale": True},
    "PLS after MSC": {"method": "pls", "max_components": 20, "preprocessing": [["msc"]]},
}


def seconds(scratch: Path, data: Path, response: str, model: dict[str, Any], split: dict[str, str]) -> float:
    study = {
        "name": "study",
        "data": {"path": str(data), "responses": {response: ""}},
        "split": split,
        "folds": {"method": "loo"},
        "models": {"model": model},
    }
    (scratch / "study.yaml").write_text(yaml.safe_dump(study))
    return timed(scratch / "work", *WORKFLOW, "--configfile", scratch / "study.yaml", fresh=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch, cases = Path(folder), {}
        for n in (110, 1100):
            _, X, Y = simulate(n, 200)
            X += np.sin(np.linspace(0, 9, 200))  # MSC needs a mean spectrum with a shape
            pd.DataFrame(X, columns=range(1000, 1400, 2)).assign(y=Y).to_csv(
                scratch / f"{n}.csv", index=False
            )
            cases[f"{n:,} × 200"] = scratch / f"{n}.csv", "y", {"method": "none"}
        if SOIL.exists():
            cases["soil"] = SOIL, "Ciso", {"method": "column", "column": "set", "prediction": "prediction"}
        print("| model | " + " | ".join(f"{name}, s" for name in cases) + " |\n|---|" + "--:|" * len(cases))
        for name, model in MODELS.items():
            times = [
                seconds(scratch, data, response, model, split) for data, response, split in cases.values()
            ]
            print(f"| {name} | " + " | ".join(f"{each:.1f}" for each in times) + " |", flush=True)
