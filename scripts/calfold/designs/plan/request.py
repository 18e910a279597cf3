"""What an experimenter asks of a design."""

from collections.abc import Sequence
from dataclasses import dataclass

from calfold.base.errors import InputError
from calfold.base.wording import series
from calfold.read.dataset import Predictors

MAX_RUNS = 4096
MAX_FACTORS = 47


@dataclass(frozen=True)
class PlannedFactor:
    """A factor to vary: over a range, or among levels."""

    name: str
    unit: str = ""
    low: float = 0
    high: float = 1
    levels: tuple[str, ...] = ()  # of a categorical factor
    values: tuple[float, ...] = ()  # in order, where it can be set to only some numbers of its range


def planned_predictors(factors: Sequence[PlannedFactor]) -> Predictors:
    """Describe the factors as a study's predictors."""
    levels = {factor.name: factor.levels for factor in factors if factor.levels}
    return Predictors(tuple(factor.name for factor in factors), "named", levels=levels)


@dataclass(frozen=True)
class Request:
    """The factors, and the options of `calfold design`."""

    factors: tuple[PlannedFactor, ...]
    runs: int | None = None  # without centre points and replicates
    levels: int | None = None
    alpha: str | None = None
    total: float | None = None
    blocks: int = 1
    seed: int = 0
    constraints: tuple[str, ...] = ()
    model: str | None = None
    criterion: str | None = None


def check_size(runs: int) -> None:
    """Refuse a design with too many runs."""
    if runs > MAX_RUNS:
        raise InputError(f"That makes {runs:,} runs, and the limit is {MAX_RUNS:,}. Ask for fewer.")


def check_possible(asked: int, possible: list[int], what: str, option: str) -> None:
    """Refuse an option's value that a design cannot have, and name the nearest that it can."""
    if asked in possible:
        return
    nearest = min(possible, key=lambda value: (abs(value - asked), -value))
    words = list(map(str, possible))
    options = series(words, "or") if len(words) < 9 else f"{words[0]}, {words[1]} … {words[-1]}"
    raise InputError(
        f"{what} cannot have {asked} {option}, only {options}. The nearest is --{option} {nearest}."
    )
