"""Chooses how to cross-validate PLS, from the shapes alone.

Costs are rough nanoseconds on one core. Only their ratios matter, and a wrong choice costs time, never
accuracy.
"""

from functools import lru_cache
from typing import Literal

Kind = Literal["rows", "gram", "diagonal", "nodes", "fold grams", "columns", "kernel", "fold axes", "svd"]

FLOP = 0.021  # within a matrix product
COPY = 2.0  # an element that is gathered, centred and summed
EIGH = 0.11  # times the cube of a square matrix's order
CALLS = 25e3  # the Python overhead of one component of one batch


def batch_width(p: int, count: int) -> int:
    """Problems to advance together: enough for efficient products, few enough to stay in cache."""
    size = max(p * (count + 10), 1)  # of one problem's gradients and working vectors
    return max(min(max(3 * 2**19 // size, 96), 2**24 // size), 1)


def grams_in_cache(p: int) -> int:
    """How many folds' Gram matrices fit in 10 MB."""
    return max(1_250_000 // p**2, 1)


@lru_cache
def operators_to_try(
    n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool
) -> tuple[Kind, ...]:
    """For `folds` folds that hold out `held` rows between them. Each gets those that the last failed."""

    def passes(elements: float, vectors: int) -> float:
        reading = 2 if elements < 4e6 else 6  # in vectors' worth: from the cache, or not
        return count * elements * 2 * FLOP * (vectors + reading)

    def gram(rows: int, order: int) -> float:
        return 1.5e5 + rows * order * 1.05 * FLOP * order + COPY * order**2

    def recurrence(d: float, calls: int = 1) -> float:
        return count * (calls * CALLS + folds * m * (d + 80) * (2.5 + 0.12 * count))

    problems, rank = folds * m, min(n, p)
    scores, downdate = passes(held * p, m), passes(2 * held * p, m + 2)
    costs: dict[Kind, float] = {
        "rows": passes(2 * n * p, problems + 1) + recurrence(p),
        "gram": gram(n, p) + passes(p**2, problems) + downdate + recurrence(p),
    }
    if not scale:
        rotation = 2 * FLOP * n * p**2 if n >= p else 0
        axes = gram(max(n, p), rank) + EIGH * rank**3 + 70 * rank**2 + rotation
        costs["diagonal"] = axes + downdate * rank / p * (held > folds) + recurrence(rank)
        if 1 < folds == held:
            to_nodes = m * (2e5 + n * rank * (4 * count * FLOP + COPY))
            costs["nodes"] = axes + to_nodes + recurrence(3 * count, m)
    if folds * p**2 <= max(4 * n * p, 2e7):  # or they would outgrow the data
        grams = 5e5 + gram(n, p) + folds * (1e5 + 1.5 * p**2) + scores / (1 if m > 1 else 3)
        batches = -(-folds // grams_in_cache(p))
        costs["fold grams"] = grams + passes(folds * p**2, m + 1) + recurrence(p, batches)
    if p >= n:
        costs["columns"] = COPY * n * p + passes(2 * n * p, problems + 1) + recurrence(n)
        if not scale:
            costs["kernel"] = gram(p, n) + passes(n**2, problems) + recurrence(n)
        kept = n - held // folds
        each = COPY * n * p + gram(p, kept) + EIGH * kept**3 + 70 * kept**2
        costs["fold axes"] = folds * each + scores * n / p + recurrence(kept, folds)
    ranked = sorted(costs, key=costs.__getitem__)
    return *ranked[: 2 if ranked[0] == "fold axes" else 1], "svd"  # that one resolves the least
