"""A step with one value for each parameter, and its name in the results."""

from dataclasses import dataclass
from typing import Any

SELECTORS = ("vip", "ipls")


@dataclass(frozen=True)
class Step:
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
    return f"{name}={value:.12g}" if isinstance(value, float) else f"{name}={value}"


def describe_chain(chain: Chain) -> str:
    return " > ".join(map(str, chain)) or "none"
