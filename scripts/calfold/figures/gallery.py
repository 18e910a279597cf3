"""How the jobs that draw hand their figures to a page, whose job need not load Matplotlib."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

_INDEX = ".exhibits.json"  # hidden, so it is not copied into the version

ALL_DRAWN = 12  # with more responses, a version holds only the main figures of each
ALL_SHOWN = 6  # with more responses, the page shows only the main figures of each

Pointer = tuple[float, float, str, str]  # a sample's place, in points from the top left; its ID; its key


@dataclass(frozen=True)
class Exhibit:
    """A figure whose files have been written, with all that a page needs to show it."""

    path: Path  # of its files, without a suffix
    title: str
    heading: list[str]
    caption: str
    pointers: list[Pointer]
    frame: dict[str, object]  # where a page may add a sample's spectrum; empty for other figures
    order: int = 0
    response: str = ""
    section: str = ""
    main: bool = True

    def file(self, suffix: str) -> Path:
        """Return the path of one of the figure's files, such as the "svg"."""
        return self.path.with_name(f"{self.path.name}.{suffix}")


def store_exhibits(exhibits: Iterable[Exhibit], folder: Path) -> None:
    """Write the index of the figures that one job drew into its folder."""
    index = [vars(each) | {"path": each.path.relative_to(folder).as_posix()} for each in exhibits]
    (folder / _INDEX).write_text(json.dumps(index), encoding="utf-8")


def load_exhibits(folders: Iterable[Path]) -> list[Exhibit]:
    """Read the index in each job's folder, and return all the figures in the catalogue's order."""
    exhibits = []
    for folder in folders:
        for fields in json.loads((folder / _INDEX).read_bytes()):
            exhibits.append(replace(Exhibit(**fields), path=folder / fields["path"]))
    return sorted(exhibits, key=lambda each: each.order)
