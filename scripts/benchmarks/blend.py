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
import yaml
from sklearn.cross_decomposition import PLSRegression
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import calfold
from benchmarks.engine import simulate
from benchmarks.halves import DATA, TASKS
from benchmarks.runs import SOIL, WORKFLOW, compare, through_snakemake, timed
from calfold.methods.gp import Gp
from calfold.methods.local import Local

AUTO = {"auto": {"method": "auto"}}


def on_noise(datasets: int, rows: int = 40) -> float:
    """The mean R² in double cross-validation, where smooth spectra say nothing of the references."""
    found = []
    for seed in range(datasets):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(rows, 64)).cumsum(axis=1), columns=range(1000, 1064))
        sections: dict[str, Any] = {"split": {"method": "none"}, "folds": {"method": "venetian", "k": 5}}
        result = calfold.calibrate(
            X, rng.normal(size=rows), models=AUTO, checks={"permutations": 0}, **sections
        )
        found.append(result.metrics.query("metric == 'R2' and source == 'double-cv'")["value"].iloc[0])
    return float(np.mean(found))


def on_halves(halves: int = 2) -> None:
    print(
        "\n| task | double CV over the error on the other half | covered by the 95% interval |\n|---|--:|--:|"
    )
    found = []
    for name, response in ((name, response) for name, responses in TASKS.items() for response in responses):
        table, own = pd.read_csv(DATA / f"{name}.csv").dropna(subset=response), []
        for seed in range(halves):
            result = calfold.calibrate(
                table.filter(regex=r"^\d"),
                table[response],
                models=AUTO,
                split={"method": "random", "size": 0.5},
                folds={"method": "venetian", "k": 10},
                checks={"permutations": 0},
                seed=seed,
            )
            covered = result.metrics.query("metric == 'coverage'")["value"].mean()
            double, rmsep = result.summary[["RMSECV_double", "RMSEP"]].to_numpy(float)[0]
            own.append([np.log(double / rmsep), covered])
        found.append(np.mean(own, axis=0))
        print(
            f"| {Path(name).name}, {response} | {np.exp(found[-1][0]):.2f} | {found[-1][1]:.1%} |", flush=True
        )
    ratio, covered = np.nanmean(found, axis=0)
    print(f"| mean | {np.exp(ratio):.2f} | {covered:.1%} |")


def _seconds(work: Callable[[], Any], rounds: int = 1) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(rounds))


def against_scikit_learn() -> None:
    """Ten folds of soil carbon on one thread. Both sides search the same number of settings."""
    table = pd.read_csv(SOIL).query("set == 'calibration'").dropna(subset="Ciso")
    X, y = np.ascontiguousarray(table.filter(regex=r"^\d")), table["Ciso"].to_numpy()
    labels = np.arange(len(y)) % 10
    folds = [np.flatnonzero(labels == fold) for fold in range(10)]

    def loop() -> None:  # one fold, and one fit for each sample: a single setting
        X_train, y_train = X[labels > 0], y[labels > 0]
        scores = PLSRegression(15, scale=False).fit(X_train, y_train)
        spread = scores.x_scores_.std(axis=0)
        index = NearestNeighbors(n_neighbors=200).fit(scores.x_scores_ / spread)
        for row, near in zip(
            folds[0], index.kneighbors(scores.transform(X[folds[0]]) / spread)[1], strict=True
        ):
            PLSRegression(20, scale=False).fit(X_train[near], y_train[near]).predict(X[[row]])

    local, gp = Local(method="local", bandwidths=(1,), components=(20,)), Gp(method="gp", metric="euclidean")
    gammas = 0.5 / (2 * X.var(axis=0).sum() * np.array([2, 5, 8]) ** 2)
    grid = {"gamma": gammas, "alpha": np.logspace(-7, 0, gp.count_settings() // 3)}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=PredefinedSplit(labels), refit=False)
    print("\n| search | calfold, s | scikit-learn, s | times faster |\n|---|--:|--:|--:|")
    with threadpool_limits(1):
        for name, method, theirs in (
            ("`local`, against a loop of neighbours and `PLSRegression`", local, 10 * _seconds(loop, 2)),
            ("`gp`, against `GridSearchCV` over `KernelRidge`", gp, _seconds(partial(search.fit, X, y))),
        ):
            ours = _seconds(partial(method.cross_validate, X, y[:, None], folds, method.settings()), 3)
            print(f"| {name} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.0f} |", flush=True)


def _with_auto(scratch: Path) -> float:
    """The last study again, with auto in place of its model."""
    study = yaml.safe_load((scratch / "study.yaml").read_text()) | {"models": AUTO}
    (scratch / "auto.yaml").write_text(yaml.safe_dump(study))
    return timed(scratch / "work", *WORKFLOW, "--configfile", scratch / "auto.yaml", fresh=True)


def soil_study(scratch: Path, rounds: int = 3) -> None:
    data = {"path": str(SOIL), "responses": {"Ciso": "g/100 g"}}
    split = {"method": "column", "column": "set", "prediction": "prediction"}
    chains = [(snv, *each) for snv in (False, True) for each in [(0, 0), (11, 1), (21, 1), (21, 2)]]
    print("\n| run | s | yardstick | s | ratio |\n|---|--:|---|--:|--:|")
    pls = partial(through_snakemake, scratch, data, chains, split=split)
    compare("PLS on 8 chains", {"": pls, "soil carbon, both checks": partial(_with_auto, scratch)}, rounds)
    work, model = scratch / "work", "results/study/latest/models/Ciso/auto.json"
    pd.read_csv(SOIL, nrows=1).to_csv(work / "one.csv", index=False)
    name = f"`predict` with its model of {(work / model).stat().st_size / 1e6:.1f} MB"
    predict = partial(timed, work, "-m", "calfold", "predict", model, "one.csv")
    compare("`import pandas`", {"": partial(timed, work, "-c", "import pandas"), name: predict})


def large_study(scratch: Path) -> None:
    _, X, Y = simulate(20_000, 500)
    table = pd.DataFrame(X, columns=range(1000, 2000, 2)).assign(y=Y)
    table.round(6).to_csv(scratch / "large.csv", index=False)
    data, chains = {"path": "large.csv", "responses": {"y": ""}}, [(False, 0, 0), (True, 0, 0)]
    pls = partial(through_snakemake, scratch, data, chains, split={"method": "duplex"})
    compare("PLS on 2 chains", {"": pls, "20,000 × 500, both checks": partial(_with_auto, scratch)}, 1)
    print(
        f"\nThe largest process took {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.1f} GB."
    )


def main() -> None:
    print(f"On noise, the mean R² in double cross-validation is {on_noise(30):.2f}.")
    with tempfile.TemporaryDirectory() as scratch:
        if SOIL.exists():
            on_halves()
            against_scikit_learn()
            soil_study(Path(scratch))
        large_study(Path(scratch))
