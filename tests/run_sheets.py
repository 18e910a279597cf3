"""Simulated run sheets and ordinary tables, for the rules that tell factors from results."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pydoe
from scipy.stats import qmc


def factorial(k, levels=(-1, 1)):
    return np.array(list(product(levels, repeat=k)), dtype=float)


def with_centre(runs, n):
    return np.vstack([runs, np.zeros((n, runs.shape[1]))])


def composite(rng):
    k = rng.integers(2, 5)
    axial = rng.choice([1, 2 ** (k / 4)]) * np.eye(k)
    return with_centre(np.vstack([factorial(k), axial, -axial]), rng.integers(1, 7))


def optimal(rng):
    """Exchange runs for a quadratic model, then add three to test its fit and three replicates."""
    k = rng.integers(2, 5)

    def information(runs):
        products = [runs[:, i] * runs[:, j] for i, j in combinations(range(k), 2)]
        terms = np.column_stack([np.ones(len(runs)), runs, runs**2, *products])
        return np.linalg.slogdet(terms.T @ terms)[1]

    runs = rng.uniform(-1, 1, ((k + 1) * (k + 2) // 2 + 1, k))
    for _, row, column in product(range(2), range(len(runs)), range(k)):
        trials = [runs.copy() for _ in range(4)]
        for trial, value in zip(trials, (-1, 1, rng.uniform(-0.2, 0.2), runs[row, column]), strict=True):
            trial[row, column] = value
        runs = max(trials, key=information)
    return np.vstack([runs, rng.uniform(-1, 1, (3, k)), runs[:3]])


def one_at_a_time(rng):
    k = rng.integers(2, 5)
    steps = [step * np.eye(k)[i] for i in range(k) for step in rng.choice([-1, -0.5, 0.5, 1, 2], 4, False)]
    return with_centre(np.array(steps), 2)


def mixture(rng):
    k = rng.integers(3, 5)
    lattice = factorial(k, (0, 0.5, 1))
    interior = 0.5 / k + 0.5 * np.eye(k)
    return np.vstack([lattice[lattice.sum(axis=1) == 1], interior, np.full((rng.integers(1, 4), k), 1 / k)])


def doehlert(rng):
    angles = np.arange(6) * np.pi / 3
    return with_centre(np.column_stack([np.cos(angles), np.sin(angles)]).round(3), rng.integers(1, 4))


DESIGNS = {
    "factorial": lambda rng: with_centre(factorial(rng.integers(3, 6)), rng.choice([0, 3])),
    "replicated": lambda rng: np.tile(
        factorial(2, rng.permutation([-1, 1, 0, 2])[: rng.integers(2, 5)]), (3, 1)
    ),
    "screening": lambda rng: pydoe.pbdesign(int(rng.integers(5, 12))),
    "composite": composite,
    "box-behnken": lambda rng: pydoe.bbdesign(int(rng.integers(3, 5)), center=int(rng.integers(1, 6))),
    "doehlert": doehlert,
    "optimal": optimal,
    "one at a time": one_at_a_time,
    "mixture": mixture,
    "latin": lambda rng: (
        2 * qmc.LatinHypercube(int(rng.integers(2, 7)), seed=rng).random(rng.integers(15, 61)) - 1
    ),
    "sobol": lambda rng: (
        2 * qmc.Sobol(int(rng.integers(2, 7)), seed=rng).random(64)[: rng.integers(20, 65)] - 1
    ),
    "random": lambda rng: rng.uniform(-1, 1, (rng.integers(15, 61), rng.integers(2, 7))),
}


def run_sheet(kind, rng, fault=None, steps=(20, 300)):
    """Return a sheet with its columns and rows shuffled. Factors are named F…, and other results R….

    The `fault` is a "lost" or a "botched" run. Each result's range holds about so many rounding `steps`.
    """
    runs = DESIGNS[kind](rng)
    runs = runs[rng.permutation(len(runs))].astype(float)
    if fault == "lost":
        runs = runs[1:]
    elif fault == "botched":
        runs[0, np.abs(runs[0]).argmax()] *= 0.7
    sheet = {}
    for letter, coded in zip("abcdefghijk", runs.T, strict=False):
        natural = (
            100 * coded if kind == "mixture" else rng.choice([0.5, 2, 10]) * (coded + rng.integers(5, 12))
        )
        sheet[f"F{letter}"] = natural.round(2)
    for name in ["y", "Ra", "Rb", "Rc"][: rng.integers(2, 5)]:
        values = runs @ rng.normal(size=runs.shape[1]) + runs**2 @ rng.normal(size=runs.shape[1]) / 2
        values += rng.normal(size=len(runs)) * values.std() * rng.choice([0.1, 0.3, 2])
        n_steps = np.exp(rng.uniform(*np.log(steps)))
        sheet[name] = (np.round(values / np.ptp(values) * n_steps) + 500) / 10
    return pd.DataFrame(sheet)[rng.permutation(list(sheet))]


def ordinary_table(rng):
    """Return measured predictors beside a few flags and counts, none of them set by design."""
    n = rng.choice([15, 25, 50, 150])
    hidden = rng.normal(size=n)
    table = {"y": (hidden + rng.normal(size=n) / 3).round(2)}
    for letter in "abcd"[: rng.integers(2, 5)]:
        table[f"F{letter}"] = (20 + rng.normal() * hidden + rng.normal(size=n)).round(rng.integers(1, 3))
    for letter in "uvw"[: rng.integers(0, 4)]:
        table[f"F{letter}"] = rng.binomial(rng.choice([1, 1, 4]), rng.uniform(0.2, 0.8), n)
    return pd.DataFrame(table)
