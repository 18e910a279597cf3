"""Reading a folder of 5,000 two-column scan files, against a loop of numpy.loadtxt."""

import tempfile
import time
from pathlib import Path

import numpy as np

from calfold.config.data import Data
from calfold.read.study_data import read_dataset

FILES = 5_000
TRIALS = 3
POINTS = (200, 1_000)
TITLE = "Instrument,NIR\nOperator,Zoé\nWavelength (nm),Absorbance"


def _write_study(folder: Path, points: int) -> Data:
    """Write the scans and a table of their references, and return the `data` section that reads them."""
    rng = np.random.default_rng(0)
    axis = 900 + 0.5 * np.arange(points)
    texts = []
    for spectrum in rng.random((50, points)):
        texts.append("".join(f"{x},{y:.6f}\n" for x, y in zip(axis, spectrum, strict=True)))
    scans = folder / "scans"
    scans.mkdir()
    for sample in range(FILES):
        (scans / f"S{sample}.csv").write_text(f"{TITLE}\n{texts[sample % len(texts)]}", encoding="utf-8")
    references = folder / "lab.csv"
    lines = [f"S{sample},{rng.random()}\n" for sample in range(FILES)]
    references.write_text("sample,fat\n" + "".join(lines), encoding="utf-8")
    return Data.model_validate({"path": scans, "responses": {"fat": "%"}, "references": {"path": references}})


def _trial(data: Data) -> tuple[float, float]:
    """Return the CPU seconds of calfold, and of the loop."""
    start = time.process_time()
    read_dataset(data)
    middle = time.process_time()
    files = data.path.iterdir()
    np.array([np.loadtxt(file, delimiter=",", skiprows=3, encoding="utf-8")[:, 1] for file in files])
    return middle - start, time.process_time() - middle


def main() -> None:
    """Print the table of reading times in docs/formats.md."""
    print("| points in a scan | calfold | numpy.loadtxt | ratio |")
    print("|---|---|---|---|")
    for points in POINTS:
        with tempfile.TemporaryDirectory() as folder:
            data = _write_study(Path(folder), points)
            ours, theirs = np.min([_trial(data) for _ in range(TRIALS)], axis=0)
        print(f"| {points:,} | {ours:.2f} s | {theirs:.2f} s | {ours / theirs:.2f} |")
