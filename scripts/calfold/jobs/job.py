"""One job: a stage, the files that it takes and makes, and the settings that it is given."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SPLIT_FILES = ("calibration", "prediction", "roster")
FOLDER_STAGES = ("snapshot", "tables", "figures", "report")


@dataclass(frozen=True)
class Job:
    stage: str
    place: tuple[str, ...]  # its rule's wildcards: the response and the model, as far as it has them
    key: str
    inputs: dict[str, Any]  # by the rule's name for each: a path, or lists and dictionaries of paths
    settings: dict[str, Any]
    work: Path
    code: str  # its digest when the run began
    subject: str  # opens its error messages
    seconds: float  # a rough guess, for a cluster's time limit

    @property
    def name(self) -> str:
        return "/".join([self.stage, *self.place, self.key])

    def output(self, part: str = "") -> Path:
        suffix = "" if self.stage in (*FOLDER_STAGES, "publish") else f".{part}.pickle" if part else ".pickle"
        return self.work / f"{self.name}{suffix}"

    def outputs(self) -> list[Path]:
        return [self.output(part) for part in (SPLIT_FILES if self.stage == "split" else [""])]

    @property
    def log(self) -> Path:
        return self.work / "logs" / f"{self.name}.log"

    @property
    def file(self) -> Path:
        return self.work / "jobs" / f"{self.name}.pickle"


def leaves(tree: Any) -> Iterator[Path]:
    if isinstance(tree, Path):
        yield tree
    else:
        for branch in tree.values() if isinstance(tree, dict) else tree:
            yield from leaves(branch)


def map_leaves(tree: Any, change: Callable[[Path], Any]) -> Any:
    if isinstance(tree, dict):
        return {key: map_leaves(branch, change) for key, branch in tree.items()}
    return change(tree) if isinstance(tree, Path) else [map_leaves(branch, change) for branch in tree]
