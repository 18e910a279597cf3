"""Run the procedure with no files: in this process, or with its stages shared among several."""

import itertools
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, TypeVar

import scipy.linalg  # noqa: F401  # it has its own BLAS, whose threads can be limited only once loaded
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from calfold.base.errors import InputError
from calfold.base.parts import Part
from calfold.methods.study import Study
from calfold.procedure.effort import Effort, part_count
from calfold.procedure.order import run_stages
from calfold.procedure.runner import WHOLE_STUDY, Output, SplitOutputs, Subject
from calfold.results.results import Results
from calfold.results.scorings import Provenance
from calfold.split.block import Split

P = ParamSpec("P")
T = TypeVar("T")

_QUIET_SECONDS = 2  # a shorter study shows no progress
_LEAST_SECONDS = 0.05  # of any stage, on the bar


def run_procedure(study: Study, split: Split, provenance: Provenance, cores: int = 1) -> Results:
    """Compute a study's results from its blocks, as the rules would."""
    blocks = SplitOutputs(
        calibration=OutputInMemory(WHOLE_STUDY, split.calibration),
        prediction=OutputInMemory(WHOLE_STUDY, split.prediction),
        roster=OutputInMemory(WHOLE_STUDY, split.roster),
    )
    runner = RunnerInMemory((split.calibration.X.nbytes + split.prediction.X.nbytes) / 1e6, cores)
    results = run_stages(runner, study, blocks, provenance)
    # One thread each, as in a job: the matrices are too small to gain from more.
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        runner.call_stages()
    return results.load()


@dataclass(frozen=True)
class OutputInMemory(Output[T]):
    """An output that has been computed already."""

    value: T

    def load(self) -> T:
        """Return the value itself."""
        return self.value


@dataclass(frozen=True, eq=False)
class _Call(Output[T]):
    """A stage with its arguments. It stands for its output, which it has once the runner has made it."""

    stage: Callable[..., T]
    settings: Sequence[Any]
    inputs: Mapping[str, Any]
    seconds: float
    depth: int  # the most calls that must come before it, one after another
    returned: list[T]

    def load(self) -> T:
        """Return the value itself."""
        return self.returned[0]


class RunnerInMemory:
    """Lists the stages, and then calls those side by side that do not wait for one another."""

    def __init__(self, megabytes: float, cores: int) -> None:
        self.megabytes = megabytes
        self._cores = cores
        self._calls: list[_Call] = []

    def run(
        self,
        subject: Subject,
        effort: Effort,
        stage: Callable[P, T],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> Output[T]:
        """List a stage."""
        depth = max(map(_depth_after, inputs.values()))
        call = _Call(subject, stage, settings, inputs, effort.seconds + _LEAST_SECONDS, depth, [])
        self._calls.append(call)
        return call

    def run_in_parts(
        self,
        subject: Subject,
        effort: Effort,
        stage: Callable[Concatenate[Part, P], T],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> list[Output[T]]:
        """List a stage in as many parts as it is worth, with no more than there are cores."""
        count = min(part_count(effort.seconds, effort.most_parts), self._cores)
        share = Effort(effort.seconds / count)
        parts = [Part(number, count) for number in range(count)]
        return [self.run(subject, share, stage, part, *settings, **inputs) for part in parts]

    def call_stages(self) -> None:
        """Call every listed stage. The longest go first, so that no core waits for one at the end."""
        in_order = sorted(self._calls, key=lambda call: (call.depth, -call.seconds))
        with _progress_bar(sum(call.seconds for call in in_order)) as bar:
            for _, ready in itertools.groupby(in_order, lambda call: call.depth):
                calls = list(ready)
                tasks = [delayed(_call)(c.subject, c.stage, c.settings, _loaded(c.inputs)) for c in calls]
                # Arrays are sent whole, since a result must not lean on a temporary file.
                parallel = Parallel(
                    self._cores if len(calls) > 1 else 1, return_as="generator", batch_size=1, max_nbytes=None
                )
                for call, value in zip(calls, parallel(tasks), strict=True):
                    call.returned.append(value)
                    bar.update(call.seconds)


def _call(subject: Subject, stage: Callable[..., T], settings: Sequence[Any], inputs: Mapping[str, Any]) -> T:
    """Call a stage, and name its model in any error."""
    try:
        return stage(*settings, **inputs)
    except InputError as error:
        if subject.model:
            raise InputError(f"{subject}: {error}") from None
        raise InputError(str(error)) from None  # a subclass may not survive the way from another process


def _depth_after(taken: object) -> int:
    """Return the least depth of a call that takes an output, or a list of them."""
    if isinstance(taken, list):
        return max(map(_depth_after, taken), default=0)
    if isinstance(taken, _Call):
        return taken.depth + 1
    return 0


def _loaded(inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Cut the inputs loose from the calls that made them, which another process has no use for."""
    loaded: dict[str, Any] = {}
    for name, taken in inputs.items():
        if isinstance(taken, list):
            loaded[name] = [OutputInMemory(each.subject, each.load()) for each in taken]
        else:
            loaded[name] = OutputInMemory(taken.subject, taken.load())
    return loaded


def _progress_bar(seconds: float) -> tqdm:
    """Return a bar for so much estimated work. It shows only in a terminal or a notebook."""
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(
        total=seconds,
        desc="calfold",
        bar_format="{l_bar}{bar}| {elapsed}",
        delay=_QUIET_SECONDS,
        leave=False,
        disable=not is_watched,
    )
