"""The prediction error of `method: auto` on public tasks with fixed splits, beside that of others."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import calfold
from benchmarks.engine import ROOT

FOLDER = ROOT.parent / "shared" / "data" / "benchmark"
OTHERS = {
    "release_0_1": "release 0.1.0",
    "tuned_pls": "tuned PLS",
    "cubist": "Cubist",
    "best_published": "best published",
}


def load_task(path: Path, response: str) -> tuple[pd.DataFrame, pd.Series, int]:
    """Spectra and references with the prediction block last, and its size. Tecator's is its last 43 rows."""
    table = pd.read_csv(path).dropna(subset=response)
    held = table["set"].to_numpy() != "calibration" if "set" in table else np.arange(len(table))[::-1] < 43
    table = table.iloc[np.argsort(held, kind="stable")].reset_index(drop=True)
    return table.filter(regex=r"^\d"), table[response], int(held.sum())


def rmsep(path: Path, response: str) -> float:
    X, y, size = load_task(path, response)
    result = calfold.calibrate(
        X,
        y,
        models={"auto": {"method": "auto"}},
        split={"method": "tail", "size": size},
        data={"duplicates": "independent"},  # as in the published work, so that all score the same rows
        checks={"double_cv": False, "permutations": 0},
    )
    return float(result.summary["RMSEP"].item())


def main() -> None:
    if not FOLDER.exists():
        print(f"Skipped: the tasks are not in {FOLDER}.", file=sys.stderr)
        return
    tasks, found = pd.read_csv(FOLDER / "errors.csv"), []
    print(f"| data | response | auto | {' | '.join(OTHERS.values())} | CPU s |\n|---|---|{'--:|' * 6}")
    for task in tasks.to_dict("records"):
        start, path = time.process_time(), FOLDER / task["file"]
        found.append(rmsep(path, task["response"]))
        errors = " | ".join(f"{e:.3f}" if e > 0 else "–" for e in (found[-1], *(task[k] for k in OTHERS)))
        print(
            f"| {path.stem} | {task['response']} | {errors} | {time.process_time() - start:.1f} |", flush=True
        )
    ratios = tasks[list(OTHERS)].rdiv(found, axis=0)
    for name, row in ("geometric mean", np.exp(np.log(ratios).mean())), ("highest", ratios.max()):
        print(f"| auto over each | {name} | | {' | '.join(f'{ratio:.3f}' for ratio in row)} | |")
