"""Reading a 20,000 × 1,000 table, against pandas.read_csv. Each trial is a fresh process."""

import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from calfold.config.data import Data
from calfold.read.study_data import read_dataset

ROWS = 20_000
COLUMNS = 1_000
TRIALS = 11


@dataclass(frozen=True)
class FileStyle:
    """How a table is written."""

    number: str = "%.6f"
    separator: str = ","
    decimal_mark: str = "."
    sample: str = "S{}"


@dataclass(frozen=True)
class ReadingCost:
    """The seconds of a process's first and second read, and its peak memory over the size of the matrix."""

    first: float
    second: float
    memory: float


STYLES = {
    "6 decimals": FileStyle(),
    "17 digits": FileStyle(number="%.17g"),
    "semicolons, decimal commas": FileStyle(separator=";", decimal_mark=","),
    "quoted IDs": FileStyle(sample='"S {}"'),
    "accents in the IDs": FileStyle(sample="Blé {}"),
}


def _write_table(path: Path, style: FileStyle) -> None:
    lines = []
    for values in np.random.default_rng(0).random((500, COLUMNS + 1)):
        line = style.separator.join(style.number % value for value in values)
        lines.append(line.replace(".", style.decimal_mark))
    with path.open("w", encoding="utf-8") as file:
        print("sample", "fat", *range(1000, 1000 + COLUMNS), sep=style.separator, file=file)
        for row in range(ROWS):
            print(style.sample.format(row), lines[row % len(lines)], sep=style.separator, file=file)


def _trial(reader: str, path: Path, style: FileStyle) -> ReadingCost:
    """Read the table twice, with "calfold" or "pandas"."""
    data = Data.model_validate({"path": path, "responses": {"fat": "%"}})

    def seconds() -> float:
        start = time.perf_counter()
        if reader == "pandas":
            pd.read_csv(path, sep=style.separator, decimal=style.decimal_mark)
        else:
            read_dataset(data)
        return time.perf_counter() - start

    first = seconds()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if sys.platform != "darwin":  # macOS counts bytes, and Linux kibibytes
        peak *= 1024
    return ReadingCost(first, seconds(), peak / (8 * ROWS * COLUMNS))


def _best(trials: list[ReadingCost]) -> ReadingCost:
    """Return the least of each measure."""
    return ReadingCost(
        first=min(trial.first for trial in trials),
        second=min(trial.second for trial in trials),
        memory=min(trial.memory for trial in trials),
    )


def main() -> None:
    """Print the table of reading times in docs/data.md."""
    print("| file | calfold | pandas.read_csv | ratio | ratio for a second read | peak memory / matrix |")
    print("|---|---|---|---|---|---|")
    fresh = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, fresh:
        path = Path(folder) / "spectra.csv"
        for name, style in STYLES.items():
            _write_table(path, style)
            trials: dict[str, list[ReadingCost]] = {"calfold": [], "pandas": []}
            for _ in range(TRIALS):
                for reader in trials:
                    trials[reader].append(fresh.submit(_trial, reader, path, style).result())
            ours = _best(trials["calfold"])
            theirs = _best(trials["pandas"])
            seconds = f"{ours.first:.2f} s | {theirs.first:.2f} s"
            ratios = f"{ours.first / theirs.first:.2f} | {ours.second / theirs.second:.2f}"
            print(f"| {name} | {seconds} | {ratios} | {ours.memory:.1f} |")
