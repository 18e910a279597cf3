"""Follow `augment` blindly: by kriging on two test functions, and from a screening on simulated processes."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.designs.augment.choice import choose_runs
from calfold.designs.augment.experiment import PURPOSE, NextRuns, experiment_of
from calfold.designs.augment.models import model_changes
from calfold.designs.plan.request import PlannedFactor, Request
from calfold.designs.plan.sheet import BLOCK, plan_runs
from calfold.designs.plan.study import study_for
from calfold.methods.study import study_from_mapping
from calfold.read.dataset import Dataset, Predictors
from calfold.validate.dry_run import split_study

SEEDS = 20
BRANIN_MINIMUM = 0.397887
_MOST_BLOCKS = 10

# Of the function of Hartmann in six dimensions, whose minimum is −3.322 (Dixon and Szegő 1978).
_DEPTHS = np.array([1.0, 1.2, 3.0, 3.2])
_RATES = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def branin(X: Floats) -> Floats:
    a, b = X.T
    valley = b - 5.1 * a**2 / (4 * np.pi**2) + 5 * a / np.pi - 6
    return valley**2 + 10 * (1 - 1 / (8 * np.pi)) * np.cos(a) + 10


def hartmann(X: Floats) -> Floats:
    return -np.exp(-(_RATES * (X[:, None] - _CENTRES) ** 2).sum(axis=2)) @ _DEPTHS


def follow(
    design: str, request: Request, goal: str, measure: Callable[[Floats], Floats], add: int | None
) -> Iterator[tuple[Dataset, NextRuns]]:
    """Make a design and then each block that is chosen, in memory. Yield the runs so far, and the next."""
    sheet = plan_runs(design, request, None, 1)
    config = study_for(sheet, "study", {"y": ""}) | {"optimise": {"goals": {"y": goal}}, "seed": request.seed}
    predictors = Predictors(tuple(factor.name for factor in request.factors), "named")
    X = sheet.settings
    y = measure(X)
    blocks = ("0",) * len(X)
    purposes = ("",) * len(X)
    while True:
        samples = tuple(map(str, range(len(X))))
        labels = {BLOCK: blocks, PURPOSE: purposes}
        dataset = Dataset(X, predictors, samples, np.zeros(len(X), dtype=bool), {"y": y}, labels, {})
        study = study_from_mapping(config, None)
        experiment = experiment_of(study, split_study(study, dataset).calibration)
        runs = choose_runs(experiment, add)
        yield dataset, runs
        if runs.kind is None:
            return
        for change in model_changes(config, experiment, runs):
            config = change.applied(config)
        count = len(runs.settings)
        X = np.vstack([X, runs.settings])
        y = np.append(y, measure(runs.settings))
        blocks += (str(experiment.next_block(count)),) * count
        purposes += (runs.kind,) * count


def lowest_found(function: Callable[[Floats], Floats], request: Request, add: int, budget: int) -> float:
    """Return the lowest value within the budget of runs, from a Latin hypercube and batches of `add`."""
    stages = follow("latin-hypercube", request, "minimum", function, add)
    dataset, runs = next(stage for stage in stages if len(stage[0].X) + add >= budget)
    return float(function(np.vstack([dataset.X, runs.settings])[:budget]).min())


def _factors(ranges: list[tuple[float, float]]) -> tuple[PlannedFactor, ...]:
    return tuple(PlannedFactor("ABCDEFGH"[index], "", *ends) for index, ends in enumerate(ranges))


@dataclass(frozen=True)
class Process:
    """Eight factors from 40 to 60, of which two to four matter. The noise has an sd of 1."""

    active: list[int]
    top: Floats  # in half-ranges from the centre
    bends: Floats  # (active, active)
    height: float  # of a bell; infinite for a quadratic
    drift: float  # the sd of each block's shift

    def loss(self, X: Floats) -> Floats:
        """Return how far the true response lies below its maximum."""
        offsets = (X[:, self.active] - 50) / 10 - self.top
        quadratic = np.vecdot(offsets @ self.bends, offsets)
        return quadratic if np.isinf(self.height) else self.height * -np.expm1(-quadratic / self.height)


def draw_process(rng: np.random.Generator, farthest: float, height: float, drift: float) -> Process:
    """Draw a process whose top lies up to `farthest` half-ranges from the centre, in each active factor."""
    k = int(rng.integers(2, 5))
    top = rng.choice([-1, 1], k) * rng.uniform(0.4, 1, k) * farthest
    sizes = np.sqrt(rng.uniform(2, 4, k) / farthest)
    couplings = np.triu(rng.uniform(-0.3, 0.3, (k, k)), 1)
    bends = (np.eye(k) + couplings + couplings.T) * np.outer(sizes, sizes)
    return Process(rng.permutation(8)[:k].tolist(), top, bends, height, drift)


@dataclass(frozen=True)
class Ending:
    """Where following `augment` led."""

    kinds: tuple[str, ...]
    runs: int
    confirmed: bool
    refuted: int  # confirmations on the way
    loss: float  # at the last run


def run_process(process: Process, design: str, seed: int, add: int | None = None) -> Ending:
    """Screen a process, and make every block that is asked for."""
    rng = np.random.default_rng([seed, 1])

    def measure(X: Floats) -> Floats:
        return 90 - process.loss(X) + rng.normal(0, process.drift) + rng.normal(size=len(X))

    request = Request(_factors([(40, 60)] * 8), seed=seed)
    stages = list(itertools.islice(follow(design, request, "maximum", measure, add), _MOST_BLOCKS))
    dataset, last = stages[-1]
    kinds = tuple(runs.kind for _, runs in stages if runs.kind)
    refuted = sum(runs.confirmed is False for _, runs in stages)
    return Ending(kinds, len(dataset.X), bool(last.confirmed), refuted, process.loss(dataset.X)[-1])


PROCESSES = {  # how far the top may be, a bell's height, and the sd of the blocks' shifts
    "quadratic, top inside": (1, np.inf, 0),
    "quadratic, top outside": (3, np.inf, 0),
    "quadratic, top outside, blocks shift": (3, np.inf, 1),
    "bell, top outside": (2.5, 40, 0),
}


def screenings(seeds: range) -> None:
    """Print how often a screening leads to a confirmed setting, and to one near the true maximum."""
    print("| process | screening | confirmed | within 1 sd | within 2 sd | refuted first | median runs |")
    print("|---|---|---|---|---|---|---|")
    for name, shape in PROCESSES.items():
        for design in ("fractional", "plackett-burman"):
            endings = [
                run_process(draw_process(np.random.default_rng(seed), *shape), design, seed) for seed in seeds
            ]
            losses = np.array([each.loss for each in endings if each.confirmed])
            cells = [
                len(losses),
                (losses < 1).sum(),
                (losses < 2).sum(),
                sum(each.refuted > 0 for each in endings),
            ]
            runs = np.median([each.runs for each in endings])
            print(f"| {name} | {design} | {' | '.join(map(str, cells))} | {runs:g} |", flush=True)


def kriging(seeds: range) -> None:
    """Print the lowest values that expected improvement finds, from the default hypercubes."""
    print("| function | runs | minimum | median found | worst | CPU for a batch |\n|---|---|---|---|---|---|")
    problems = [
        ("Branin", branin, [(-5.0, 10.0), (0.0, 15.0)], BRANIN_MINIMUM, 2, 30),
        ("Hartmann-6", hartmann, [(0.0, 1.0)] * 6, -3.322, 5, 100),
    ]
    for name, function, ranges, minimum, add, budget in problems:
        first = 10 * len(ranges)
        start = time.process_time()
        found = [lowest_found(function, Request(_factors(ranges), seed=seed), add, budget) for seed in seeds]
        seconds = (time.process_time() - start) / len(seeds) / ((budget - first) / add)
        print(
            f"| {name} | {first}, then {add} at a time to {budget} | {minimum:.3f} | {np.median(found):.3f} "
            f"| {max(found):.3f} | {seconds:.1f} s |",
            flush=True,
        )


def main() -> None:
    """Print both tables."""
    kriging(range(SEEDS))
    print(f"\nOf {SEEDS} processes each:\n")
    screenings(range(100, 100 + SEEDS))
