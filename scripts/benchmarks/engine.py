"""PLS cross-validation against ikpls and scikit-learn, in CPU time on one thread."""

import contextlib
import gc
import io
import time
import tracemalloc
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import starmap
from pathlib import Path
from statistics import geometric_mean
from timeit import timeit

import numpy as np
import pandas as pd
from ikpls.fast_cross_validation.numpy import PLS
from sklearn.cross_decomposition import PLSRegression
from threadpoolctl import threadpool_limits

from calfold.base.arrays import Floats, Ints
from calfold.engine.api import cross_validate_pls

ROOT = Path(__file__).resolve().parents[2]
COMPONENTS = 20
ROUNDS = 3
PEER_FOLDS = 30  # ikpls is stopped after this many folds, and its time extrapolated
RESPONSES = 200
MAIN_SHAPES = [(60, 401), (215, 100), (600, 700), (300, 3000), (3000, 500), (10_000, 300)]
OTHER_SHAPES = [(120, 1000), (400, 200), (1500, 1000), (5000, 120)]
REAL = {
    ROOT / "config" / "tecator.csv": "fat",
    ROOT.parent / "shared" / "data" / "gasoline.csv": "octane",
    ROOT.parent / "shared" / "data" / "soil.csv": "Ciso",
}
FOLDS: dict[str, Callable[[int], Ints]] = {
    "10": lambda n: np.arange(n) % 10,
    "leave-one-out": np.arange,
    "10 at random": lambda n: np.random.default_rng(0).permutation(n) % 10,
    "5": lambda n: np.arange(n) % 5,
    "groups of 3": lambda n: np.arange(n) // 3,
    "8 uneven": lambda n: np.sqrt(np.arange(n) * 64 / n).astype(np.intp),
}

Data = tuple[str, Floats, Floats]


@dataclass(frozen=True)
class _Measurement:
    """The best seconds of each library, and calfold's peak bytes beyond its input."""

    ours: float
    ikpls: float
    sklearn: float
    peak: int


def main() -> None:
    """Print the two tables of speed in docs/engine.md."""
    usual = list(FOLDS)[:2]
    other = list(FOLDS)[2:]
    cases = {
        "Tecator, gasoline and soil": (real_spectra(), usual),
        "four other shapes": (starmap(simulate, OTHER_SHAPES), usual),
        "the same in random, grouped, uneven or 5 folds": (starmap(simulate, OTHER_SHAPES), other),
        f"{RESPONSES} responses in 10 folds": ((simulate(n, p, RESPONSES) for n, p in MAIN_SHAPES), ["10"]),
    }
    columns = "ms | × ikpls | × scikit-learn | peak MB"
    print(f"| data | folds | plain: {columns} | autoscaled: {columns} |")
    print("|---|---|" + "--:|" * 8)
    with threadpool_limits(1):
        ratios = _ratios(starmap(simulate, MAIN_SHAPES), usual, show=True)
        print("\n| data | × ikpls, geometric mean | lowest |\n|---|--:|--:|")
        print(f"| the table above | {geometric_mean(ratios):.1f} | {min(ratios):.1f} |")
        for name, (data, schemes) in cases.items():
            ratios = _ratios(data, schemes)
            print(f"| {name} | {geometric_mean(ratios):.1f} | {min(ratios):.1f} |", flush=True)


def simulate(n: int, p: int, m: int = 1) -> Data:
    """Simulate thirty overlapping bands of falling strength, with noise of 1e-4 absorbance units."""
    rng = np.random.default_rng(0)
    centres = rng.random((30, 1))
    widths = rng.uniform(0.02, 0.2, (30, 1))
    bands = np.exp(-0.5 * ((np.linspace(0, 1, p) - centres) / widths) ** 2)
    amounts = 0.1 * rng.standard_normal((n, 30)) * 0.8 ** np.arange(30)
    X = 1 + amounts @ bands + 1e-4 * rng.standard_normal((n, p))
    Y = amounts[:, :8] @ rng.standard_normal((8, m))
    return f"{n} × {p}", X, Y + 0.05 * Y.std(axis=0) * rng.standard_normal((n, m))


def real_spectra() -> Iterator[Data]:
    """Yield each of the real data sets that is present."""
    for path, response in REAL.items():
        if path.exists():
            table = pd.read_csv(path).dropna(subset=response)
            X = np.ascontiguousarray(table.filter(regex=r"^\d"))
            yield f"{path.stem}, {len(X)} × {X.shape[1]}", X, table[[response]].to_numpy()


def _ratios(data: Iterator[Data], schemes: list[str], show: bool = False) -> list[float]:
    """Return ikpls's time over calfold's, plain and autoscaled. With `show`, print a row for each case."""
    ratios = []
    for name, X, Y in data:
        for scheme in schemes:
            cells = [name, scheme]
            for scale in (False, True):
                found = _measure(X, Y, FOLDS[scheme](len(X)), scale)
                ratios.append(found.ikpls / found.ours)
                cells += [
                    f"{found.ours * 1e3:.1f}",
                    f"{found.ikpls / found.ours:.1f}",
                    f"{found.sklearn / found.ours:.0f}",
                    f"{found.peak / 1e6:.1f}",
                ]
            if show:
                print("| " + " | ".join(cells) + " |", flush=True)
    return ratios


def _measure(X: Floats, Y: Floats, labels: Ints, scale: bool) -> _Measurement:
    """Time all three libraries. The others are timed on the first response, and scaled."""
    ours = partial(cross_validate_pls, X, Y, labels, COMPONENTS, scale)
    tracemalloc.start()
    predictions = ours()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    y = Y[:, 0]
    held = labels == labels[0]
    folds = len(set(labels))

    def sklearn_fold() -> None:
        found = PLSRegression(COMPONENTS, scale=scale).fit(X[~held], y[~held]).predict(X[held])
        np.testing.assert_allclose(predictions[held, 0, -1], found, rtol=0, atol=1e-6 * y.std())

    sklearn = min(_seconds(sklearn_fold) for _ in range(2)) * folds
    peers = [partial(_ikpls_seconds, X, y, labels, scale, algorithm) for algorithm in (1, 2)]
    better = min(peers, key=lambda peer: min(peer(3), peer(3)))
    our_times = []
    ikpls_times = []
    for _ in range(ROUNDS):  # taking turns exposes both to the same load
        our_times.append(_seconds(ours))
        ikpls_times.append(_least(partial(better, PEER_FOLDS)))
    responses = Y.shape[1]
    return _Measurement(min(our_times), min(ikpls_times) * responses, sklearn * responses, peak)


def _seconds(run: Callable[[], object]) -> float:
    return _least(partial(timeit, run, gc.enable, time.process_time, number=1))


def _least(seconds: Callable[[], float]) -> float:
    """Return the best of as many calls as fit in 30 ms, and at least one."""
    times: list[float] = []
    while sum(times) < 0.03:
        times.append(seconds())
    return min(times)


class _Enough(Exception):
    """Stops ikpls once it has run enough folds."""


def _ikpls_seconds(X: Floats, y: Floats, labels: Ints, scale: bool, algorithm: int, most: int) -> float:
    """Estimate ikpls's time for all the folds, by running at most `most` of them."""
    stamps: list[float] = []

    def note(*_: Floats) -> None:
        stamps.append(time.process_time())
        if len(stamps) == most:
            raise _Enough

    model = PLS(algorithm=algorithm, scale_X=scale, scale_Y=False, ddof=1)
    with (
        contextlib.suppress(_Enough),
        contextlib.redirect_stdout(io.StringIO()),
        warnings.catch_warnings(action="ignore"),
    ):
        start = time.process_time()
        model.cross_validate(X, y, COMPONENTS, labels, note, n_jobs=1, verbose=0)
    per_fold = float(np.median(np.diff(stamps)))
    folds_left = len(set(labels)) - len(stamps)
    return stamps[-1] - start + per_fold * folds_left
