"""What all methods share: their keys in the study file, their candidates, their cost and their words.

A method is either a `Regressor` (regressor.py), which has a fit of its own, or a `Blend` (blend.py) of those.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self

from calfold.base.papers import Paper
from calfold.config.section import Section
from calfold.preprocessing.step import Chain
from calfold.read.dataset import Predictors

Cite = Callable[[Paper], str]  # gives the citation in brackets, the first time


@dataclass(frozen=True)
class Setting:
    """One point of a method's grid, such as a number of components."""

    label: str = ""
    values: dict[str, Any] = field(default_factory=dict)


class Method(Section):
    """An entry under `models`. Its candidates are each of its chains with each of its settings."""

    method: str
    transform: Literal["none", "log", "sqrt", "reciprocal", "reciprocal-sqrt", "square"] = "none"
    """Fit ln y, √y, −1/y, −1/√y or y² in place of the response y. Errors stay in the original unit."""

    words: ClassVar[str]  # its name in a sentence
    paper: ClassVar[Paper | None] = None
    order: ClassVar[str | None] = None  # the value along which the settings run from simple to complex
    least_squares: ClassVar[bool] = False  # so it has t intervals, an analysis of variance, AIC and BIC
    shares_work: ClassVar[bool] = False  # one cross-validation serves many settings and shuffles cheaply
    refits_shuffles: ClassVar[bool] = False  # so it shares work among settings only
    shuffle_cost: ClassVar[float] = 0.08  # where they share work, against one cross-validation

    def bind(self, predictors: Predictors, seed: int) -> Self:
        """Return the method with the defaults that suit these predictors."""
        return self

    @property
    def autoscales(self) -> bool:
        return False

    def chains(self) -> tuple[Chain, ...]:
        """Return the chains of preprocessing steps to try."""
        return ((),)

    def settings(self) -> tuple[Setting, ...]:
        """Return the settings to try."""
        return (Setting(),)

    def count_settings(self) -> int:
        """Count the settings. A method with a large grid does so without listing it."""
        return len(self.settings())

    def count_candidates(self) -> int:
        return self.count_settings()

    def seconds(self, megabytes: float) -> float:
        """Estimate the cost of one fold of one chain. It sets time limits and parts, never a number."""
        if self.shares_work:
            return 0.0003 + 0.0005 * megabytes
        return self.count_settings() * (0.02 + 0.1 * megabytes)

    def shuffles(self, asked: int | None) -> tuple[int, bool]:
        """Return how many shuffles the permutation test takes, and whether the config asked for them."""
        if asked is None:
            return 199, False
        return asked, True

    def describe(self) -> str:
        """Name the method in a sentence, without its chosen setting."""
        return self.words

    def describe_search(self, cite: Cite) -> str:
        """Say what was tried, for the methods text."""
        if self.paper is None:
            return self.words
        return self.words + cite(self.paper)

    def remark(self, cite: Cite) -> str:
        """Return any sentence that the method adds to the conventions of the methods text."""
        return ""
