"""The jobs of a study, and what the rules ask about them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from calfold.jobs import reading, writing
from calfold.jobs.cache import trim
from calfold.jobs.job import Inputs, Job, Stage, WorkFile
from calfold.jobs.workers import run_in_worker

Wildcards = Mapping[str, str]  # response, model and key, as far as the rule has them


@dataclass(frozen=True)
class Plan:
    """Every job of one run."""

    jobs: dict[str, Job]  # by name, in an order in which they can run
    home: Path  # results/<name>
    work: Path
    version: str
    data_digest: str
    megabytes: float

    @property
    def version_folder(self) -> Path:
        """Return the folder in which the results end up."""
        return self.home / self.version

    @property
    def receipt(self) -> Path:
        """Return the run's last output, which exists while `latest` points at this version."""
        return self.job(writing.publish).output()

    @property
    def file(self) -> Path:
        """Return the file from which a cluster's jobs read this plan."""
        return self.work / "plans" / f"{self.version}.pickle"

    def files(self) -> list[Path]:
        """List all that the run keeps in its work folder."""
        paths = [self.file]
        for job in self.jobs.values():
            paths.extend([*job.outputs(), job.log])
        return paths

    def job(self, stage: Stage, wildcards: Wildcards | None = None) -> Job:
        """Find the job that a rule's wildcards stand for or, without any, the stage's first job."""
        if not wildcards:
            return next(job for job in self.jobs.values() if job.stage is stage)
        values = [wildcards.get(name) for name in ("response", "model", "key")]
        return self.jobs["/".join([stage.__name__, *filter(None, values)])]

    def input(self, stage: Stage, name: str) -> Callable[[Wildcards], str | list[str]]:
        """Return an input function for a rule: the files that the procedure gives the stage as `name`."""

        def files(wildcards: Wildcards) -> str | list[str]:
            taken = self.job(stage, wildcards).inputs[name]
            if isinstance(taken, list):
                return [file.path.as_posix() for file in taken]
            return taken.path.as_posix()

        return files

    def resources(self, stage: Stage) -> dict[str, Callable[[Wildcards, int], int]]:
        """Return a rule's limits on a cluster. Each retry has twice the memory and three times the time."""

        def memory(wildcards: Wildcards, attempt: int) -> int:
            return int(1000 + 20 * self.megabytes) * 2 ** (attempt - 1)

        def minutes(wildcards: Wildcards, attempt: int) -> int:
            seconds = self.megabytes + 10 * self.job(stage, wildcards).seconds
            return int(10 + seconds / 60) * 3 ** (attempt - 1)

        return {"mem_mb": memory, "runtime": minutes}

    def run(self, stage: Stage, wildcards: Wildcards, /, **rule_inputs: str | Sequence[str]) -> None:
        """Call a stage in a worker, with the job's settings and the rule's named inputs."""
        job = self.job(stage, wildcards)
        inputs = self._as_work_files(rule_inputs)
        if inputs != job.inputs:  # the output would be reused under a key that stands for other files
            raise ValueError(f"The rule {job.rule} must have just the inputs that the procedure gives it.")
        run_in_worker(job, inputs)
        if stage in (reading.snapshot, writing.publish):  # the first and the last job, which run alone
            trim(self.work, self.data_digest, self.files(), finished=stage is writing.publish)

    def _as_work_files(self, rule_inputs: Mapping[str, str | Sequence[str]]) -> Inputs:
        inputs: dict[str, WorkFile | list[WorkFile]] = {}
        for name, paths in rule_inputs.items():
            if isinstance(paths, str):
                inputs[name] = self._work_files[Path(paths)]
            else:
                inputs[name] = [self._work_files[Path(path)] for path in paths]
        return inputs

    @cached_property
    def _work_files(self) -> dict[Path, WorkFile]:
        """Return every job's outputs, by path."""
        return {path: WorkFile(job.subject, path) for job in self.jobs.values() for path in job.outputs()}
