"""What the procedure is written against, so that it can be run in memory or laid out as jobs."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from calfold.base.parts import Part

if TYPE_CHECKING:  # every worker imports this file
    from calfold.procedure.effort import Effort
    from calfold.split.block import Block, Roster

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Subject:
    """What a stage is run for: one model of one response, a response, or the whole study."""

    response: str = ""
    model: str = ""

    def __str__(self) -> str:
        return f"model {self.model} for {self.response}"


WHOLE_STUDY = Subject()


@dataclass(frozen=True)
class Output(ABC, Generic[T]):
    """What a stage returns. The procedure only passes it on, and the stages that take it load it."""

    subject: Subject

    @abstractmethod
    def load(self) -> T:
        """Return the value itself."""


@dataclass(frozen=True)
class SplitOutputs:
    """The blocks as separate outputs, so that a stage can take one without the other."""

    calibration: Output[Block]
    prediction: Output[Block]
    roster: Output[Roster]


class Runner(Protocol):
    """Calls a stage now, or plans a job that will. `settings` and `inputs` are the stage's arguments."""

    @property
    def megabytes(self) -> float:
        """Return the size of the study's data, for estimates of effort."""

    def run(
        self,
        subject: Subject,
        effort: Effort,
        stage: Callable[P, T],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> Output[T]:
        """Run a stage in one piece."""

    def run_in_parts(
        self,
        subject: Subject,
        effort: Effort,
        stage: Callable[Concatenate[Part, P], T],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> list[Output[T]]:
        """Run a stage once for each part of its work. The runner decides how many parts there are."""
