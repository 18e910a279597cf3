"""On one thread: each split and preprocessing step, and what the engine's shortcuts save in whole studies."""

import time
import tracemalloc
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import calfold
from benchmarks.engine import ROOT, simulate
from calfold.base.arrays import Floats
from calfold.engine import pcr, strategy
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import fit_chains
from calfold.preprocessing.declared import StepConfig, expand_chains
from calfold.read.dataset import Predictors
from calfold.split.designed import DESIGNED, Specimens

WAVELENGTHS = 700
DATA = ROOT.parent / "shared" / "data"
ROUNDS = 2

_CHAINS = [[], ["snv"], ["snv", {"savgol": {"window": 11, "order": 2, "derivative": 1}}]]
_MODELS: dict[str, dict[str, Any]] = {
    "PLS, 3 chains": {"method": "pls", "max_components": 20, "preprocessing": _CHAINS},
    "PCR": {"method": "pcr", "max_components": 20},
    "autoscaled PCR": {"method": "pcr", "max_components": 20, "scale": True},
}


@dataclass(frozen=True)
class _ShortcutStudy:
    """A leave-one-out study that takes one of the engine's shortcuts."""

    shortcut: str
    model: str
    file: str
    response: str


_STUDIES = [
    _ShortcutStudy("quadrature", "PLS, 3 chains", "benchmark/cassava.csv", "carotene"),
    _ShortcutStudy("quadrature", "PLS, 3 chains", "benchmark/tablets-1.csv", "assay"),
    _ShortcutStudy("secular", "PCR", "gasoline.csv", "octane"),
    _ShortcutStudy("secular", "PCR", "benchmark/cassava.csv", "carotene"),
    _ShortcutStudy("davidson", "autoscaled PCR", "benchmark/tablets-1.csv", "assay"),
]


def main() -> None:
    """Print the last two tables of docs/speed.md."""
    with threadpool_limits(1):
        splits_and_steps()
        if DATA.exists():
            shortcuts()


def splits_and_steps() -> None:
    """Time each split and step at a usual size, and at ten times the rows."""
    cases: dict[str, Callable[[Floats, Floats], object]] = {name: partial(_split, name) for name in DESIGNED}
    cases |= {name: partial(_step, name) for name in StepConfig.model_fields}
    usual = _positive_spectra(2_000)
    large = _positive_spectra(20_000)
    print("| method | 2,000 rows, s | 20,000 rows, s | peak MB beside X |\n|---|--:|--:|--:|")
    for name, case in cases.items():
        tracemalloc.start()
        case(*large)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        usual_seconds = _seconds(partial(case, *usual))
        large_seconds = _seconds(partial(case, *large))
        print(f"| {name} | {usual_seconds:.3f} | {large_seconds:.2f} | {peak / 1e6:.0f} |", flush=True)


def _positive_spectra(n: int) -> tuple[Floats, Floats]:
    _, X, Y = simulate(n, WAVELENGTHS)
    return np.abs(X), Y[:, 0]


def _split(name: str, X: Floats, y: Floats) -> object:
    specimens = Specimens(np.ones(len(y), dtype=np.intp), X, y, named=False)
    return DESIGNED[name](specimens, len(y) // 4, 0)


def _step(name: str, X: Floats, y: Floats) -> object:
    parameters = [100, 300] if name in ("keep", "drop") else {}
    chains = expand_chains([[StepConfig.model_validate({name: parameters})]])
    axis = axis_of(Predictors(("",) * WAVELENGTHS, "headerless", tuple(range(WAVELENGTHS))))
    return list(fit_chains(chains, X, axis, y, np.arange(len(y)), False))


def shortcuts() -> None:
    """Time `calibrate` with and without each shortcut, taking turns. The best of the rounds counts."""
    print("\n| shortcut | model | data | with, s | without, s | saved |\n|---|---|---|--:|--:|--:|")
    for study in _STUDIES:
        table = pd.read_csv(DATA / study.file)
        X = table.filter(regex=r"^\d")
        models = {"model": _MODELS[study.model]}
        run = partial(calfold.calibrate, X, table[study.response], models=models, folds={"method": "loo"})
        times_with = []
        times_without = []
        for _ in range(ROUNDS):
            times_with.append(_seconds(run))
            with _without(study.shortcut):
                times_without.append(_seconds(run))
        with_it = min(times_with)
        without_it = min(times_without)
        data = f"{(DATA / study.file).stem}, {len(X)} × {X.shape[1]}"
        figures = f"{with_it:.1f} | {without_it:.1f} | {1 - with_it / without_it:.0%}"
        print(f"| {study.shortcut} | {study.model} | {data} | {figures} |", flush=True)


def _without(shortcut: str) -> AbstractContextManager[Any]:
    """Switch a shortcut off, so that its folds go the next quickest way."""
    if shortcut == "secular":
        return patch.object(pcr, "predict_left_out", lambda X, Y, rows, out: rows)
    if shortcut == "davidson":
        return patch.object(pcr, "refine_axes", lambda X, Y, folds, *_: folds)
    all_costs = strategy._costs

    def costs_without_nodes(*shapes: Any) -> dict[strategy.Kind, float]:
        return {kind: cost for kind, cost in all_costs(*shapes).items() if kind != "nodes"}

    uncached = strategy.operators_to_try.__wrapped__
    return patch.multiple(strategy, _costs=costs_without_nodes, operators_to_try=uncached)


def _seconds(run: Callable[[], object]) -> float:
    """Return the CPU time of one call."""
    start = time.process_time()
    run()
    return time.process_time() - start
