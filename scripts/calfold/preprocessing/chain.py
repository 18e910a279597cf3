"""How a chain of steps is fitted, applied, stored and put in words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from calfold.base.arrays import Floats, Ints
from calfold.base.papers import Paper
from calfold.base.tracing import columns_of
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.step import Chain, State, Step
from calfold.preprocessing.table import STEPS
from calfold.read.stored import as_tuples


@dataclass(frozen=True)
class FittedStep:
    """A step, with all that it took from the axis and the training rows."""

    step: Step
    state: State

    def apply(self, X: Floats, axis: Axis) -> tuple[Floats, Axis]:
        """Process the rows of X. Return them with their axis, which a step that drops columns narrows."""
        record = STEPS[self.step.name]
        if record.apply:
            X = record.apply(X, axis, **self.state, **dict(self.step.parameters))
        columns = self.state.get("columns")
        if columns is not None:
            return columns_of(X, columns), axis.take(columns)
        return X, axis

    def stored(self) -> dict[str, Any]:
        """Return what a model file keeps of the step."""
        return {"name": self.step.name, "parameters": dict(self.step.parameters), **self.state}


def _restore(stored: dict[str, Any]) -> FittedStep:
    """Build a step from its entry in a model file."""
    record = STEPS[stored.pop("name")]
    parameters = as_tuples(stored.pop("parameters"))
    state = {name: np.array(value) for name, value in stored.items() if value is not None}
    return FittedStep(Step(record.name, tuple(parameters.items())), state)


FittedSteps = tuple[Annotated[FittedStep, PlainValidator(_restore)], ...]
FittedChain = tuple[tuple[FittedStep, ...], Floats]  # with its output


def selects(chain: Chain) -> bool:
    """Tell whether the chain chooses variables by the references."""
    return any(STEPS[step.name].select for step in chain)


def fit_step(step: Step, X: Floats, axis: Axis, y: Floats | None = None) -> FittedStep:
    """Fit any step but a selector to the training rows X."""
    record = STEPS[step.name]
    parameters = dict(step.parameters)
    state = record.state(axis, **parameters) if record.state else {}
    if record.learn and record.uses_references:
        state |= record.learn(X, y, **parameters)
    elif record.learn:
        state |= record.learn(X, **parameters)
    return FittedStep(step, state)


def apply_chain(steps: Sequence[FittedStep], X: Floats, axis: Axis) -> tuple[Floats, Axis]:
    """Pass the rows of X through fitted steps. Return them with the axis that is left."""
    for step in steps:
        X, axis = step.apply(X, axis)
    return X, axis


def fit_chains(
    chains: Sequence[Chain], X: Floats, axis: Axis, y: Floats, specimens: Ints, scale: bool
) -> Iterator[FittedChain]:
    """Fit each chain to these rows, and yield its steps with their output.

    A chain reuses the first steps that it shares with the one before.
    """
    steps: list[FittedStep] = []
    outputs = [(X, axis)]  # the raw data, then the output of each of `steps`
    for chain in chains:
        while tuple(fitted.step for fitted in steps) != chain[: len(steps)]:
            steps.pop()
            outputs.pop()
        for step in chain[len(steps) :]:
            fitted = _fit_or_select(step, *outputs[-1], y, specimens, scale)
            steps.append(fitted)
            outputs.append(fitted.apply(*outputs[-1]))
        yield tuple(steps), outputs[-1][0]


def _fit_or_select(step: Step, X: Floats, axis: Axis, y: Floats, specimens: Ints, scale: bool) -> FittedStep:
    """Fit any step. All that a selector keeps is the columns that it chose."""
    select = STEPS[step.name].select
    if select is None:
        return fit_step(step, X, axis, y)
    kept = select(X, y[:, None], specimens, scale, **dict(step.parameters))[0]
    return FittedStep(step, {"columns": np.flatnonzero(kept)})


def describe_steps(steps: Iterable[Step], unit: str, cite: Callable[[Paper], str] = lambda paper: "") -> str:
    """Put steps in words, which are empty for the raw data. `unit` is that of the wavelengths."""

    def describe(step: Step) -> str:
        record = STEPS[step.name]
        words = record.words.format if isinstance(record.words, str) else record.words
        text = words(unit=unit, **dict(step.parameters))
        if record.paper:
            text += cite(record.paper)
        return text.replace(") (", "; ")  # an abbreviation and a citation share their brackets

    return ", then ".join(map(describe, steps))
