"""How the jobs that draw hand their figures to a page, whose job need not load Matplotlib."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

_INDEX = ".exhibits.json"  # hidden, so it is not copied into the version

ALL_DRAWN = 12  # with more responses, a version holds only the main figures of each
ALL_SHOWN = 6  # with more responses, the page shows only the main figures of each


class Pointer(NamedTuple):
    """Where a sample lies in a figure. It is a tuple, so that a page holds thousands without their names."""

    x: float  # in points from the figure's left edge
    y: float  # in points from its top
    sample: str  # the ID
    key: str  # the same in every figure, and in the table of samples


@dataclass(frozen=True)
class SpectrumFrame:
    """The axes of a plot of spectra, within which a page may add a sample's spectrum."""

    view: str  # raw or preprocessed
    x: list[float]  # the data's values at the left and the right end
    y: list[float]  # the data's values at the bottom and the top
    across: list[float]  # where `x` lie, in points from the figure's left edge
    up: list[float]  # where `y` lie, in points from its top


@dataclass(frozen=True)
class Exhibit:
    """A figure whose files have been written, with all that a page needs to show it."""

    path: Path  # of its files, without a suffix
    title: str
    heading: list[str]
    caption: str
    pointers: list[Pointer]
    frame: SpectrumFrame | None  # only a plot of spectra has one
    order: int = 0
    response: str = ""
    section: str = ""
    main: bool = True

    def file(self, suffix: str) -> Path:
        """Return the path of one of the figure's files, such as the "svg"."""
        return self.path.with_name(f"{self.path.name}.{suffix}")


def store_exhibits(exhibits: Iterable[Exhibit], folder: Path) -> None:
    """Write the index of the figures that one job drew into its folder."""
    index = [_to_json(exhibit, folder) for exhibit in exhibits]
    (folder / _INDEX).write_text(json.dumps(index), encoding="utf-8")


def load_exhibits(folders: Iterable[Path]) -> list[Exhibit]:
    """Read the index in each job's folder, and return all the figures in the catalogue's order."""
    exhibits = []
    for folder in folders:
        for entry in json.loads((folder / _INDEX).read_bytes()):
            exhibits.append(_from_json(entry, folder))
    return sorted(exhibits, key=lambda each: each.order)


def _to_json(exhibit: Exhibit, folder: Path) -> dict[str, Any]:
    """Return an exhibit's entry in the index of a folder."""
    fields = vars(exhibit).copy()  # asdict would also copy each pointer
    fields["path"] = exhibit.path.relative_to(folder).as_posix()
    if exhibit.frame:
        fields["frame"] = asdict(exhibit.frame)
    return fields


def _from_json(entry: dict[str, Any], folder: Path) -> Exhibit:
    """Return the exhibit that an entry in the index of a folder describes."""
    fields = entry.copy()
    fields["path"] = folder / entry["path"]
    fields["pointers"] = [Pointer(*pointer) for pointer in entry["pointers"]]
    if entry["frame"]:
        fields["frame"] = SpectrumFrame(**entry["frame"])
    return Exhibit(**fields)
