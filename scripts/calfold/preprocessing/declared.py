"""Chains of steps as the config declares them, and the candidates that they expand into."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_serializer, model_validator

from calfold.config.section import Section
from calfold.preprocessing.step import Chain, Step
from calfold.preprocessing.table import STEPS


class _OneStep(Section):
    @model_validator(mode="before")
    @classmethod
    def _one_step(cls, value: Any) -> Any:
        value = {value: {}} if isinstance(value, str) else value
        if not isinstance(value, dict) or len(value) != 1:
            raise ValueError("Write a step as its name, such as snv, or as {savgol: {window: 11}}.")
        return {name: {} if parameters is None else parameters for name, parameters in value.items()}

    @model_serializer(mode="wrap")
    def _without_other_steps(self, serialize: Any) -> Any:
        return {self.name: serialize(self)[self.name]}

    @property
    def name(self) -> str:
        return next(name for name, parameters in self if parameters is not None)

    def grid(self) -> dict[str, tuple[Any, ...]]:
        """Each parameter's candidate values."""
        parameters = getattr(self, self.name)
        if isinstance(parameters, Section):
            return dict(parameters)
        return {"ranges": (tuple(tuple(sorted((span.start, span.to))) for span in parameters),)}


if TYPE_CHECKING:
    StepConfig = _OneStep
else:
    StepConfig = create_model(
        "StepConfig",
        __base__=_OneStep,
        __doc__="One step: its name alone, or `{name: {parameter: value}}`. "
        "A list of values gives candidates.",
        **{
            name: (step.parameters | None, Field(None, description=step.summary))
            for name, step in STEPS.items()
        },
    )


def check_chains(chains: Any) -> Any:
    if isinstance(chains, list | tuple) and all(isinstance(chain, list | tuple) for chain in chains):
        return chains
    raise ValueError(
        "preprocessing is a list of chains, each a list of steps. "
        "Write [[snv, detrend]] for one chain, or [[snv], [detrend]] to compare two."
    )


def check_selector_is_last(chain: tuple[_OneStep, ...]) -> tuple[_OneStep, ...]:
    for step in chain[:-1]:
        if STEPS[step.name].select:
            raise ValueError(f"{step.name} selects variables for the model. Put it last in its chain.")
    return chain


def count_chains(chains: Sequence[Sequence[_OneStep]]) -> int:
    return sum(
        math.prod(len(values) for step in chain for values in step.grid().values()) for chain in chains
    )


def expand_chains(chains: Sequence[Sequence[_OneStep]]) -> tuple[Chain, ...]:
    """Every combination of the listed parameters, in the config's order and without repeats."""

    def variants(step: _OneStep) -> list[Step]:
        grid = step.grid()
        return [
            Step(step.name, tuple(zip(grid, row, strict=True))) for row in itertools.product(*grid.values())
        ]

    return tuple(dict.fromkeys(each for chain in chains for each in itertools.product(*map(variants, chain))))


_Declared = Annotated[tuple[StepConfig, ...], AfterValidator(check_selector_is_last), Field(max_length=20)]
Chains = Annotated[tuple[_Declared, ...], BeforeValidator(check_chains), AfterValidator(lambda c: c or ((),))]
