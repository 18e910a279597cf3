"""What optimising four responses over six factors adds to the procedure, before any figure is drawn."""

import time
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from calfold.api.calibrate import calibrate
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.designs.plan.sheet import plan_runs

FACTORS = list("abcdef")
GOALS = {"p": "maximum", "q": "minimum", "r": {"goal": "target", "target": 0}, "s": "maximum"}


def simulate_runs() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the settings of a central composite design, and four noisy quadratic responses."""
    request = Request(tuple(PlannedFactor(name, "", -1, 1) for name in FACTORS))
    X = plan_runs("central-composite", request, None, 1).settings
    rng = np.random.default_rng(0)
    slopes = rng.normal(size=(len(FACTORS), len(GOALS)))
    curvatures = rng.normal(size=(len(FACTORS), len(GOALS)))
    Y = X @ slopes + X**2 @ curvatures + 0.3 * rng.normal(size=(len(X), len(GOALS)))
    return pd.DataFrame(X, columns=FACTORS), pd.DataFrame(Y, columns=list(GOALS))


def _seconds(runs: pd.DataFrame, responses: pd.DataFrame, optimise: dict[str, Any] | None) -> float:
    start = time.process_time()
    calibrate(runs, responses, optimise=optimise)
    return time.process_time() - start


def main() -> None:
    """Print the CPU time of the procedure without goals, and with them."""
    runs, responses = simulate_runs()
    without_goals = []
    with_goals = []
    for _ in range(4):
        without_goals.append(_seconds(runs, responses, None))
        with_goals.append(_seconds(runs, responses, {"goals": GOALS}))
    plain = median(without_goals[1:])  # the first round pays for the imports
    whole = median(with_goals[1:])
    extra = whole / plain - 1
    print(f"{len(runs)} runs: {plain:.2f} s of CPU, and {whole:.2f} s with optimise ({extra:+.0%})")
