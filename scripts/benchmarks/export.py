"""How closely and how quickly ONNX Runtime gives `predict`'s numbers, for an exported blend."""

import tempfile
import time
import warnings
from pathlib import Path
from statistics import median

import numpy as np
import onnxruntime

import calfold
from benchmarks.real_data import DATA, SKIPPED, blocks, spectra

TASKS = [("soil", "Ciso"), ("tecator", "fat")]


def measure(name: str, response: str, graph: Path) -> None:
    """Print a table's row for the blend that is fitted on a data set's calibration block."""
    calibration, new = (block.dropna(subset=response) for block in blocks(name))
    y = calibration[response]
    result = calfold.calibrate(
        spectra(calibration),
        y,
        models={"auto": {"method": "auto"}},
        split={"method": "none"},
        folds={"method": "venetian", "k": 3},
        checks={"permutations": 0},
    )
    start = time.process_time()
    calfold.export(result.model, graph)
    seconds = time.process_time() - start

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)
    x = np.ascontiguousarray(spectra(new))
    *numbers, outside = session.run(None, {"x": x})
    with warnings.catch_warnings(action="ignore"):  # some of Tecator's spectra stand in both blocks
        expected = result.model.predict(x)
    difference = np.abs(np.transpose(numbers) - expected[["prediction", "lower", "upper"]].to_numpy()).max()
    same_flags = (outside == expected["outside"]).sum()
    milliseconds = []
    for row in x:
        start = time.process_time()
        session.run(None, {"x": row[None]})
        milliseconds.append(1000 * (time.process_time() - start))
    print(
        f"| {name}, {response} | {seconds:.0f} | {graph.stat().st_size / 1e6:.1f} "
        f"| {median(milliseconds):.1f} | {difference / y.std():.0e} | {same_flags} of {len(x)} |",
        flush=True,
    )


def main() -> None:
    if not DATA.is_dir():
        print(SKIPPED)
        return
    print("| task | export, s | file, MB | one spectrum, ms | largest difference, in sd | same `outside` |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name, response in TASKS:
            measure(name, response, Path(scratch) / f"{name}.onnx")
