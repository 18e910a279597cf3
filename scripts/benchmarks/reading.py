"""Reading a 20,000 × 1,000 table, against pandas.read_csv. Each trial is a fresh process."""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from calfold.config.data import Data
from calfold.read.study_data import read_dataset

ROWS, COLUMNS, TRIALS = 20_000, 1_000, 11
DIALECTS = {  # number format, separator, decimal mark, ID format
    "6 decimals": ("%.6f", ",", ".", "S{}"),
    "17 digits": ("%.17g", ",", ".", "S{}"),
    "semicolons, decimal commas": ("%.6f", ";", ",", "S{}"),
    "quoted IDs": ("%.6f", ",", ".", '"S {}"'),
    "accents in the IDs": ("%.6f", ",", ".", "Blé {}"),
}


def _write(path: Path, number: str, separator: str, mark: str, sample: str) -> None:
    values = np.random.default_rng(0).random((500, COLUMNS + 1))
    lines = [separator.join(number % x for x in row).replace(".", mark) for row in values]
    with path.open("w", encoding="utf-8") as file:
        print("sample", "fat", *range(1000, 1000 + COLUMNS), sep=separator, file=file)
        for row in range(ROWS):
            print(sample.format(row), lines[row % len(lines)], sep=separator, file=file)


def _trial(reader: str, path: Path, separator: str, mark: str) -> tuple[float, float, float]:
    """Seconds of a first read, the process's peak memory over the size of the matrix, and a second read's."""
    data = Data.model_validate({"path": path, "responses": {"fat": "%"}})

    def seconds() -> float:
        start = time.perf_counter()
        if reader == "pandas":
            pd.read_csv(path, sep=separator, decimal=mark)
        else:
            read_dataset(data)
        return time.perf_counter() - start

    first = seconds()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return first, peak / (8 * ROWS * COLUMNS), seconds()


def main() -> None:
    print("| file | calfold | pandas.read_csv | ratio | ratio for a second read | peak memory / matrix |")
    print("|---|---|---|---|---|---|")
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        path = Path(folder) / "spectra.csv"
        for name, dialect in DIALECTS.items():
            _write(path, *dialect)
            readers = ["calfold", "pandas"] * TRIALS
            trials = [fresh.submit(_trial, reader, path, *dialect[1:3]).result() for reader in readers]
            ours, theirs = np.min(trials[::2], axis=0), np.min(trials[1::2], axis=0)
            first, _, second = ours / theirs
            seconds = f"{ours[0]:.2f} s | {theirs[0]:.2f} s"
            print(f"| {name} | {seconds} | {first:.2f} | {second:.2f} | {ours[1]:.1f} |")
