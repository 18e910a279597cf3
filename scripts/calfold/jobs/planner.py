"""Turn calls of stages into jobs, each keyed by its inputs, settings, code and libraries."""

from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from calfold.base.format import slugs
from calfold.base.parts import Part
from calfold.jobs import reading, writing
from calfold.jobs.job import Job, Stage, Storage, WorkFile, input_files
from calfold.jobs.origin import Origin
from calfold.methods.study import Study
from calfold.procedure import effort
from calfold.procedure.effort import Effort
from calfold.procedure.runner import WHOLE_STUDY, Output, SplitOutputs, Subject
from calfold.split.block import Split
from calfold.versions.digests import digest

P = ParamSpec("P")
T = TypeVar("T")

_NAME_THE_FILE_THEMSELVES = (reading.snapshot, reading.read, writing.publish)  # in their errors


class Planner:
    """The procedure's runner for Snakemake: it notes each call as a job, and calls nothing.

    The stages around the procedure have settings that hold paths. These come with `keyed_by`, which stands in
    for the settings in the job's key.
    """

    def __init__(self, study: Study, source: str, work: Path, origin: Origin) -> None:
        self.jobs: dict[str, Job] = {}
        self.megabytes = origin.megabytes
        self._origin = origin
        self._work = work
        self._study_label = f"{source} (data: {study.data.path.name})"
        self._response_slugs = slugs(study.data.responses)
        self._model_slugs = slugs(study.models)

    def run(
        self,
        subject: Subject,
        effort: Effort,
        stage: Callable[P, T],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> Output[T]:
        """Plan one job of the procedure."""
        keyed_by = [self._for_key(setting) for setting in settings]
        job = self._add(stage, settings, inputs, keyed_by, Storage.PICKLE, subject, effort.seconds)
        return WorkFile(subject, job.output())

    def run_in_parts(
        self,
        subject: Subject,
        whole: Effort,
        stage: Callable[Concatenate[Part, P], T],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> list[Output[T]]:
        """Plan as many jobs as the stage's work is worth."""
        count = effort.part_count(whole.seconds, whole.most_parts)
        share = Effort(whole.seconds / count)
        parts = [Part(number, count) for number in range(count)]
        return [self.run(subject, share, stage, part, *settings, **inputs) for part in parts]

    def add_job(
        self, keyed_by: object, stage: Callable[P, T], /, *settings: P.args, **inputs: P.kwargs
    ) -> Output[T]:
        """Plan a job for the whole study."""
        job = self._add(stage, settings, inputs, keyed_by, Storage.PICKLE)
        return WorkFile(WHOLE_STUDY, job.output())

    def add_folder_job(
        self,
        keyed_by: object,
        stage: Callable[Concatenate[Path, P], None],
        /,
        *settings: P.args,
        **inputs: P.kwargs,
    ) -> Output[Path]:
        """Plan a job that fills a folder."""
        job = self._add(stage, settings, inputs, keyed_by, Storage.FOLDER)
        return WorkFile(WHOLE_STUDY, job.output())

    def add_split_job(
        self, keyed_by: object, stage: Callable[P, Split], /, *settings: P.args, **inputs: P.kwargs
    ) -> SplitOutputs:
        """Plan the job that writes each block to a file of its own."""
        job = self._add(stage, settings, inputs, keyed_by, Storage.SPLIT)
        return SplitOutputs(
            calibration=WorkFile(WHOLE_STUDY, job.output("calibration")),
            prediction=WorkFile(WHOLE_STUDY, job.output("prediction")),
            roster=WorkFile(WHOLE_STUDY, job.output("roster")),
        )

    def _add(
        self,
        stage: Stage,
        settings: tuple[Any, ...],
        inputs: dict[str, Any],
        keyed_by: object,
        storage: Storage,
        subject: Subject = WHOLE_STUDY,
        seconds: float = 0,
    ) -> Job:
        input_keys = [path.name for path in input_files(inputs)]
        software = "" if stage is reading.snapshot else self._origin.numerical  # no library sways a copy
        key = digest([stage.__name__, vars(subject), software, input_keys, keyed_by])[:20]
        name = "/".join([stage.__name__, *self._slugs(subject), key])
        self.jobs[name] = Job(
            stage=stage,
            subject=subject,
            settings=settings,
            inputs=inputs,
            storage=storage,
            name=name,
            work=self._work,
            code=self._origin.code["all"],
            error_prefix=self._error_prefix(stage, subject),
            seconds=seconds,
        )
        return self.jobs[name]

    def _for_key(self, setting: object) -> object:
        """Return a setting in a form that has a digest, and no path."""
        if isinstance(setting, Study):
            return self._origin.version
        if is_dataclass(setting):
            return vars(setting)
        return setting

    def _slugs(self, subject: Subject) -> list[str]:
        """Return the names of the response and the model as they appear in paths."""
        if subject.model:
            return [self._response_slugs[subject.response], self._model_slugs[subject.model]]
        if subject.response:
            return [self._response_slugs[subject.response]]
        return []

    def _error_prefix(self, stage: Stage, subject: Subject) -> str:
        if stage in _NAME_THE_FILE_THEMSELVES:
            return ""
        if subject.model:
            return f"{self._study_label}, {subject}: "
        return f"{self._study_label}: "
