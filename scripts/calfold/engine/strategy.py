"""Chooses how to cross-validate PLS, from the shapes alone.

Costs are rough nanoseconds on one core. Only their ratios matter, and a wrong choice costs time, never
accuracy.
"""

from functools import lru_cache
from math import ceil
from typing import Literal

Kind = Literal["rows", "gram", "diagonal", "nodes", "fold grams", "columns", "kernel", "fold axes", "svd"]

FLOP = 0.021  # within a matrix product
COPY = 2.0  # an element that is gathered, centred and summed
EIGH = 0.11  # times the cube of a square matrix's order
CALLS = 25e3  # the Python overhead of one component of one batch


def batch_width(p: int, count: int) -> int:
    """Return how many problems, each one response in one fold, to advance together.

    That is enough for efficient products, and few enough to stay in cache.
    """
    size = max(p * (count + 10), 1)  # of one problem's gradients and working vectors
    fit_in_cache = 3 * 2**19 // size
    fit_in_memory = 2**24 // size
    wanted = max(fit_in_cache, 96)
    return max(min(wanted, fit_in_memory), 1)


def grams_in_cache(p: int) -> int:
    """Return how many folds' Gram matrices fit in 10 MB."""
    return max(1_250_000 // p**2, 1)


@lru_cache
def operators_to_try(
    n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool
) -> tuple[Kind, ...]:
    """Return the operators to use in turn, for `folds` folds that hold out `held` rows between them.

    Each gets the folds that the one before it failed.
    """
    costs = _costs(n, p, m, count, folds, held, scale)
    cheapest, second, *_ = sorted(costs, key=costs.__getitem__)
    if cheapest == "fold axes":  # it resolves the least
        return cheapest, second, "svd"
    return cheapest, "svd"


def _costs(n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool) -> dict[Kind, float]:
    """Estimate the cost of each operator that these shapes allow."""

    def passes(elements: float, vectors: int) -> float:
        """Cost the products of a matrix with so many vectors, once for each component."""
        reading = 2 if elements < 4e6 else 6  # in vectors' worth: from the cache, or not
        return count * elements * 2 * FLOP * (vectors + reading)

    def recurrence(dimensions: float, batches: int = 1) -> float:
        """Cost conjugate gradients, apart from their products."""
        return count * (batches * CALLS + folds * m * (dimensions + 80) * (2.5 + 0.12 * count))

    problems = folds * m
    rank = min(n, p)
    scores = passes(held * p, m)
    downdate = passes(2 * held * p, m + 2)
    costs: dict[Kind, float] = {
        "rows": passes(2 * n * p, problems + 1) + recurrence(p),
        "gram": _gram_cost(n, p) + passes(p**2, problems) + downdate + recurrence(p),
    }
    if not scale:
        rotation = 2 * FLOP * n * p**2 if n >= p else 0
        axes = _gram_cost(max(n, p), rank) + _eigh_cost(rank) + rotation
        leave_one_out = folds == held
        downdate_on_axes = 0 if leave_one_out else downdate * rank / p
        costs["diagonal"] = axes + downdate_on_axes + recurrence(rank)
        if leave_one_out and folds > 1:
            to_nodes = m * (2e5 + n * rank * (4 * count * FLOP + COPY))
            costs["nodes"] = axes + to_nodes + recurrence(3 * count, batches=m)
    if folds * p**2 <= max(4 * n * p, 2e7):  # or they would outgrow the data
        held_scores = scores if m > 1 else scores / 3
        grams = 5e5 + _gram_cost(n, p) + folds * (1e5 + 1.5 * p**2) + held_scores
        batches = ceil(folds / grams_in_cache(p))
        costs["fold grams"] = grams + passes(folds * p**2, m + 1) + recurrence(p, batches)
    if p >= n:
        costs["columns"] = COPY * n * p + passes(2 * n * p, problems + 1) + recurrence(n)
        if not scale:
            costs["kernel"] = _gram_cost(p, n) + passes(n**2, problems) + recurrence(n)
        n_train = n - held // folds
        each_fold = COPY * n * p + _gram_cost(p, n_train) + _eigh_cost(n_train)
        costs["fold axes"] = folds * each_fold + scores * n / p + recurrence(n_train, batches=folds)
    return costs


def _gram_cost(rows: int, columns: int) -> float:
    return 1.5e5 + rows * columns * 1.05 * FLOP * columns + COPY * columns**2


def _eigh_cost(order: int) -> float:
    return EIGH * order**3 + 70 * order**2
