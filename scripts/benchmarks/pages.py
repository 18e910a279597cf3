"""Whole runs with many responses of 400 samples: the time, and the sizes of the page and the version."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.timing import time_study


def write_table(folder: Path, responses: int, n: int = 400, p: int = 700) -> dict[str, Any]:
    """Write n simulated spectra of twelve bands with so many responses, and return a study of them."""
    rng = np.random.default_rng(0)
    centres = rng.uniform(size=(12, 1))
    bands = np.exp(-(((np.linspace(0, 1, p) - centres) / 0.06) ** 2))
    amounts = rng.uniform(0.5, 1.5, (n, len(bands)))
    scatter = rng.uniform(0.9, 1.1, (n, 1))
    X = amounts @ bands * scatter + 0.003 * rng.normal(size=(n, p))
    Y = amounts @ rng.uniform(size=(len(bands), responses)) + 0.05 * rng.normal(size=(n, responses))
    names = [f"y{index + 1}" for index in range(responses)]
    wavelengths = [f"{1100 + 2 * j} nm" for j in range(p)]
    samples = [f"sample-{row:04}" for row in range(n)]
    table = pd.DataFrame(np.hstack([Y, X]), index=samples, columns=[*names, *wavelengths])
    table.round(5).to_csv(folder / "data.csv", index_label="sample")
    return {
        "name": "study",
        "data": {"path": "data.csv", "id": "sample", "responses": dict.fromkeys(names, "%")},
        "split": {"method": "random", "size": 0.25},
        "folds": {"method": "venetian", "k": 10},
        "models": {"pls": {"method": "pls", "max_components": 15, "preprocessing": [[], ["snv"]]}},
    }


def main() -> None:
    """Print the table of times and sizes in docs/report.md."""
    print("| responses | run, s | page, MB | version, MB |\n|--:|--:|--:|--:|")
    for responses in (1, 6, 12, 50):
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            seconds = time_study(scratch, write_table(scratch, responses))
            version = scratch / "work/results/study/latest"
            page = (version / "report.html").stat().st_size
            total = sum(path.stat().st_size for path in version.rglob("*") if path.is_file())
            print(f"| {responses} | {seconds:.0f} | {page / 1e6:.1f} | {total / 1e6:.0f} |")
