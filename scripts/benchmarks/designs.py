"""What optimising four responses over six factors adds to the procedure, before any figure is drawn."""

import time

import numpy as np
import pandas as pd

from calfold.api.calibrate import calibrate
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.designs.plan.sheet import plan_runs


def main() -> None:
    names, rng = list("abcdef"), np.random.default_rng(0)
    X = plan_runs(
        "central-composite", Request(tuple(PlannedFactor(name, "", -1, 1) for name in names)), None, 1
    ).settings
    Y = X @ rng.normal(size=(6, 4)) + X**2 @ rng.normal(size=(6, 4)) + 0.3 * rng.normal(size=(len(X), 4))
    goals = {"p": "maximum", "q": "minimum", "r": {"goal": "target", "target": 0}, "s": "maximum"}
    runs, responses = pd.DataFrame(X, columns=names), pd.DataFrame(Y, columns=list(goals))
    seconds = np.empty((4, 2))
    for repeat, optimised in np.ndindex(seconds.shape):
        start = time.process_time()
        calibrate(runs, responses, optimise={"goals": goals} if optimised else None)
        seconds[repeat, optimised] = time.process_time() - start
    plain, whole = np.median(seconds[1:], axis=0)
    print(f"{len(X)} runs: {plain:.2f} s of CPU, and {whole:.2f} s with optimise ({whole / plain - 1:+.0%})")
