"""Whole runs with many responses of 400 samples: the time, and the sizes of the page and the version."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.runs import WORKFLOW, timed


def write_study(folder: Path, responses: int, n: int = 400, p: int = 700) -> Path:
    rng = np.random.default_rng(0)
    bands = np.exp(-(((np.linspace(0, 1, p) - rng.uniform(size=(12, 1))) / 0.06) ** 2))
    amounts = rng.uniform(0.5, 1.5, (n, len(bands)))
    X = amounts @ bands * rng.uniform(0.9, 1.1, (n, 1)) + 0.003 * rng.normal(size=(n, p))
    Y = amounts @ rng.uniform(size=(len(bands), responses)) + 0.05 * rng.normal(size=(n, responses))
    names = [f"y{index + 1}" for index in range(responses)]
    table = pd.DataFrame(np.hstack([Y, X]), columns=[*names, *(f"{1100 + 2 * j} nm" for j in range(p))])
    table.rename("sample-{:04}".format).round(5).to_csv(folder / "data.csv", index_label="sample")
    study = {
        "name": "study",
        "data": {"path": "data.csv", "id": "sample", "responses": dict.fromkeys(names, "%")},
        "split": {"method": "random", "size": 0.25},
        "folds": {"method": "venetian", "k": 10},
        "models": {"pls": {"method": "pls", "max_components": 15, "preprocessing": [[], ["snv"]]}},
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return folder / "study.yaml"


def main() -> None:
    print("| responses | run, s | page, MB | version, MB |\n|--:|--:|--:|--:|")
    for responses in (1, 6, 12, 50):
        with tempfile.TemporaryDirectory() as scratch:
            work = Path(scratch) / "work"
            seconds = timed(
                work, *WORKFLOW, "--configfile", write_study(Path(scratch), responses), fresh=True
            )
            version = work / "results/study/latest"
            sizes = {path.name: path.stat().st_size for path in version.iterdir()}
            total = sum(path.stat().st_size for path in version.rglob("*") if path.is_file())
            print(f"| {responses} | {seconds:.0f} | {sizes['report.html'] / 1e6:.1f} | {total / 1e6:.0f} |")
