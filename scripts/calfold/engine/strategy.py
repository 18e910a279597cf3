"""Chooses how to cross-validate PLS, from the shapes alone.

Costs are rough nanoseconds on one core. Only their ratios matter, and a wrong choice costs time, never
accuracy.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

Kind = Literal["rows", "gram", "diagonal", "nodes", "blocks", "tridiagonal", "refit"]

FLOP = 0.021  # within a matrix product
COPY = 2.0  # an element that is gathered, centred and summed
EIGH = 0.11  # times the cube of a square matrix's order
CALLS = 25e3  # the Python overhead of one component of one batch


@dataclass(frozen=True)
class Strategy:
    kind: Kind
    dual: bool  # whether the product is with ZZᵀ instead of ZᵀZ
    cost: float


def batch_width(p: int, count: int) -> int:
    """Problems to advance together: enough for efficient products, few enough to stay in cache."""
    size = max(p * (count + 10), 1)  # of one problem's gradients and working vectors
    return max(min(max(3 * 2**19 // size, 96), 2**24 // size), 1)


def triangles_in_cache(p: int) -> int:
    """How many folds' Gram matrices fit in 10 MB."""
    return max(2_500_000 // p**2, 1)


@lru_cache
def for_one_fold(n: int, p: int, m: int, count: int) -> Strategy:
    """For n standardised training rows."""
    return _cheapest(_options(n, p, m, count, folds=1, held=0, scale=False))


@lru_cache
def for_all_folds(n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool) -> Strategy:
    """For `folds` folds that hold out `held` rows between them."""
    refit = folds * (COPY * n * p + for_one_fold(n - held // folds, p, m, count).cost)
    refit += 2 * FLOP * held * p * m * count
    return _cheapest([Strategy("refit", False, refit), *_options(n, p, m, count, folds, held, scale)])


def _cheapest(options: list[Strategy]) -> Strategy:
    return min(options, key=lambda option: option.cost)


def _options(n: int, p: int, m: int, count: int, folds: int, held: int, scale: bool) -> list[Strategy]:
    def passes(elements: float, vectors: int) -> float:
        reading = 2 if elements < 4e6 else 6  # in vectors' worth: from the cache, or not
        return count * elements * 2 * FLOP * (vectors + reading)

    def gram(rows: int, order: int) -> float:
        return 1.5e5 + rows * order * 1.05 * FLOP * order + COPY * order**2

    def tridiagonal(order: int, vectors: float) -> float:
        return 5e5 + order**2 * (0.045 * order + 3 * FLOP * vectors)

    def recurrence(d: float, calls: int = 1) -> float:
        return count * (calls * CALLS + folds * m * (d + 80) * (2.5 + 0.12 * count))

    problems, rank = folds * m, min(n, p)
    scores, downdate = passes(held * p, m), passes(2 * held * p, m + 2)
    costs: dict[tuple[Kind, bool], float] = {
        ("rows", False): passes(2 * n * p, problems + 1) + recurrence(p),
        ("gram", False): gram(n, p) + passes(p**2, problems) + downdate + recurrence(p),
    }
    if held and not scale:
        rotation = 2 * FLOP * n * p**2 if n >= p else 0
        axes = gram(max(n, p), rank) + EIGH * rank**3 + 70 * rank**2 + rotation
        costs["diagonal", False] = axes + downdate * rank / p * (held > folds) + recurrence(rank)
        if 1 < folds == held:
            to_nodes = m * (2e5 + n * rank * (4 * count * FLOP + COPY))
            costs["nodes", False] = axes + to_nodes + recurrence(3 * count, m)
    if held and folds * p**2 <= max(4 * n * p, 2e7):  # or the blocks would outgrow the data
        blocks = 5e5 + gram(n, p) + folds * (1e5 + 0.5 * p**2) + scores / (1 if m > 1 else 3)
        triangle = 2000 + p**2 * (0.11 if p < 2000 else 0.24)  # in cache, or not
        batches = -(-folds // triangles_in_cache(p))
        costs["blocks", False] = blocks + count * problems * triangle + recurrence(p, batches)
        costs["tridiagonal", False] = (
            blocks + folds * tridiagonal(p, m + held / folds) + recurrence(1.4 * p, folds)
        )
    if p >= n:
        if held:
            costs["rows", True] = COPY * n * p + passes(2 * n * p, problems + 1) + recurrence(n)
        else:
            costs["tridiagonal", True] = gram(p, n) + tridiagonal(n, m) + recurrence(1.3 * n)
        if not scale:
            costs["gram", True] = gram(p, n) + passes(n**2, problems) + recurrence(n)
    return [Strategy(kind, dual, cost) for (kind, dual), cost in costs.items()]
