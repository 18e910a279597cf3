"""How a chain of steps is fitted, applied, stored and put in words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from calfold.base.arrays import Floats, Ints
from calfold.base.papers import Paper
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.step import Chain, State, Step
from calfold.preprocessing.table import STEPS
from calfold.read.stored import as_tuples


@dataclass(frozen=True)
class FittedStep:
    step: Step
    state: State

    def apply(self, X: Floats, axis: Axis) -> tuple[Floats, Axis]:
        if apply := STEPS[self.step.name].apply:
            X = apply(X, axis, **self.state, **dict(self.step.parameters))
        if (columns := self.state.get("columns")) is not None:
            return X.take(np.asarray(columns), axis=1), axis.take(columns)
        return X, axis

    def stored(self) -> dict[str, Any]:
        return {"name": self.step.name, "parameters": dict(self.step.parameters)} | self.state


def _restore(stored: dict[str, Any]) -> FittedStep:
    step = Step(STEPS[stored.pop("name")].name, tuple(as_tuples(stored.pop("parameters")).items()))
    return FittedStep(step, {name: np.array(value) for name, value in stored.items() if value is not None})


FittedSteps = tuple[Annotated[FittedStep, PlainValidator(_restore)], ...]
FittedChain = tuple[tuple[FittedStep, ...], Floats]  # with its output


def selects(chain: Chain) -> bool:
    """Whether the chain chooses variables by the references."""
    return any(STEPS[step.name].select for step in chain)


def fit_step(step: Step, X: Floats, axis: Axis, y: Floats | None = None) -> FittedStep:
    """Any step but a selector."""
    record, parameters = STEPS[step.name], dict(step.parameters)
    state = record.state(axis, **parameters) if record.state else {}
    if record.learn:
        state |= record.learn(X, *[y] * record.uses_references, **parameters)
    return FittedStep(step, state)


def apply_chain(steps: Sequence[FittedStep], X: Floats, axis: Axis) -> tuple[Floats, Axis]:
    for step in steps:
        X, axis = step.apply(X, axis)
    return X, axis


def fit_chains(
    chains: Sequence[Chain], X: Floats, axis: Axis, y: Floats, specimens: Ints, scale: bool
) -> Iterator[FittedChain]:
    """Each chain fitted on these rows, with its output. A chain reuses what it shares with the one before."""
    steps: list[FittedStep] = []
    outputs = [(X, axis)]
    for chain in chains:
        while tuple(fitted.step for fitted in steps) != chain[: len(steps)]:
            del steps[-1], outputs[-1]
        for step in chain[len(steps) :]:
            if select := STEPS[step.name].select:
                mask = select(outputs[-1][0], y[:, None], specimens, scale, **dict(step.parameters))[0]
                steps.append(FittedStep(step, {"columns": np.flatnonzero(mask)}))
            else:
                steps.append(fit_step(step, *outputs[-1], y))
            outputs.append(steps[-1].apply(*outputs[-1]))
        yield tuple(steps), outputs[-1][0]


def describe_steps(steps: Iterable[Step], unit: str, cite: Callable[[Paper], str] = lambda paper: "") -> str:
    """`unit` is that of the wavelengths. Empty for the raw data."""

    def describe(step: Step) -> str:
        record = STEPS[step.name]
        words = record.words.format if isinstance(record.words, str) else record.words
        text = words(unit=unit, **dict(step.parameters)) + (cite(record.paper) if record.paper else "")
        return text.replace(") (", "; ")

    return ", then ".join(map(describe, steps))
