"""Run the procedure in this process, with no files."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

import scipy.linalg  # noqa: F401  # it has its own BLAS, whose threads can be limited only once loaded
from threadpoolctl import threadpool_limits

from calfold.base.errors import InputError
from calfold.base.parts import WHOLE, Part
from calfold.methods.study import Study
from calfold.procedure.effort import Effort
from calfold.procedure.order import run_stages
from calfold.procedure.runner import WHOLE_STUDY, Output, SplitOutputs, Subject
from calfold.results.results import Results
from calfold.results.scorings import Provenance
from calfold.split.block import Split

P = ParamSpec("P")
T = TypeVar("T")


def run_procedure(study: Study, split: Split, provenance: Provenance) -> Results:
    """Compute a study's results from its blocks, as the rules would."""
    blocks = SplitOutputs(
        calibration=OutputInMemory(WHOLE_STUDY, split.calibration),
        prediction=OutputInMemory(WHOLE_STUDY, split.prediction),
        roster=OutputInMemory(WHOLE_STUDY, split.roster),
    )
    with threadpool_limits(1):  # as in a job; the matrices are too small to gain from more
        return run_stages(RunnerInMemory(), study, blocks, provenance).load()


@dataclass(frozen=True)
class OutputInMemory(Output[T]):
    """An output that has been computed already."""

    value: T

    def load(self) -> T:
        """Return the value itself."""
        return self.value


class RunnerInMemory:
    """Calls each stage at once, and cuts none into parts."""

    megabytes = 0.0  # no estimate of effort is used

    def run(
        self,
        subject: Subject,
        effort: Effort,
        stage: Callable[P, T],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> Output[T]:
        """Call a stage, and name its model in any error."""
        try:
            return OutputInMemory(subject, stage(*settings, **inputs))
        except InputError as error:
            if subject.model:
                raise InputError(f"{subject}: {error}") from None
            raise

    def run_in_parts(
        self,
        subject: Subject,
        effort: Effort,
        stage: Callable[Concatenate[Part, P], T],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> list[Output[T]]:
        """Call a stage for the whole of its work."""
        return [self.run(subject, effort, stage, WHOLE, *settings, **inputs)]
