"""How a chain of steps is fitted, applied, stored and put in words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import PlainValidator

from calfold.base.arrays import Floats, Ints
from calfold.base.papers import Paper
from calfold.base.tracing import columns_of, namespace
from calfold.preprocessing.axis import Axis
from calfold.preprocessing.block_weights import BLOCK_WEIGHTS, EQUAL_BLOCKS
from calfold.preprocessing.step import Chain, State, Step
from calfold.preprocessing.table import STEPS
from calfold.read.stored import as_tuples


@dataclass(frozen=True)
class FittedStep:
    """A step, with all that it took from the axis and the training rows."""

    step: Step
    state: State
    by_spectrum: tuple["FittedStep", ...] = ()  # in place of the state, if the predictors are in blocks

    def apply(self, X: Floats, axis: Axis) -> tuple[Floats, Axis]:
        """Process the rows of X. Return them with their axis, which a step that drops columns narrows."""
        if self.by_spectrum:
            return self._apply_to_each_spectrum(X, axis), axis
        record = STEPS[self.step.name]
        if record.apply:
            X = record.apply(X, axis, **self.state, **dict(self.step.parameters))
        columns = self.state.get("columns")
        if columns is not None:
            return columns_of(X, columns), axis.take(columns)
        return X, axis

    def _apply_to_each_spectrum(self, X: Floats, axis: Axis) -> Floats:
        """Process each spectrum alone, and leave the covariates as they are."""
        spectra = axis.spectra()
        outputs = [
            fitted.apply(X[:, columns], own)[0]
            for fitted, (columns, own) in zip(self.by_spectrum, spectra, strict=True)
        ]
        end = spectra[-1][0].stop
        if end < len(axis.columns):
            outputs.append(X[:, end:])
        return namespace(X).concat(outputs, axis=1)

    def stored(self) -> dict[str, Any]:
        """Return what a model file keeps of the step."""
        state = (
            {"by_spectrum": [each.stored() for each in self.by_spectrum]} if self.by_spectrum else self.state
        )
        return {"name": self.step.name, "parameters": dict(self.step.parameters), **state}


def _restore(stored: dict[str, Any]) -> FittedStep:
    """Build a step from its entry in a model file."""
    record = STEPS[stored.pop("name")]
    parameters = as_tuples(stored.pop("parameters"))
    by_spectrum = tuple(map(_restore, stored.pop("by_spectrum", ())))
    state = {name: np.array(value) for name, value in stored.items() if value is not None}
    return FittedStep(Step(record.name, tuple(parameters.items())), state, by_spectrum)


FittedSteps = tuple[Annotated[FittedStep, PlainValidator(_restore)], ...]
FittedChain = tuple[tuple[FittedStep, ...], Floats]  # with its output


def selects(chain: Chain) -> bool:
    """Tell whether the chain chooses variables by the references."""
    return any(STEPS[step.name].select for step in chain)


def with_block_weights(chain: Chain, scale: bool) -> Chain:
    """Add the step that weighs blocks of predictors. It comes last, but for a selector."""
    weighing = Step(BLOCK_WEIGHTS.name, (("scale", True),) if scale else ())
    return (*chain[:-1], weighing, chain[-1]) if selects(chain) else (*chain, weighing)


def with_equal_blocks(chain: Chain) -> Chain:
    """Give blocks of predictors equal variance, in place of weights that depend on the references."""
    return tuple(
        Step(EQUAL_BLOCKS.name, step.parameters) if step.name == BLOCK_WEIGHTS.name else step
        for step in chain
    )


def fit_step(step: Step, X: Floats, axis: Axis, y: Floats | None = None) -> FittedStep:
    """Fit any step but a selector to the training rows X."""
    record = STEPS[step.name]
    if axis.blocks is not None and not record.across_blocks:
        return FittedStep(
            step, {}, tuple(fit_step(step, X[:, columns], own, y) for columns, own in axis.spectra())
        )
    parameters = dict(step.parameters)
    state = record.state(axis, **parameters) if record.state else {}
    if record.learn and record.across_blocks:
        state |= record.learn(X, y, axis, **parameters)
    elif record.learn and record.uses_references:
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
