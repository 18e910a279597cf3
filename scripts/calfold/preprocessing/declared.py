"""Chains of steps as the config declares them, and the candidates that they expand into."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_serializer, model_validator

from calfold.config.section import Section
from calfold.preprocessing.step import Chain, Step
from calfold.preprocessing.table import DECLARED_STEPS, STEPS


class _OneStep(Section):
    @model_validator(mode="before")
    @classmethod
    def _one_step(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {value: {}}
        if not isinstance(value, dict) or len(value) != 1:
            raise ValueError("Write a step as its name, such as snv, or as {savgol: {window: 11}}.")
        return {name: {} if parameters is None else parameters for name, parameters in value.items()}

    @model_serializer(mode="wrap")
    def _without_other_steps(self, serialize: Any) -> Any:
        return {self.name: serialize(self)[self.name]}

    @property
    def name(self) -> str:
        """Return the name of the one step that is given."""
        return next(name for name, parameters in self if parameters is not None)

    def grid(self) -> dict[str, tuple[Any, ...]]:
        """Return each parameter's candidate values."""
        parameters = getattr(self, self.name)
        if isinstance(parameters, Section):
            return dict(parameters)
        ranges = tuple(tuple(sorted([span.start, span.to])) for span in parameters)
        return {"ranges": (ranges,)}  # together they are one candidate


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
            for name, step in DECLARED_STEPS.items()
        },
    )


def check_chains(chains: Any) -> Any:
    """Refuse a `preprocessing` that is not a list of lists."""
    if isinstance(chains, list | tuple) and all(isinstance(chain, list | tuple) for chain in chains):
        return chains
    raise ValueError(
        "preprocessing is a list of chains, each a list of steps. "
        "Write [[snv, detrend]] for one chain, or [[snv], [detrend]] to compare two."
    )


def check_selector_is_last(chain: tuple[_OneStep, ...]) -> tuple[_OneStep, ...]:
    """Refuse a chain that has a step after its selection of variables."""
    for step in chain[:-1]:
        if STEPS[step.name].select:
            raise ValueError(f"{step.name} selects variables for the model. Put it last in its chain.")
    return chain


def count_chains(chains: Sequence[Sequence[_OneStep]]) -> int:
    """Count the combinations of the listed parameters, repeats included, without building them."""
    return sum(math.prod(map(_count_variants, chain)) for chain in chains)


def _count_variants(step: _OneStep) -> int:
    return math.prod(map(len, step.grid().values()))


def expand_chains(chains: Sequence[Sequence[_OneStep]]) -> tuple[Chain, ...]:
    """Build every combination of the listed parameters, in the config's order and without repeats."""
    expanded: list[Chain] = []
    for chain in chains:
        expanded += itertools.product(*map(_variants, chain))
    return tuple(dict.fromkeys(expanded))


def _variants(step: _OneStep) -> list[Step]:
    """Build a step for each combination of its parameters' values."""
    grid = step.grid()
    combinations = itertools.product(*grid.values())
    return [Step(step.name, tuple(zip(grid, values, strict=True))) for values in combinations]


def _raw_data_if_empty(chains: tuple[tuple[_OneStep, ...], ...]) -> tuple[tuple[_OneStep, ...], ...]:
    """Take an empty list of chains as the one chain without steps."""
    return chains or ((),)


_Declared = Annotated[tuple[StepConfig, ...], AfterValidator(check_selector_is_last), Field(max_length=20)]
Chains = Annotated[tuple[_Declared, ...], BeforeValidator(check_chains), AfterValidator(_raw_data_if_empty)]
