"""How far a best setting can be trusted: its intervals, its chance, and how often noise gets one.

`python -m benchmarks.optimum 10` takes 10 seeds for kriging, and thrice as many for each surface.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import norm, qmc

import calfold
from benchmarks.sequential import branin, hartmann
from calfold.base.arrays import Floats
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.designs.plan.sheet import plan_runs

_SEEDS = 30
_NO_CHECKS = {"double_cv": False, "permutations": 0}
# Neither folds nor checks bear on kriging's interval.
_KRIGING = {"models": {"gp": {"method": "gp"}}, "folds": {"method": "random", "k": 3}, "checks": _NO_CHECKS}

Runs = Callable[[int], Floats]  # from a seed


@dataclass(frozen=True)
class Problem:
    """A known response to minimise, and the runs that measure it."""

    name: str
    runs: Runs
    truth: Callable[[Floats], Floats]
    noise: float  # a standard deviation
    sections: dict[str, Any] = field(default_factory=lambda: {"checks": _NO_CHECKS})


def _planned(kind: str, factors: int) -> Runs:
    request = Request(tuple(PlannedFactor(f"x{index}", "", -1, 1) for index in range(factors)))
    settings = plan_runs(kind, request, None, 1).settings
    return lambda seed: settings


def _hypercube(runs: int, low: list[float], high: list[float]) -> Runs:
    return lambda seed: qmc.scale(qmc.LatinHypercube(len(low), seed=seed).random(runs), low, high)


def _bowl(X: Floats) -> Floats:
    return 4 * np.square(X[:, :3] - [0.4, -0.3, 0.2]).sum(axis=1) + 2 * X[:, 0] * X[:, 1]


def _slope(X: Floats) -> Floats:
    return 3 * X[:, 0] - 2 * X[:, 1]


def _optimise(X: Floats, Y: dict[str, Floats], goals: dict[str, Any], **sections: Any) -> pd.DataFrame:
    table = pd.DataFrame(X).add_prefix("x")
    result = calfold.calibrate(table, pd.DataFrame(Y), optimise={"goals": goals}, **sections)
    return result.optimisation.set_index("name")


def _setting(found: pd.DataFrame) -> Floats:
    return np.asarray(found.loc[found["kind"] == "factor", "value"], dtype=float)[None]


def _coverage(problem: Problem, seed: int) -> tuple[bool, bool]:
    """Tell whether the mean's interval holds the truth at the best setting, and one run's a new run."""
    rng = np.random.default_rng(seed)
    X = problem.runs(seed)
    y = problem.truth(X) + rng.normal(0, problem.noise, len(X))
    found = _optimise(X, {"y": y}, {"y": "minimum"}, **problem.sections)
    truth = problem.truth(_setting(found))[0]
    row = found.loc["y"]
    run = truth + rng.normal(0, problem.noise)
    return row["mean_lower"] <= truth <= row["mean_upper"], row["lower"] <= run <= row["upper"]


def _recommends_from_noise(runs: Runs, seed: int) -> bool:
    X = runs(seed)
    y = np.random.default_rng(seed).normal(50, 1, len(X))
    return bool(_optimise(X, {"y": y}, {"y": "maximum"})["recommended"].all())


def _chances(runs: Runs, seed: int) -> tuple[float, float]:
    """Return the stated chance of meeting two goals that conflict, and the true one."""
    rng = np.random.default_rng(seed)
    X = runs(seed)
    Y = {"p": _bowl(X) + rng.normal(size=len(X)), "q": _slope(X) + rng.normal(size=len(X))}
    goals = {"p": {"goal": "minimum", "high": 3}, "q": {"goal": "target", "low": -2, "target": -1, "high": 2}}
    found = _optimise(X, Y, goals, checks=_NO_CHECKS)
    setting = _setting(found)
    q = _slope(setting)
    real = norm.cdf(3 - _bowl(setting)) * (norm.cdf(2 - q) - norm.cdf(-2 - q))
    return found["chance"].iloc[-1], real[0]


def main(seeds: int = _SEEDS) -> None:
    """Print the tables of docs/optimising.md."""
    composite = _planned("central-composite", 3)
    screening = _planned("plackett-burman", 7)
    cube = _hypercube(20, [-1] * 3, [1] * 3)
    problems = [
        Problem("a bowl, central composite", composite, _bowl, 1),
        Problem("a slope, Plackett–Burman", screening, _slope, 1),
        Problem("a bowl, kriging on 20 runs", cube, _bowl, 0.5, _KRIGING),
        Problem("Branin, kriging on 20 runs", _hypercube(20, [-5, 0], [10, 15]), branin, 0, _KRIGING),
        Problem("Hartmann-6, kriging on 60 runs", _hypercube(60, [0] * 6, [1] * 6), hartmann, 0, _KRIGING),
    ]
    print("| at the best setting | studies | mean covered | one run covered |\n|---|---:|---:|---:|")
    for problem in problems:
        count = seeds if problem.sections is _KRIGING else 3 * seeds
        mean, run = np.mean([_coverage(problem, seed) for seed in range(count)], axis=0)
        print(f"| {problem.name} | {count} | {mean:.0%} | {run:.0%} |", flush=True)

    stated, real = np.nanmean([_chances(composite, seed) for seed in range(seeds)], axis=0)
    print(f"\nThe stated chance of two goals averages {stated:.0%}, and the true one {real:.0%}.\n")

    print("| pure noise | studies | setting recommended |\n|---|---:|---:|")
    designs = {"central composite": composite, "Plackett–Burman": screening, "hypercube of 20 runs": cube}
    for name, runs in designs.items():
        count = seeds if runs is cube else 3 * seeds
        share = np.mean([_recommends_from_noise(runs, seed) for seed in range(count)])
        print(f"| {name} | {count} | {share:.0%} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
