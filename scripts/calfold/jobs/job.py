"""One job: a stage, the settings that it is given, and the files that it takes and makes."""

import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeVar, cast

from calfold.procedure.runner import Output, Subject

T = TypeVar("T")
Stage = Callable[..., Any]

SPLIT_FILES = ("calibration", "prediction", "roster")


@dataclass(frozen=True)
class WorkFile(Output[T]):
    """A job's output in the work folder: a pickle, or a folder that the job has filled."""

    path: Path

    def load(self) -> T:
        """Return the pickle's content, or the folder's path."""
        if self.path.is_dir():
            return cast(T, self.path)
        # Only ever a file that a job of this working directory wrote. Versions hold no pickles.
        with self.path.open("rb") as file:
            return pickle.load(file)


Inputs = Mapping[str, WorkFile | list[WorkFile]]  # by the name that both the rule and the stage give each


class Storage(Enum):
    """How a job's output is kept."""

    PICKLE = auto()  # what the stage returns
    SPLIT = auto()  # the stage returns a split, which goes into one pickle for each of SPLIT_FILES
    FOLDER = auto()  # the stage fills the folder that is its first argument


@dataclass(frozen=True)
class Job:
    """One call of a stage, as the rule of the same name makes it."""

    stage: Stage
    subject: Subject
    settings: tuple[Any, ...]
    inputs: Inputs
    storage: Storage
    name: str  # rule/response/model/key, with the response and the model as far as it has them
    work: Path
    code: str  # its digest when the run began
    error_prefix: str  # says which study and model an error is about
    seconds: float  # a rough guess, for a cluster's time limit

    @property
    def rule(self) -> str:
        """Return the name of the rule that runs this job."""
        return self.stage.__name__

    def output(self, split_file: str = "") -> Path:
        """Return the path of the job's output. The split has one for each of SPLIT_FILES."""
        if self.storage is Storage.FOLDER:
            return self.work / self.name
        if self.storage is Storage.SPLIT:
            return self.work / f"{self.name}.{split_file}.pickle"
        return self.work / f"{self.name}.pickle"

    def outputs(self) -> list[Path]:
        """Return the paths of all the job's outputs, in the order in which they are written."""
        if self.storage is Storage.SPLIT:
            return [self.output(split_file) for split_file in SPLIT_FILES]
        return [self.output()]

    @property
    def log(self) -> Path:
        """Return the file that holds all that the job prints."""
        return self.work / "logs" / f"{self.name}.log"


def input_files(inputs: Inputs) -> list[Path]:
    """Return the path of every input."""
    paths: list[Path] = []
    for taken in inputs.values():
        if isinstance(taken, list):
            paths.extend(file.path for file in taken)
        else:
            paths.append(taken.path)
    return paths
