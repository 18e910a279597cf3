"""`method: auto` and its members: are its figures honest, and what does it cost?"""

import resource
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import calfold
from benchmarks.real_data import DATA, SOIL, SOIL_DATA, SOIL_SPLIT, TASKS, soil_carbon, spectra
from benchmarks.runs import EIGHT_CHAINS, compare_prediction, pls_study, write_large_study
from benchmarks.timing import compare, time_study
from calfold.base.arrays import Floats, Ints
from calfold.methods.gp import Gp
from calfold.methods.local import Local

AUTO = {"auto": {"method": "auto"}}


def on_noise(datasets: int, rows: int = 40) -> float:
    """Return the mean R² in double cross-validation, where smooth spectra say nothing of the references."""
    r2 = []
    for seed in range(datasets):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(rows, 64)).cumsum(axis=1), columns=range(1000, 1064))
        y = rng.normal(size=rows)
        result = calfold.calibrate(
            X,
            y,
            models=AUTO,
            split={"method": "none"},
            folds={"method": "venetian", "k": 5},
            checks={"permutations": 0},
        )
        r2.append(result.metrics.query("metric == 'R2' and source == 'double-cv'")["value"].iloc[0])
    return float(np.mean(r2))


def on_halves(halves: int = 2) -> None:
    """Print, for each task, how well the error and the intervals that one half states hold on the other."""
    print("\n| task | double CV over the error on the other half | covered by the 95% interval |")
    print("|---|--:|--:|")
    means = []
    for name, response in TASKS:
        table = pd.read_csv(DATA / f"{name}.csv").dropna(subset=response)
        log_ratio, covered = np.mean([_on_a_half(table, response, seed) for seed in range(halves)], axis=0)
        means.append((log_ratio, covered))
        print(f"| {Path(name).name}, {response} | {np.exp(log_ratio):.2f} | {covered:.1%} |", flush=True)
    log_ratio, covered = np.nanmean(means, axis=0)
    print(f"| mean | {np.exp(log_ratio):.2f} | {covered:.1%} |")


def _on_a_half(table: pd.DataFrame, response: str, seed: int) -> tuple[float, float]:
    """Return the logarithm of double CV's RMSE over the RMSEP, and the share that the intervals cover."""
    result = calfold.calibrate(
        spectra(table),
        table[response],
        models=AUTO,
        split={"method": "random", "size": 0.5},
        folds={"method": "venetian", "k": 10},
        checks={"permutations": 0},
        seed=seed,
    )
    covered = result.metrics.query("metric == 'coverage'")["value"].mean()
    double, rmsep = result.summary[["RMSECV_double", "RMSEP"]].to_numpy(float)[0]
    return np.log(double / rmsep), covered


def _least_seconds(work: Callable[[], object], rounds: int = 1) -> float:
    """Return the least CPU time of so many calls."""
    seconds = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def _local_pls_by_loop(X: Floats, y: Floats, labels: Ints) -> None:
    """Predict the first fold with scikit-learn, by a PLS fit on each sample's neighbours: one setting."""
    X_train = X[labels > 0]
    y_train = y[labels > 0]
    X_new = X[labels == 0]
    pls = PLSRegression(15, scale=False).fit(X_train, y_train)
    spread = pls.x_scores_.std(axis=0)
    index = NearestNeighbors(n_neighbors=200).fit(pls.x_scores_ / spread)
    _, neighbours = index.kneighbors(pls.transform(X_new) / spread)
    for x, near in zip(X_new, neighbours, strict=True):
        PLSRegression(20, scale=False).fit(X_train[near], y_train[near]).predict(x[None])


def against_scikit_learn() -> None:
    """Print the times for ten folds of soil carbon on one thread. Both sides search as many settings."""
    X, y = soil_carbon()
    labels = np.arange(len(y)) % 10
    folds = [np.flatnonzero(labels == fold) for fold in range(10)]
    local = Local(method="local", bandwidths=(1,), components=(20,))
    gp = Gp(method="gp", metric="euclidean")
    gammas = 0.5 / (2 * X.var(axis=0).sum() * np.array([2, 5, 8]) ** 2)
    grid = {"gamma": gammas, "alpha": np.logspace(-7, 0, gp.count_settings() // 3)}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=PredefinedSplit(labels), refit=False)

    def print_row(name: str, method: Local | Gp, theirs: float) -> None:
        ours = _least_seconds(partial(method.cross_validate, X, y[:, None], folds, method.settings()), 3)
        print(f"| {name} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.0f} |", flush=True)

    print("\n| search | calfold, s | scikit-learn, s | times faster |\n|---|--:|--:|--:|")
    with threadpool_limits(1):
        one_fold = _least_seconds(partial(_local_pls_by_loop, X, y, labels), 2)
        kernel_ridge = _least_seconds(partial(search.fit, X, y))
        print_row("`local`, against a loop of neighbours and `PLSRegression`", local, 10 * one_fold)
        print_row("`gp`, against `GridSearchCV` over `KernelRidge`", gp, kernel_ridge)


def _compare_with_pls(scratch: Path, name: str, study: dict[str, Any], rounds: int) -> None:
    """Print the time of a PLS study with `auto` in place of its model, against that of the study itself."""
    chains = len(study["models"]["pls"]["preprocessing"])
    with_pls = partial(time_study, scratch, study)
    with_auto = partial(time_study, scratch, study | {"models": AUTO})
    compare(f"PLS on {chains} chains", with_pls, {name: with_auto}, rounds)


def soil_study(scratch: Path, rounds: int = 3) -> None:
    """Print the times of a whole study of soil carbon, and of one prediction with its model."""
    print("\n| run | s | yardstick | s | ratio |\n|---|--:|---|--:|--:|")
    study = pls_study(SOIL_DATA, EIGHT_CHAINS, split=SOIL_SPLIT)
    _compare_with_pls(scratch, "soil carbon, both checks", study, rounds)
    work = scratch / "work"
    model = "results/study/latest/models/Ciso/auto.json"
    megabytes = (work / model).stat().st_size / 1e6
    compare_prediction(f"`predict` with its model of {megabytes:.1f} MB", work, model, SOIL)


def large_study(scratch: Path) -> None:
    """Print the time and memory of a study of 20,000 spectra."""
    _compare_with_pls(scratch, "20,000 × 500, both checks", write_large_study(scratch), rounds=1)
    gigabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
    print(f"\nThe largest process took {gigabytes:.1f} GB.")


def main() -> None:
    """Print the figures of honesty and cost in docs/auto.md."""
    print(f"On noise, the mean R² in double cross-validation is {on_noise(30):.2f}.")
    with tempfile.TemporaryDirectory() as scratch:
        if SOIL.exists():
            on_halves()
            against_scikit_learn()
            soil_study(Path(scratch))
        large_study(Path(scratch))
