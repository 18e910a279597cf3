"""What every preprocessing step declares, and a step with one value for each parameter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from calfold.base.arrays import Bools, Floats
from calfold.base.papers import Paper
from calfold.config.section import Section
from calfold.engine.rescaled import Factors

State = dict[str, Any]  # arrays or numbers, by name. `columns` narrows the spectrum to those of its columns


class NoParameters(Section):
    """A step without parameters."""


@dataclass(frozen=True)
class StepRecord:
    """All that calfold knows of one kind of step. Each function also takes the step's parameters, by name."""

    name: str
    summary: str  # for the config reference
    words: str | Callable[..., str]  # for the methods text; given `unit` and the parameters
    apply: Callable[..., Floats] | None = None  # (X, axis, **state): each row from that row alone
    parameters: Any = NoParameters  # its section of the config
    state: Callable[..., State] | None = None  # (axis): what depends on the wavelengths alone
    learn: Callable[..., State] | None = None  # (X), from each fold's training rows
    uses_references: bool = False  # then `learn` takes (X, y)
    select: Callable[..., Bools] | None = None  # (X, Y, specimens, scale): each response's columns to keep
    # It sees all the blocks of predictors, and `learn` takes (X, y, axis). Others see each spectrum alone.
    across_blocks: bool = False
    linear: bool = False  # in each row
    # (X, axis): rows and their factors, if what a fold learns only rescales each row and shifts all alike
    rescale: Callable[..., tuple[Floats, Factors]] | None = None
    needs_wavelengths: bool = True
    cost: float = 1  # of cross-validating after it, against after a step that learns nothing
    paper: Paper | None = None


@dataclass(frozen=True)
class Step:
    """A step's name, with one value for each of its parameters."""

    name: str
    parameters: tuple[tuple[str, Any], ...] = ()

    def __str__(self) -> str:
        parameters = dict(self.parameters)
        if "ranges" in parameters:
            shown = [f"{low:g}–{high:g}" for low, high in parameters["ranges"]]
        else:
            shown = [describe_parameter(name, value) for name, value in self.parameters]
        return f"{self.name}({', '.join(shown)})" if shown else self.name


Chain = tuple[Step, ...]


def describe_parameter(name: str, value: Any) -> str:
    """Write a parameter as name=value."""
    return f"{name}={value:.12g}" if isinstance(value, float) else f"{name}={value}"


def describe_chain(chain: Chain) -> str:
    """Write a chain as the tables show it, such as `snv > detrend(order=2)`."""
    return " > ".join(map(str, chain)) or "none"
