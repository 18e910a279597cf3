"""Reading a folder of 5,000 two-column scan files, against a loop of numpy.loadtxt."""

import tempfile
import time
from pathlib import Path

import numpy as np

from calfold.config.data import Data
from calfold.read.study_data import read_dataset

FILES, TRIALS = 5_000, 3
POINTS = (200, 1_000)
TITLE = "Instrument,NIR\nOperator,Zoé\nWavelength (nm),Absorbance"


def _write(folder: Path, points: int) -> Data:
    (folder / "scans").mkdir()
    axis, random = 900 + 0.5 * np.arange(points), np.random.default_rng(0)
    texts = [
        "".join(f"{x},{y:.6f}\n" for x, y in zip(axis, random.random(points), strict=True)) for _ in range(50)
    ]
    for sample in range(FILES):
        (folder / f"scans/S{sample}.csv").write_text(f"{TITLE}\n{texts[sample % 50]}", encoding="utf-8")
    (folder / "lab.csv").write_text(
        "sample,fat\n" + "".join(f"S{i},{random.random()}\n" for i in range(FILES))
    )
    keys = {"path": folder / "scans", "responses": {"fat": "%"}, "references": {"path": folder / "lab.csv"}}
    return Data.model_validate(keys)


def _trial(data: Data) -> tuple[float, float]:
    """CPU seconds of calfold, and of the loop."""
    start = time.process_time()
    read_dataset(data)
    middle = time.process_time()
    files = data.path.iterdir()
    np.array([np.loadtxt(file, delimiter=",", skiprows=3, encoding="utf-8")[:, 1] for file in files])
    return middle - start, time.process_time() - middle


def main() -> None:
    print("| points in a scan | calfold | numpy.loadtxt | ratio |")
    print("|---|---|---|---|")
    for points in POINTS:
        with tempfile.TemporaryDirectory() as folder:
            data = _write(Path(folder), points)
            ours, theirs = np.min([_trial(data) for _ in range(TRIALS)], axis=0)
        print(f"| {points:,} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |")
