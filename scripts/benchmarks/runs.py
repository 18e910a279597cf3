"""Whole runs as a user starts them, each against its yardstick on the same cores."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import yaml
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

import calfold
from benchmarks.engine import ROOT, simulate

SOIL = ROOT.parent / "shared" / "data" / "soil.csv"
EXAMPLE = ROOT / "config" / "config.yaml"
CORES = os.cpu_count() or 1
SNAKEMAKE = ["-m", "snakemake", "--cores", str(CORES)]
WORKFLOW = [*SNAKEMAKE, "--snakefile", ROOT / "Snakefile"]

Chain = tuple[bool, int, int]  # snv first or not; savgol's window, 0 for none; its derivative


def timed(folder: Path, *words: Any, fresh: bool = False) -> float:
    if fresh:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    start = time.perf_counter()
    subprocess.run([sys.executable, *map(str, words)], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def compare(yardstick: str, cases: dict[str, Callable[[], float]], rounds: int = 5) -> None:
    """Medians of interleaved rounds. The first case is the yardstick."""
    seconds = np.array([[case() for case in cases.values()] for _ in range(rounds)])
    base, *others = map(median, seconds.T)
    for name, value in zip(list(cases)[1:], others, strict=True):
        print(f"| {name} | {value:.2f} | {yardstick} | {base:.2f} | {value / base:.2f} |", flush=True)


def in_memory() -> float:
    study = yaml.safe_load(EXAMPLE.read_bytes())
    table = pd.read_csv(EXAMPLE.with_name("tecator.csv"), index_col="sample")
    sections, start = {key: study[key] for key in ("split", "folds", "models")}, time.perf_counter()
    calfold.calibrate(table.filter(regex=r"^\d"), table["fat"], **sections)
    return time.perf_counter() - start


def small_runs(scratch: Path) -> None:
    (trivial := scratch / "Snakefile").write_text(
        'rule all:\n    output: "done"\n    shell: "touch {output}"\n'
    )
    floor, work, bare = [*SNAKEMAKE, "--snakefile", trivial], scratch / "work", scratch / "bare"
    reaction = ["--configfile", ROOT / "config" / "reaction.yaml"]
    print("| run | s | yardstick | s | ratio |\n|---|--:|---|--:|--:|")
    cases: dict[str, Callable[[], float]] = {
        "": lambda: timed(bare, *floor, fresh=True),
        "the reaction design, `snakemake`": lambda: timed(work, *WORKFLOW, *reaction, fresh=True),
        "the example, `calfold run`": lambda: timed(work, "-m", "calfold", "run", EXAMPLE, fresh=True),
        "the example, `snakemake`": lambda: timed(work, *WORKFLOW, fresh=True),
    }
    compare("a one-job Snakefile", cases)
    compare(
        "its `snakemake` run",
        {"": lambda: timed(work, *WORKFLOW, fresh=True), "the example, `calibrate`": in_memory},
    )
    compare(
        "its rerun",
        {"": lambda: timed(bare, *floor), "a rerun of the example": lambda: timed(work, *WORKFLOW)},
    )
    pd.read_csv(ROOT / "config" / "tecator.csv", nrows=1).to_csv(work / "one.csv", index=False)
    predict = ["-m", "calfold", "predict", "results/meat-fat/latest/models/fat/pls.json", "one.csv"]
    cases = {
        "": lambda: timed(work, "-c", "import pandas"),
        "`predict`, one spectrum": lambda: timed(work, *predict),
    }
    compare("`import pandas`", cases)


def through_snakemake(scratch: Path, data: dict[str, Any], chains: list[Chain], **sections: Any) -> float:
    steps = [
        ["snv"] * snv + [{"savgol": {"window": window, "derivative": derivative}}] * bool(window)
        for snv, window, derivative in chains
    ]
    model = {"method": "pls", "max_components": 20, "preprocessing": steps}
    study = {
        "name": "study",
        "data": data,
        "folds": {"method": "venetian", "k": 10},
        "models": {"pls": model},
    }
    (scratch / "study.yaml").write_text(yaml.safe_dump(study | sections))
    return timed(scratch / "work", *WORKFLOW, "--configfile", scratch / "study.yaml", fresh=True)


def preprocess(X: np.ndarray, chain: Chain) -> np.ndarray:
    snv, window, derivative = chain
    X = zscore(X, axis=1, ddof=1) if snv else X
    return savgol_filter(X, window, 2, derivative) if window else X


def grid_search(X: np.ndarray, y: np.ndarray, chains: list[Chain], as_pipeline: bool = False) -> float:
    """One search with the chain as a parameter or, quicker, each chain applied once outside the folds."""
    folds, start = PredefinedSplit(np.arange(len(y)) % 10), time.perf_counter()
    pipeline = Pipeline([("chain", FunctionTransformer()), ("pls", PLSRegression(scale=False))])
    grid: dict[str, Any] = {"pls__n_components": range(1, 21)}
    if as_pipeline:
        grid["chain__func"] = [partial(preprocess, chain=chain) for chain in chains]
    search = GridSearchCV(pipeline, grid, cv=folds, scoring="neg_mean_squared_error", n_jobs=CORES)
    for spectra in [X] if as_pipeline else (preprocess(X, chain) for chain in chains):
        search.fit(spectra, y)
    return time.perf_counter() - start


def soil_studies(scratch: Path) -> None:
    table = pd.read_csv(SOIL).query("set == 'calibration'").dropna(subset="Ciso")
    X, y = np.ascontiguousarray(table.filter(regex=r"^\d")), table["Ciso"].to_numpy()
    data = {"path": str(SOIL), "responses": {"Ciso": "g/100 g"}}
    split = {"method": "column", "column": "set", "prediction": "prediction"}
    print("\n| study | calfold, s | GridSearchCV, s | times faster |\n|---|--:|--:|--:|")

    def row(name: str, ours: float, theirs: float) -> None:
        print(f"| {name} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.0f} |", flush=True)

    filters = [(0, 0), *((window, derivative) for window in range(5, 37, 4) for derivative in range(3))]
    chains = [(snv, *each) for snv in (False, True) for each in filters]
    ours = through_snakemake(
        scratch, data, chains, split=split, checks={"double_cv": False, "permutations": 0}
    )
    row("50 chains × 20 components × 10 folds", ours, grid_search(X, y, chains))
    row("the same, against one search of a `Pipeline`", ours, 10 * grid_search(X, y, chains[4::10], True))

    chains = [(snv, *each) for snv in (False, True) for each in [(0, 0), (11, 1), (21, 1), (21, 2)]]
    outer, rng = np.arange(len(y)) % 10 > 0, np.random.default_rng(0)
    shuffled = np.mean([grid_search(X, rng.permutation(y), chains) for _ in range(2)])
    theirs = grid_search(X, y, chains) + 10 * grid_search(X[outer], y[outer], chains) + 199 * float(shuffled)
    row(
        "8 chains, 10 × 10 double CV, 199 shuffles",
        through_snakemake(scratch, data, chains, split=split),
        theirs,
    )


def large_study(scratch: Path) -> None:
    _, X, Y = simulate(20_000, 500)
    pd.DataFrame(X, columns=range(1000, 2000, 2)).assign(y=Y).round(6).to_csv(
        scratch / "large.csv", index=False
    )
    data = {"path": "large.csv", "responses": {"y": ""}}
    seconds = through_snakemake(scratch, data, [(False, 0, 0), (True, 0, 0)], split={"method": "duplex"})
    report = (scratch / "work/results/study/latest/report.html").stat().st_size / 1e6
    print(f"\n20,000 × 500, duplex, 2 chains, both checks: {seconds:.0f} s; the report is {report:.1f} MB.")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        small_runs(Path(scratch))
        if SOIL.exists():
            soil_studies(Path(scratch))
        large_study(Path(scratch))
