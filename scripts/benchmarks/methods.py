"""Each split and preprocessing step at a usual size and at ten times the rows, on one thread."""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.engine import simulate
from calfold.base.arrays import Floats
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import fit_chains
from calfold.preprocessing.declared import StepConfig, expand_chains
from calfold.read.dataset import Predictors
from calfold.split.designed import DESIGNED, Specimens

WAVELENGTHS = 700


def split(name: str, X: Floats, y: Floats) -> object:
    return DESIGNED[name](Specimens(np.ones(len(y), dtype=np.intp), X, y, named=False), len(y) // 4, 0)


def step(name: str, X: Floats, y: Floats) -> object:
    chains = expand_chains(
        [[StepConfig.model_validate({name: [100, 300] if name in ("keep", "drop") else {}})]]
    )
    axis = axis_of(Predictors(("",) * WAVELENGTHS, "headerless", tuple(range(WAVELENGTHS))))
    return list(fit_chains(chains, X, axis, y, np.arange(len(y)), False))


def main() -> None:
    cases: dict[str, Callable[[Floats, Floats], object]] = {name: partial(split, name) for name in DESIGNED}
    cases |= {name: partial(step, name) for name in StepConfig.model_fields}
    sizes = [(np.abs(X), Y[:, 0]) for _, X, Y in (simulate(n, WAVELENGTHS) for n in (2_000, 20_000))]
    print("| method | 2,000 rows, s | 20,000 rows, s | peak MB beside X |\n|---|--:|--:|--:|")
    with threadpool_limits(1):
        for name, case in cases.items():
            tracemalloc.start()
            case(*sizes[-1])
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            seconds = []
            for X, y in sizes:
                start = time.perf_counter()
                case(X, y)
                seconds.append(time.perf_counter() - start)
            print(f"| {name} | {seconds[0]:.3f} | {seconds[1]:.2f} | {peak:.0f} |", flush=True)
