"""False alarms and misses of the test of linearity, of `diff`'s verdict, and of the limit on set_aside."""

import numpy as np
import pandas as pd

from benchmarks.real_data import DATA, SKIPPED, TASKS, spectra
from calfold.api.calibrate import Result, calibrate
from calfold.base.arrays import Floats
from calfold.metrics.comparison import squared_error_difference
from calfold.metrics.inference import ALPHA
from calfold.metrics.merit import nonlinearity

SIZES = (20, 50, 150)
DRAWS = 500  # for each task and size
SPLITS = 5
MODELS = {
    "raw": {"method": "pls", "max_components": 15},
    "snv": {"method": "pls", "max_components": 15, "preprocessing": [["snv"]]},
}


def _study(table: pd.DataFrame, response: str, seed: int) -> Result:
    return calibrate(
        spectra(table),
        table[response],
        models=MODELS,
        split={"method": "random"},
        folds={"method": "random", "k": 5},
        checks={"double_cv": False, "permutations": 0},
        accept={response: {"n": 1}},
        seed=seed,
    )


def _linearity(y_hat: Floats, e: Floats, n: int, rng: np.random.Generator) -> list[float]:
    """Return how often the test rejects, for bends of 0, 1 and 2 times the RMSE.

    Random signs take any real bend out of the errors, and leave their tails and their growth with the level.
    """
    rejected = []
    for _ in range(DRAWS):
        rows = rng.choice(len(e), n, replace=n > len(e))
        u = 2 * (y_hat[rows] - y_hat[rows].min()) / np.ptp(y_hat[rows]) - 1
        y = y_hat[rows] + rng.choice([-1, 1], n) * e[rows]
        bend = rng.choice([-1, 1]) * np.sqrt(np.mean(e**2)) * (1 - u**2)
        tests = [nonlinearity(y + size * bend, y_hat[rows]) for size in (0, 1, 2)]
        rejected.append([test is not None and test.p_value < ALPHA for test in tests])
    return list(np.mean(rejected, axis=0))


def _paired(errors: Floats, n: int, rng: np.random.Generator) -> list[float]:
    """Return how often two models' errors (n, 2) are called different: as equals, and with one's 1.5 times.

    Exchanging each sample's two errors at random makes the models equally good.
    """
    rejected = []
    for _ in range(DRAWS):
        old, new = rng.permuted(errors[rng.choice(len(errors), n, replace=n > len(errors))], axis=1).T
        tests = [squared_error_difference(ratio * old, new, np.arange(n)) for ratio in (1, 1.5)]
        rejected.append([test.p_value < ALPHA for test in tests])
    return list(np.mean(rejected, axis=0))


def _describe(rates: Floats) -> str:
    return f"{np.mean(rates):.0%} ({100 * np.min(rates):.0f} to {np.max(rates):.0%})"


def main() -> None:
    """Print the rates in docs/service.md."""
    if not DATA.exists():
        print(SKIPPED)
        return
    rng = np.random.default_rng(0)
    rates: dict[int, list[list[float]]] = {n: [] for n in SIZES}
    stopped = 0
    for name, response in TASKS:
        table = pd.read_csv(DATA / f"{name}.csv", index_col=0).dropna(subset=response)
        results = [_study(table, response, seed) for seed in range(SPLITS)]
        stopped += sum(
            not result.acceptance.query("metric == 'set_aside'")["passed"].all() for result in results
        )
        held_out = results[0].predictions.query("source == 'cv'").drop_duplicates(["model", "sample_unit"])
        errors = held_out.pivot_table("error", "row", "model")
        y_hat = held_out.pivot_table("prediction", "row", "model")["snv"].to_numpy()
        for n in SIZES:
            linearity = _linearity(y_hat, errors["snv"].to_numpy(), n, rng)
            rates[n].append(linearity + _paired(errors.to_numpy(), n, rng))
    print("| samples | linear, but rejected | bend of 1 found | of 2 | equal, but told apart | 1.5× found |")
    print("|--:|--:|--:|--:|--:|--:|")
    for n in SIZES:
        print(f"| {n} | {' | '.join(map(_describe, np.transpose(rates[n])))} |")
    print(f"\nThe limit on set_aside stopped {stopped} of {len(TASKS) * SPLITS} studies.")
