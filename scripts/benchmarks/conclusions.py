"""How often a design's first screen is wrong: on noise, on sound runs, and with one faulty run.

Each study has the model that `init` proposes. `python -m benchmarks.conclusions 10` makes 10 trials.
"""

import itertools
import sys
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.linalg import hadamard

import calfold
from calfold.base.arrays import Floats
from calfold.calibration.result import Fit
from calfold.designs.analyse.adequacy import better_transform
from calfold.designs.analyse.analysis import SurfaceAnalysis
from calfold.designs.analyse.concerns import design_concerns, shows_effect
from calfold.designs.analyse.fit import fit_surface
from calfold.split.block import Block
from calfold.validate.binding import bind_model
from calfold.validate.cross_validation import choose, cross_validate

_TRIALS = 60
_SLIP = 8  # standard deviations, in one run
_HEADINGS = (
    "noise: an effect",
    "noise: usable",
    "sound: usable",
    "sound: a run named",
    "sound: a transform",
    "new runs within the bound",
    "slip: named",
)


def _cube(k: int) -> Floats:
    return np.array(list(itertools.product([-1.0, 1.0], repeat=k)))


def _designs() -> dict[str, Floats]:
    first = [1, 1, -1, 1, 1, 1, -1, -1, -1, 1, -1]
    edges = [np.insert(pair, place, 0) for place in range(3) for pair in _cube(2)]
    lattice = [each for each in itertools.product(range(4), repeat=3) if sum(each) == 3]
    return {
        "2⁷⁻⁴": hadamard(8)[:, [1, 2, 4, 3, 5, 6, 7]].astype(float),
        "Plackett–Burman, 7 in 12": np.array([*(np.roll(first, i) for i in range(11)), [-1.0] * 11])[:, :7],
        "2⁴": _cube(4),
        "2⁴, one run missing": _cube(4)[1:],
        "2³ and 4 centre points": np.vstack([_cube(3), np.zeros((4, 3))]),
        "2³, twice": np.vstack([_cube(3), _cube(3)]),
        "Box–Behnken, 3 factors": np.vstack([edges, np.zeros((3, 3))]),
        "central composite, 3 factors": np.vstack(
            [_cube(3), 1.68 * np.eye(3), -1.68 * np.eye(3), np.zeros((6, 3))]
        ),
        "mixture of 3, 14 runs": np.array([*lattice, *3 * np.eye(3), [1, 1, 1]]) / 3,
    }


def _truth(X: Floats) -> Floats:
    """Return a response with two clear effects, where the noise has a standard deviation of 1."""
    coded = 2 * (X - X.mean(axis=0)) / np.ptp(X, axis=0)
    return 20 + 4 * coded[:, 0] - 3 * coded[:, 1]


def _analyser(X: Floats) -> Callable[[Floats], Fit]:
    """Return a function that fits a response as the proposed study does, without its slow result tables."""
    n = len(X)
    y = _truth(X) + np.random.default_rng(0).normal(size=n)
    results = calfold.calibrate(pd.DataFrame(X).add_prefix("x"), y, checks={"permutations": 0}).results
    study = results.study
    samples = tuple(map(str, range(n)))

    def analyse(y: Floats) -> Fit:
        runs = Block(X, results.predictors, np.arange(n), samples, np.arange(n), {"y": y}, {})
        candidates = []
        for method in study.models.values():
            model = bind_model(runs, "y", method, study.folds, study.seed)
            chosen = choose(model, [cross_validate(model, study.selection.rule)], study.selection)
            candidates.append((model, chosen.choice))
        model, choice = min(candidates, key=lambda candidate: candidate[1].rmsecv)
        return fit_surface(model, choice, None)

    return analyse


def _analysis(fit: Fit) -> SurfaceAnalysis:
    assert isinstance(fit.analysis, SurfaceAnalysis)
    return fit.analysis


def _outcomes(
    X: Floats, analyse: Callable[[Floats], Fit], rng: np.random.Generator
) -> Iterator[tuple[str, float]]:
    """Yield what one trial concludes, under its column's heading."""
    noise = analyse(20 + rng.normal(size=len(X)))
    yield "noise: an effect", shows_effect(noise)
    yield "noise: usable", not design_concerns(noise)

    y = _truth(X) + rng.normal(size=len(X))
    sound = analyse(y)
    powers = [point.power for point in _analysis(sound).boxcox if point.plausible]
    yield "sound: usable", not design_concerns(sound)
    yield "sound: a run named", bool(_analysis(sound).outlying)
    yield "sound: a transform", better_transform(powers, "none", y) is not None
    if not design_concerns(sound):
        at_runs = sound.calibration.assess(X)
        errors = _truth(X) + rng.normal(size=len(X)) - at_runs.prediction
        yield (
            "new runs within the bound",
            float(np.mean(np.abs(errors) <= np.max(at_runs.upper - at_runs.prediction))),
        )

    slip = rng.integers(len(X))
    y[slip] += rng.choice([-_SLIP, _SLIP])
    yield "slip: named", any(suspect.row == slip for suspect in _analysis(analyse(y)).outlying)


def _print_shares(name: str, outcomes: list[tuple[str, float]]) -> None:
    shares = [np.mean([value for each, value in outcomes if each == heading]) for heading in _HEADINGS]
    print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)


def main(trials: int = _TRIALS) -> None:
    """Print the table of docs/designs.md."""
    print(f"| design | {' | '.join(_HEADINGS)} |\n|---|{'---:|' * len(_HEADINGS)}")
    pooled = []
    for seed, (name, X) in enumerate(_designs().items()):
        analyse = _analyser(X)
        rng = np.random.default_rng(seed)
        outcomes = [outcome for _ in range(trials) for outcome in _outcomes(X, analyse, rng)]
        _print_shares(name, outcomes)
        pooled += outcomes
    _print_shares("all", pooled)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
