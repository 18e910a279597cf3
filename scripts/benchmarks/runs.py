"""Whole runs as a user starts them, each against its yardstick on the same cores."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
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
from benchmarks.real_data import SOIL, SOIL_DATA, SOIL_SPLIT, soil_carbon, spectra
from benchmarks.timing import CORES, WORKFLOW, compare, time_one_job, time_python, time_study
from calfold.base.arrays import Floats

EXAMPLE = ROOT / "config" / "config.yaml"
TECATOR = ROOT / "config" / "tecator.csv"


@dataclass(frozen=True)
class Pretreatment:
    """SNV or not, and then a Savitzky–Golay filter or not: a chain that both sides can apply."""

    snv: bool
    window: int = 0  # 0 for no filter
    derivative: int = 0

    def steps(self) -> list[Any]:
        """Return it as a study file's chain."""
        steps: list[Any] = []
        if self.snv:
            steps.append("snv")
        if self.window:
            steps.append({"savgol": {"window": self.window, "derivative": self.derivative}})
        return steps

    def apply(self, X: Floats) -> Floats:
        """Apply it with SciPy."""
        if self.snv:
            X = zscore(X, axis=1, ddof=1)
        if self.window:
            X = savgol_filter(X, self.window, 2, self.derivative)
        return X


def with_and_without_snv(filters: list[tuple[int, int]]) -> list[Pretreatment]:
    """Return the chains with no filter or one of these (window, derivative): without SNV, then with it."""
    chains = []
    for snv in (False, True):
        chains.append(Pretreatment(snv))
        chains += [Pretreatment(snv, window, derivative) for window, derivative in filters]
    return chains


EIGHT_CHAINS = with_and_without_snv([(11, 1), (21, 1), (21, 2)])


def pls_study(data: dict[str, Any], chains: list[Pretreatment], **sections: Any) -> dict[str, Any]:
    """Return a study that searches these chains and 20 PLS components in 10 folds."""
    model = {"method": "pls", "max_components": 20, "preprocessing": [chain.steps() for chain in chains]}
    folds = {"method": "venetian", "k": 10}
    return {"name": "study", "data": data, "folds": folds, "models": {"pls": model}, **sections}


def write_large_study(scratch: Path) -> dict[str, Any]:
    """Write a table of 20,000 spectra of 500 points, and return a study of it with two chains."""
    _, X, Y = simulate(20_000, 500)
    table = pd.DataFrame(X, columns=range(1000, 2000, 2)).assign(y=Y)
    table.round(6).to_csv(scratch / "large.csv", index=False)
    data = {"path": "large.csv", "responses": {"y": ""}}
    return pls_study(data, with_and_without_snv([]), split={"method": "duplex"})


def compare_prediction(name: str, work: Path, model: str, table: Path) -> None:
    """Print how long `predict` takes for a table's first spectrum, against importing pandas."""
    pd.read_csv(table, nrows=1).to_csv(work / "one.csv", index=False)
    predict = partial(time_python, work, "-m", "calfold", "predict", model, "one.csv")
    compare("`import pandas`", partial(time_python, work, "-c", "import pandas"), {name: predict})


def time_example_in_memory() -> float:
    """Return the seconds that `calfold.calibrate` takes for the example."""
    study = yaml.safe_load(EXAMPLE.read_bytes())
    table = pd.read_csv(TECATOR, index_col="sample")
    sections = {key: study[key] for key in ("split", "folds", "models")}
    start = time.perf_counter()
    calfold.calibrate(spectra(table), table["fat"], **sections)
    return time.perf_counter() - start


def small_runs(scratch: Path) -> None:
    """Print the times of the two examples, of a rerun and of one prediction."""
    work = scratch / "work"
    first_run = partial(time_python, work, fresh=True)
    example = partial(first_run, *WORKFLOW)
    reaction = ROOT / "config" / "reaction.yaml"
    print("| run | s | yardstick | s | ratio |\n|---|--:|---|--:|--:|")
    cases: dict[str, Callable[[], float]] = {
        "the reaction design, `snakemake`": partial(first_run, *WORKFLOW, "--configfile", reaction),
        "the example, `calfold run`": partial(first_run, "-m", "calfold", "run", EXAMPLE),
        "the example, `snakemake`": example,
    }
    compare("a one-job Snakefile", partial(time_one_job, scratch), cases)
    compare("its `snakemake` run", example, {"the example, `calibrate`": time_example_in_memory})
    rerun = partial(time_python, work, *WORKFLOW)
    compare("its rerun", partial(time_one_job, scratch, fresh=False), {"a rerun of the example": rerun})
    model = "results/meat-fat/latest/models/fat/pls.json"
    compare_prediction("`predict`, one spectrum", work, model, TECATOR)


def time_grid_search(X: Floats, y: Floats, chains: list[Pretreatment], as_pipeline: bool = False) -> float:
    """Return the seconds that GridSearchCV takes for these chains and 20 components in 10 folds.

    That is one search with the chain as a parameter or, quicker, each chain applied once outside the folds.
    """
    folds = PredefinedSplit(np.arange(len(y)) % 10)
    start = time.perf_counter()
    pipeline = Pipeline([("chain", FunctionTransformer()), ("pls", PLSRegression(scale=False))])
    grid: dict[str, Any] = {"pls__n_components": range(1, 21)}
    if as_pipeline:
        grid["chain__func"] = [chain.apply for chain in chains]
    search = GridSearchCV(pipeline, grid, cv=folds, scoring="neg_mean_squared_error", n_jobs=CORES)
    if as_pipeline:
        search.fit(X, y)
    else:
        for chain in chains:
            search.fit(chain.apply(X), y)
    return time.perf_counter() - start


def soil_studies(scratch: Path) -> None:
    """Print the times of a wide search and of a study with both checks, against GridSearchCV."""
    X, y = soil_carbon()
    print("\n| study | calfold, s | GridSearchCV, s | times faster |\n|---|--:|--:|--:|")

    def print_row(name: str, ours: float, theirs: float) -> None:
        print(f"| {name} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.0f} |", flush=True)

    filters = [(window, derivative) for window in range(5, 37, 4) for derivative in range(3)]
    chains = with_and_without_snv(filters)
    no_checks = {"double_cv": False, "permutations": 0}
    ours = time_study(scratch, pls_study(SOIL_DATA, chains, split=SOIL_SPLIT, checks=no_checks))
    print_row("50 chains × 20 components × 10 folds", ours, time_grid_search(X, y, chains))
    a_tenth = time_grid_search(X, y, chains[4::10], as_pipeline=True)
    print_row("the same, against one search of a `Pipeline`", ours, 10 * a_tenth)

    # GridSearchCV's time is scaled up from two shuffles and one outer fold.
    rng = np.random.default_rng(0)
    shuffle = float(np.mean([time_grid_search(X, rng.permutation(y), EIGHT_CHAINS) for _ in range(2)]))
    search = time_grid_search(X, y, EIGHT_CHAINS)
    training = np.arange(len(y)) % 10 > 0
    outer_fold = time_grid_search(X[training], y[training], EIGHT_CHAINS)
    ours = time_study(scratch, pls_study(SOIL_DATA, EIGHT_CHAINS, split=SOIL_SPLIT))
    print_row("8 chains, 10 × 10 double CV, 199 shuffles", ours, search + 10 * outer_fold + 199 * shuffle)


def large_study(scratch: Path) -> None:
    """Print the time of a study of 20,000 spectra, and the size of its report."""
    seconds = time_study(scratch, write_large_study(scratch))
    report = (scratch / "work/results/study/latest/report.html").stat().st_size / 1e6
    print(f"\n20,000 × 500, duplex, 2 chains, both checks: {seconds:.0f} s; the report is {report:.1f} MB.")


def main() -> None:
    """Print the times of whole runs in docs/speed.md."""
    with tempfile.TemporaryDirectory() as scratch:
        small_runs(Path(scratch))
        if SOIL.exists():
            soil_studies(Path(scratch))
        large_study(Path(scratch))
