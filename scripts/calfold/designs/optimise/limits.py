"""Cut the factors' ranges and levels to `optimise.limits`."""

from collections.abc import Mapping, Sequence

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.base.names import find_name, label_key
from calfold.read.dataset import Predictors

Levels = dict[int, list[int]]  # the codes that are allowed, by categorical factor


def apply_limits(
    factors: Predictors,
    limits: Mapping[str, Sequence[float | str]],
    low: Floats,
    high: Floats,
    levels: Levels,
) -> tuple[Floats, Floats, Levels]:
    """Return what the limits leave of each factor's range or levels."""
    low = low.copy()
    high = high.copy()
    levels = levels.copy()
    for given_name, limit in limits.items():
        name = find_name(given_name, factors.names, "optimise.limits")
        index = factors.names.index(name)
        if index in levels:
            known = {label_key(factors.levels[name][code]): code for code in levels[index]}
            levels[index] = _limit_levels(name, known, limit)
        else:
            low[index], high[index] = _limit_range(name, low[index], high[index], limit)
    return low, high, levels


def _limit_levels(name: str, known: Mapping[str, int], limit: Sequence[float | str]) -> list[int]:
    """Return the codes of the levels that a limit allows."""
    labels = [level if isinstance(level, str) else f"{level:.15g}" for level in limit]
    return [known[find_name(label_key(label), known, f"optimise.limits.{name}")] for label in labels]


def _limit_range(name: str, low: float, high: float, limit: Sequence[float | str]) -> tuple[float, float]:
    """Cut a factor's range to a limit, which is one value or [low, high]."""
    ends = [end for end in limit if not isinstance(end, str)]
    if len(ends) < len(limit) or len(ends) > 2 or ends != sorted(ends):
        raise InputError(f"optimise.limits.{name}: give one number, or [low, high].")
    if ends[0] > high or ends[-1] < low:
        raise InputError(
            f"optimise.limits.{name}: the runs go from {low:g} to {high:g}, "
            "and these limits leave none of that. Widen them, or add runs."
        )
    return max(low, ends[0]), min(high, ends[-1])
