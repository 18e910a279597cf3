"""How often a screening's reduction keeps what is real, and what is not, on simulated runs."""

import time
from dataclasses import astuple, dataclass

import numpy as np
import pandas as pd

from calfold.api.calibrate import calibrate
from calfold.base.arrays import Floats
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.designs.plan.sheet import plan_runs
from calfold.methods.design import Design, Factor, Term
from calfold.methods.reduction import reduction
from calfold.methods.terms import polynomial_terms

REPEATS = 200
COEFFICIENTS = (1.5, 3)  # the range of an active term's coded coefficient, in sd of the noise


@dataclass(frozen=True)
class Scenario:
    """A design, and how many of its factors act."""

    kind: str
    runs: int
    factors: int
    active: int


SCENARIOS = (
    Scenario("plackett-burman", 12, 7, 4),
    Scenario("plackett-burman", 12, 11, 3),
    Scenario("plackett-burman", 12, 11, 4),
    Scenario("plackett-burman", 20, 12, 4),
    Scenario("plackett-burman", 20, 19, 5),
    Scenario("definitive-screening", 17, 8, 3),
)
TIMED = (Scenario("plackett-burman", 20, 19, 5), Scenario("plackett-burman", 48, 47, 6))


def lay_out(scenario: Scenario) -> tuple[Design, Floats]:
    """Return the design with all two-factor interactions and any squares, and its coded runs."""
    names = [f"x{index}" for index in range(scenario.factors)]
    request = Request(tuple(PlannedFactor(name, "", -1, 1) for name in names), runs=scenario.runs)
    runs = plan_runs(scenario.kind, request, None, 1).settings
    factors = tuple(Factor(name, 0, 1, -1, 1) for name in names)
    degree = len(np.unique(runs)) - 1
    return Design(factors, tuple(sorted(polynomial_terms(factors, degree, True), key=len))), runs


def active_terms(design: Design, runs: Floats, truth: list[Term], rng: np.random.Generator) -> set[Term]:
    """Simulate a response in which these terms act, and return those that the reduction calls active."""
    y = rng.normal(size=len(runs))
    for term in truth:
        y += rng.choice([-1, 1]) * rng.uniform(*COEFFICIENTS) * runs[:, list(term)].prod(axis=1)
    return set(reduction(design).screen(design.expand(runs), y).active)


def measure(scenario: Scenario, repeats: int) -> list[float]:
    """Return the rates of all factors kept, an inert one kept, a false and a true interaction, and noise."""
    design, runs = lay_out(scenario)
    rng = np.random.default_rng(0)
    outcomes = []
    for _ in range(repeats):
        factors = rng.choice(scenario.factors, scenario.active, replace=False).tolist()
        main_effects: list[Term] = [(index,) for index in factors]
        pair = tuple(sorted(factors[:2]))
        found = active_terms(design, runs, main_effects, rng)
        outcomes.append(
            [
                found.issuperset(main_effects),
                any(len(term) == 1 for term in found.difference(main_effects)),
                any(len(term) > 1 for term in found),
                pair in active_terms(design, runs, [*main_effects, pair], rng),
                bool(active_terms(design, runs, [], rng)),
            ]
        )
    return list(np.mean(outcomes, axis=0))


def study_seconds(scenario: Scenario) -> float:
    """Return the CPU time of a whole study, without figures, in which the first factors act."""
    _, runs = lay_out(scenario)
    y = 2 * runs[:, : scenario.active].sum(axis=1) + np.random.default_rng(0).normal(size=len(runs))
    start = time.process_time()
    calibrate(pd.DataFrame(runs).add_prefix("x"), pd.Series(y, name="y"))
    return time.process_time() - start


def main() -> None:
    """Print each scenario's rates, then the time of large screenings."""
    header = ["design", "runs", "factors", "active", "all found", "an inert factor"]
    header += ["a false interaction or square", "a true interaction", "anything in noise"]
    print("|", " | ".join(header), "|")
    print("|---" * len(header) + "|")
    for scenario in SCENARIOS:
        rates = [f"{rate:.0%}" for rate in measure(scenario, REPEATS)]
        print("|", " | ".join([*map(str, astuple(scenario)), *rates]), "|", flush=True)
    print()
    study_seconds(SCENARIOS[0])  # pays for the imports
    for scenario in TIMED:
        print(f"{scenario.factors} factors in {scenario.runs} runs: {study_seconds(scenario):.1f} s of CPU")
