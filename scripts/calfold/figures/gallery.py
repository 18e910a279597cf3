"""How the jobs that draw hand their figures to a page."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from calfold.figures.plot import Plot

_INDEX = ".exhibits.json"  # hidden, so it is not copied into the version

# With more responses than these, a version holds, and its page shows, only the main figures of each.
ALL_DRAWN, ALL_SHOWN = 12, 6

Pointer = tuple[float, float, str, str]  # a sample's place, in points from the top left; its ID; its key


@dataclass(frozen=True)
class Exhibit:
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
        return self.path.with_name(f"{self.path.name}.{suffix}")


def exhibit(draw: Callable[[], "Plot"], folder: Path, name: str) -> Exhibit:
    """Write a figure's files, and describe it."""
    from calfold.figures.export import export, frame  # the page's job need not load Matplotlib

    plot, pointers = export(draw, folder, name)
    return Exhibit(folder / name, plot.title, list(plot.heading), plot.caption, pointers, frame(plot))


def store_exhibits(exhibits: Iterable[Exhibit], folder: Path) -> None:
    fields = [vars(each) | {"path": each.path.relative_to(folder).as_posix()} for each in exhibits]
    (folder / _INDEX).write_text(json.dumps(fields), encoding="utf-8")


def load_exhibits(folders: Iterable[Path]) -> list[Exhibit]:
    """In the catalogue's order."""
    found = (
        replace(Exhibit(**fields), path=folder / fields["path"])
        for folder in folders
        for fields in json.loads((folder / _INDEX).read_bytes())
    )
    return sorted(found, key=lambda each: each.order)
