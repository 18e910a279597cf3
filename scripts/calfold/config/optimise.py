"""The `optimise` section: what is wanted of each response, and what the factors may be."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from calfold.config.section import Candidates, Positive, Section


class Goal(Section):
    """A response's desirability rises in a straight line from 0, where it is unacceptable, to 1."""

    goal: Literal["maximum", "minimum", "target"]
    """What to aim for."""
    target: float | None = None
    """The value to hit."""
    low: float | None = None
    """Unacceptable below this; for a minimum, as good as needed. By default, the lowest reference."""
    high: float | None = None
    """Unacceptable above this; for a maximum, as good as needed. By default, the highest reference."""
    importance: Positive = 1
    """Its weight in the geometric mean of the desirabilities."""

    @model_validator(mode="after")
    def _bounds_are_in_order(self) -> Self:
        aims_at_target = self.goal == "target"
        has_target = self.target is not None
        if aims_at_target != has_target:
            raise ValueError("goal: target and the key target go together. Give both, or neither.")
        given = [value for value in (self.low, self.target, self.high) if value is not None]
        if given != sorted(set(given)):
            raise ValueError("low, target and high must rise in that order. Correct them.")
        return self


def _word_alone(value: object) -> object:
    """Write out the shorthand `maximum` as `{goal: maximum}`."""
    return {"goal": value} if isinstance(value, str) else value


_Goal = Annotated[Goal, BeforeValidator(_word_alone, json_schema_input_type=Goal | str)]


class Optimise(Section):
    """The best setting within the design's region, by each response's winner."""

    goals: dict[str, _Goal] = Field(min_length=1)
    """For each response that matters: `{yield: maximum}`, or its keys."""
    limits: dict[str, Candidates[float | str]] = Field(default_factory=dict)
    """A factor's `[low, high]` or one fixed value; for a categorical factor, the levels allowed."""
