"""Preprocessing steps as the config declares them, and the chains that they expand into."""

import itertools
import math
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, StrictInt, model_serializer, model_validator

from calfold.config.data import WavelengthRange
from calfold.config.section import Section, listed
from calfold.preprocessing.step import SELECTORS, Chain, Step

T = TypeVar("T")


# One value, or a list of candidates.
Candidates = Annotated[tuple[T, ...], BeforeValidator(listed), Field(min_length=1)]
Count = Annotated[StrictInt, Field(ge=1)]
Order = Annotated[StrictInt, Field(ge=0, le=10)]
Positive = Annotated[float, Field(gt=0)]


class NoParameters(Section):
    """A step without parameters."""


class Polynomial(Section):
    """The polynomial baseline of `emsc` and `detrend`."""

    order: Candidates[Order] = (2,)
    """Its order in wavelength."""


class Savgol(Section):
    """A Savitzky–Golay filter."""

    window: Candidates[Count] = (11,)
    """Points in the window; odd."""
    order: Candidates[Order] = (2,)
    """The order of the local polynomial."""
    derivative: Candidates[Order] = (0,)
    """0 smooths; 1 and 2 give the first and second derivative."""

    @model_validator(mode="after")
    def _fits_its_window(self) -> Self:
        if any(window % 2 == 0 for window in self.window):
            raise ValueError("A savgol window has a centre point. Give an odd number.")
        if not max(self.derivative) <= min(self.order) <= max(self.order) < min(self.window):
            raise ValueError(
                "savgol needs derivative ≤ order < window in every combination. "
                "Change them, or write separate chains."
            )
        return self


class Baseline(Section):
    """A baseline by asymmetric least squares."""

    smoothness: Candidates[Annotated[float, Field(gt=0, le=1e10)]] = (1e5,)
    """The penalty λ on the baseline's second differences."""
    asymmetry: Candidates[Annotated[float, Field(gt=0, lt=1)]] = (0.01,)
    """The weight of the points above the baseline."""


class Normalize(Section):
    """Division of each spectrum by its size."""

    norm: Candidates[Literal["length", "area", "max"]] = ("length",)
    """Euclidean length, area under the absolute spectrum, or largest absolute value."""


class Absorbance(Section):
    """log₁₀(1/x) of reflectance or transmittance."""

    percent: Candidates[bool] = (False,)
    """Whether x runs to 100 instead of 1."""


class Vip(Section):
    """Variable selection by importance in projection."""

    threshold: Candidates[Positive] = (1.0,)
    """The lowest VIP that is kept."""
    components: Candidates[Count] = (5,)
    """Components of the PLS model that gives the VIP."""


class Ipls(Section):
    """Variable selection by interval PLS."""

    intervals: Candidates[Count] = (10,)
    """How many equal intervals to compare."""
    keep: Candidates[Count] = (1,)
    """How many of the best to keep."""
    components: Candidates[Count] = (5,)
    """The most components that an interval's model may use."""

    @model_validator(mode="after")
    def _keeps_what_there_is(self) -> Self:
        if max(self.keep) > min(self.intervals):
            raise ValueError("ipls keeps more intervals than it compares. Lower keep, or raise intervals.")
        return self


def _as_ranges(value: Any) -> Any:
    ranges = listed(value)
    if len(ranges) == 2 and all(isinstance(end, int | float) for end in ranges):
        ranges = [ranges]
    return [
        {"from": span[0], "to": span[1]} if isinstance(span, list | tuple) and len(span) == 2 else span
        for span in ranges
    ]


Ranges = Annotated[tuple[WavelengthRange, ...], BeforeValidator(_as_ranges), Field(min_length=1)]


class StepConfig(Section):
    """One step: its name alone, or `{name: {parameter: value}}`. A list of values gives candidates."""

    snv: NoParameters | None = None
    """Standard normal variate."""
    msc: NoParameters | None = None
    """Multiplicative scatter correction."""
    emsc: Polynomial | None = None
    """Extended multiplicative signal correction."""
    savgol: Savgol | None = None
    """Smoothing and derivatives."""
    detrend: Polynomial | None = None
    """Subtract each spectrum's polynomial trend."""
    baseline: Baseline | None = None
    """Subtract a smooth baseline that runs under the peaks."""
    normalize: Normalize | None = None
    """Give each spectrum the same size."""
    absorbance: Absorbance | None = None
    """Turn reflectance or transmittance into absorbance."""
    keep: Ranges | None = None
    """Keep these wavelengths: `[900, 1000]`, `{from: 900, to: 1000}`, or a list of such ranges."""
    drop: Ranges | None = None
    """Drop these wavelengths, written as for `keep`."""
    vip: Vip | None = None
    """Keep the variables with a high VIP. Last in its chain."""
    ipls: Ipls | None = None
    """Keep the intervals that predict best. Last in its chain."""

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


def check_chains(chains: Any) -> Any:
    if isinstance(chains, list | tuple) and all(isinstance(chain, list | tuple) for chain in chains):
        return chains
    raise ValueError(
        "preprocessing is a list of chains, each a list of steps. "
        "Write [[snv, detrend]] for one chain, or [[snv], [detrend]] to compare two."
    )


def check_selector_is_last(chain: tuple[StepConfig, ...]) -> tuple[StepConfig, ...]:
    for step in chain[:-1]:
        if step.name in SELECTORS:
            raise ValueError(f"{step.name} selects variables for the model. Put it last in its chain.")
    return chain


def count_chains(chains: Sequence[Sequence[StepConfig]]) -> int:
    return sum(
        math.prod(len(values) for step in chain for values in step.grid().values()) for chain in chains
    )


def expand_chains(chains: Sequence[Sequence[StepConfig]]) -> tuple[Chain, ...]:
    """Every combination of the listed parameters, in the config's order and without repeats."""

    def variants(step: StepConfig) -> list[Step]:
        grid = step.grid()
        return [
            Step(step.name, tuple(zip(grid, row, strict=True))) for row in itertools.product(*grid.values())
        ]

    return tuple(dict.fromkeys(each for chain in chains for each in itertools.product(*map(variants, chain))))
