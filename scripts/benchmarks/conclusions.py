"""How often a design's first screen is wrong: on noise, on sound runs, and with one faulty run.

Each study has the model that `init` proposes. `python -m benchmarks.conclusions 50` takes 50 seeds.
"""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.linalg import hadamard

import calfold
from calfold.base.arrays import Floats
from calfold.report.designs.fit import describe_scale
from calfold.results.verdict.findings import Findings, all_findings
from calfold.results.verdict.margin import error_margin
from calfold.results.verdict.status import Status
from calfold.results.verdict.verdict import reach_verdict

_SEEDS = 100
_SLIP = 8  # standard deviations, in one run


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


def _study(X: Floats, y: Floats) -> Findings:
    table = pd.DataFrame(X, columns=list("ABCDEFG"[: X.shape[1]]))
    result = calfold.calibrate(table, y, checks={"double_cv": False, "permutations": 0})
    return all_findings(result.results)[0]


def _named(findings: Findings) -> set[int]:
    return set(findings.rows("suspects")["row"])


def _trial(X: Floats, seed: int) -> Iterator[tuple[str, float]]:
    """Yield what one seed's studies conclude, each under its column's heading."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=len(X))
    status = reach_verdict(_study(X, 20 + noise)).status
    yield "noise: an effect", status != Status.NOT_USABLE
    yield "noise: predicts", status.predicts

    y = _truth(X) + noise
    sound = _study(X, y)
    predicts = reach_verdict(sound).status.predicts
    yield "sound: predicts", predicts
    margin = error_margin(sound)
    if predicts and margin:
        errors = _truth(X) + rng.normal(size=len(X)) - sound.calibration.assess(X).prediction
        yield "new runs within the bound", np.mean(np.abs(errors) <= margin.value)
    yield "sound: a run named", bool(_named(sound))
    yield "sound: a transform", any(describe_scale(sound))

    run = int(rng.integers(len(X)))
    y[run] += rng.choice([-_SLIP, _SLIP])
    yield f"a slip of {_SLIP} sd: named", run + 1 in _named(_study(X, y))


def main(seeds: int = _SEEDS) -> None:
    """Print the table of docs/designs.md."""
    for place, (name, X) in enumerate(_designs().items()):
        shares = pd.DataFrame([dict(_trial(X, seed)) for seed in range(seeds)]).astype(float).mean()
        if place == 0:
            headings = list(shares.index)
            print(f"| design | {' | '.join(headings)} |\n|---|{'---:|' * len(headings)}")
        print(f"| {name} | {' | '.join(f'{shares[each]:.0%}' for each in headings)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
