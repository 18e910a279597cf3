"""How often a design's first screen is wrong: on noise, on sound runs, and with one faulty run.

Each study has the model that `init` proposes. `python -m benchmarks.conclusions 10` makes 10 trials.
"""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.linalg import hadamard

import calfold
from calfold.base.arrays import Floats
from calfold.report.answer import stated_margin
from calfold.report.designs.fit import describe_scale
from calfold.results.verdict.findings import Findings, all_findings
from calfold.results.verdict.status import Status
from calfold.results.verdict.verdict import reach_verdict

_TRIALS = 40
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


def _study(X: Floats, Y: Floats) -> list[Findings]:
    """Analyse each row of Y (trials, runs) as a response of one study."""
    runs = pd.DataFrame(X, columns=list("ABCDEFG"[: X.shape[1]]))
    responses = pd.DataFrame(Y.T).add_prefix("y")
    result = calfold.calibrate(runs, responses, checks={"double_cv": False, "permutations": 0})
    return all_findings(result.results)


def _named(findings: Findings) -> set[int]:
    return set(findings.rows("suspects")["row"])


def _outcomes(X: Floats, trials: int, rng: np.random.Generator) -> Iterator[tuple[str, float]]:
    """Yield what each trial concludes, under its column's heading."""
    for noise in _study(X, 20 + rng.normal(size=(trials, len(X)))):
        status = reach_verdict(noise).status
        yield "noise: an effect", status != Status.NOT_USABLE
        yield "noise: usable", status.predicts

    Y = _truth(X) + rng.normal(size=(trials, len(X)))
    for sound in _study(X, Y):
        margin = stated_margin(sound)
        yield "sound: usable", reach_verdict(sound).status.predicts
        yield "sound: a run named", bool(_named(sound))
        yield "sound: a transform", any(describe_scale(sound))
        if margin:
            errors = _truth(X) + rng.normal(size=len(X)) - sound.calibration.assess(X).prediction
            yield "new runs within the bound", np.mean(np.abs(errors) <= margin.value)

    slips = rng.integers(len(X), size=trials)
    Y[np.arange(trials), slips] += rng.choice([-_SLIP, _SLIP], size=trials)
    for slip, faulty in zip(slips, _study(X, Y), strict=True):
        yield "slip: named", slip + 1 in _named(faulty)


def _print_shares(name: str, outcomes: list[tuple[str, float]]) -> None:
    shares = [np.mean([value for each, value in outcomes if each == heading]) for heading in _HEADINGS]
    print(f"| {name} | {' | '.join(f'{share:.0%}' for share in shares)} |", flush=True)


def main(trials: int = _TRIALS) -> None:
    """Print the table of docs/designs.md."""
    print(f"| design | {' | '.join(_HEADINGS)} |\n|---|{'---:|' * len(_HEADINGS)}")
    pooled = []
    for seed, (name, X) in enumerate(_designs().items()):
        outcomes = list(_outcomes(X, trials, np.random.default_rng(seed)))
        _print_shares(name, outcomes)
        pooled += outcomes
    _print_shares("all", pooled)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
