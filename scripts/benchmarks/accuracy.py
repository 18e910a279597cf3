"""The prediction error of `method: auto` on public tasks with fixed splits, beside that of others."""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import calfold
from benchmarks.real_data import DATA, spectra

FOLDER = DATA / "benchmark"
OTHERS = {  # by their columns in errors.csv
    "release_0_1": "release 0.1.0",
    "tuned_pls": "tuned PLS",
    "cubist": "Cubist",
    "best_published": "best published",
}


def load_task(path: Path, response: str) -> tuple[pd.DataFrame, pd.Series, int]:
    """Return spectra and references with the prediction block last, and the size of that block."""
    table = pd.read_csv(path).dropna(subset=response)
    if "set" in table:
        held_out = table["set"].to_numpy() != "calibration"
    else:  # Tecator, whose block is its last 43 rows
        held_out = np.arange(len(table)) >= len(table) - 43
    table = table.iloc[np.argsort(held_out, kind="stable")].reset_index(drop=True)
    return spectra(table), table[response], int(held_out.sum())


def rmsep(path: Path, response: str) -> float:
    """Return the RMSEP of `auto` on all the prediction rows of one task."""
    X, y, size = load_task(path, response)
    result = calfold.calibrate(
        X,
        y,
        models={"auto": {"method": "auto"}},
        split={"method": "tail", "size": size},
        data={"duplicates": "independent"},  # as in the published work, so that all score the same rows
        checks={"double_cv": False, "permutations": 0},
    )
    errors = result.metrics.query("metric == 'RMSEP'").set_index("source")["value"]
    return float(errors.get("prediction-all", errors["prediction"]))  # with any rows that were set aside


def main() -> None:
    """Print the table of errors in docs/auto.md."""
    if not FOLDER.exists():
        print(f"Skipped: the tasks are not in {FOLDER}.", file=sys.stderr)
        return
    tasks = pd.read_csv(FOLDER / "errors.csv")
    print(f"| data | response | auto | {' | '.join(OTHERS.values())} | CPU s |")
    print("|---|---|" + "--:|" * 6)
    own_errors = []
    for task in tasks.to_dict("records"):
        path = FOLDER / task["file"]
        start = time.process_time()
        own = rmsep(path, task["response"])
        seconds = time.process_time() - start
        own_errors.append(own)
        errors = [own, *(task[other] for other in OTHERS)]
        cells = " | ".join(f"{error:.3f}" if error > 0 else "–" for error in errors)
        print(f"| {path.stem} | {task['response']} | {cells} | {seconds:.1f} |", flush=True)

    ratios = tasks[list(OTHERS)].rdiv(own_errors, axis=0)
    summaries = {"geometric mean": np.exp(np.log(ratios).mean()), "highest": ratios.max()}
    for name, row in summaries.items():
        print(f"| auto over each | {name} | | {' | '.join(f'{ratio:.3f}' for ratio in row)} | |")
