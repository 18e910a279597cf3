"""Optimal designs: the runs that predict best over a space (I), or that estimate the terms best (D)."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.randomness import generator
from calfold.base.wording import count
from calfold.designs.plan.exchange import Objective, exchange_runs
from calfold.designs.plan.space import Space
from calfold.methods.design import Design, Factor, Term

MAX_COLUMNS = 300
_WORK = 6e9  # multiplications, roughly: it sets how many designs are searched side by side
_MOST_DESIGNS = 40
_EXCHANGES = 3_000  # in each design while it cools
_MOST_PASSES = 80
_POLISHED = 6  # of the best designs
_TIED_CANDIDATES = 10  # of each kind
_HOT = 0.2
_COLD = 0.015


def optimal_runs(
    space: Space,
    terms: Sequence[Term],
    block_sizes: Sequence[int],
    criterion: str = "I",
    seed: int = 0,
    made: Floats | None = None,
    made_blocks: Ints | None = None,
) -> Floats:
    """Find the best runs for new blocks of these sizes, beside any runs that were `made` in other blocks.

    They come block after block, in natural units, and rounded.
    """
    objective = _objective(space, terms, block_sizes, criterion, made, made_blocks)
    runs = sum(block_sizes)
    p = len(objective.made)
    fewest = _lacking_rank(objective.made)
    if runs < fewest:
        raise InputError(f"The model needs at least {count(fewest, 'run')}, not {runs}. Ask for more.")

    rng = generator(seed, "optimal design")
    inner = space.round_within(space.sample)
    if not len(inner):
        raise InputError("None of the factors' values meet the constraints. Loosen one, or give ranges.")
    coarse = partial(_candidates, space, _main_values(space, terms), rng)
    fine = partial(_candidates, space, [space.settable[index] for index in space.free], rng)
    passes = int(np.clip(_EXCHANGES // runs, 3, _MOST_PASSES))
    work = passes * runs * coarse(inner[:1]).shape[1] * p**2
    designs = rng.choice(inner, (int(np.clip(_WORK // work, 1, _MOST_DESIGNS)), runs))

    for temperature in [*np.geomspace(_HOT, _COLD, passes) * p / runs, 0]:
        exchange_runs(designs, objective, coarse, temperature, rng)
    _, distinct = np.unique(objective.losses(designs).round(8), return_index=True)
    designs = designs[distinct[:_POLISHED]]
    for _ in range(passes // 3):
        exchange_runs(designs, objective, fine, 0, rng)
    best = designs[[objective.losses(designs).argmin()]]

    rows = objective.rows(best, objective.blocks)[0]
    if _lacking_rank(rows.T @ rows + objective.made):
        raise InputError(
            "No runs were found that tell all the terms apart. Ask for more, or for fewer terms."
        )
    return np.asarray(best[0])


def fewest_runs(
    space: Space, terms: Sequence[Term], made: Floats | None = None, made_blocks: Ints | None = None
) -> int:
    """Count the runs that one new block needs, so that every term can be estimated."""
    return _lacking_rank(_objective(space, terms, [1], "D", made, made_blocks).made)


def _lacking_rank(information: Floats) -> int:
    return int(len(information) - np.linalg.matrix_rank(information, hermitian=True, tol=1e-8))


def _objective(
    space: Space,
    terms: Sequence[Term],
    block_sizes: Sequence[int],
    criterion: str,
    made: Floats | None,
    made_blocks: Ints | None,
) -> Objective:
    """Set up the criterion. Blocks are coded to sum to zero, so predictions are for their average."""
    expand = _orthonormal_columns(space, terms)
    if made is None:
        made = np.zeros((0, len(space.factors)))
    labels, earlier = np.unique(
        np.zeros(len(made)) if made_blocks is None else made_blocks, return_inverse=True
    )
    blocks = len(labels) + len(block_sizes)
    contrasts = (np.eye(blocks) - 1 / blocks)[:, 1:]
    rows = np.hstack([expand(made), contrasts[earlier]])
    return Objective(expand, contrasts[len(labels) :].repeat(block_sizes, axis=0), rows.T @ rows, criterion)


def _orthonormal_columns(space: Space, terms: Sequence[Term]) -> Callable[[Floats], Floats]:
    """Return the function from settings to the model's columns, made orthonormal over the space.

    A prediction's mean variance is then the trace of (XᵀX)⁻¹, and a narrow region loses no precision.
    """
    factors = []
    for index, (planned, low, high) in enumerate(zip(space.factors, space.low, space.high, strict=True)):
        centre = low if index in space.parts else (low + high) / 2
        factors.append(Factor(planned.name, centre, (high - low) / 2, low, high, planned.levels))
    design = Design(tuple(factors), tuple(terms))
    columns = 1 + len(design.columns())
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The model has {columns:,} terms, and the limit is {MAX_COLUMNS}. Screen the factors first."
        )
    sample = np.column_stack([np.ones(len(space.sample)), design.expand(space.sample)])
    R = np.linalg.qr(sample / np.sqrt(len(sample)), mode="r")
    if (np.abs(np.diag(R)) < 1e-10 * np.linalg.norm(R, axis=0)).any():
        raise InputError("Some of the model's terms are the same throughout the region. Ask for fewer terms.")
    whitening = np.linalg.inv(R)
    return lambda settings: whitening[0] + design.expand(settings) @ whitening[1:]


def _main_values(space: Space, terms: Sequence[Term]) -> list[Floats]:
    """List for each free factor its levels, or one more evenly spread value than its highest power."""
    values = []
    for index in space.free:
        factor = space.factors[index]
        if factor.levels or factor.values:
            values.append(space.settable[index])
        else:
            power = max(1, *(term.count(index) for term in terms))
            values.append(space.round(np.linspace(space.low, space.high, power + 1))[:, index])
    return values


def _candidates(space: Space, values: Sequence[Floats], rng: np.random.Generator, runs: Floats) -> Floats:
    """Propose (s, c, k) for runs (s, k): the run itself, then with a free factor or the tied ones moved."""
    s, k = runs.shape
    groups = [runs[:, None]]
    for index, choices in zip(space.free, values, strict=True):
        changed = runs[:, None].repeat(len(choices), axis=1)
        changed[:, :, index] = choices
        groups.append(changed)
    if space.tied:
        copies = runs.repeat(_TIED_CANDIDATES, axis=0)
        slid = space.slide(copies, rng)
        groups.append(np.where(space.holds(slid)[:, None], slid, copies).reshape(s, -1, k))
        if len(space.landmarks):
            copies[:, space.tied] = rng.choice(space.landmarks, len(copies))
            groups.append(copies.reshape(s, -1, k))
    return np.concatenate(groups, axis=1)
