"""How the jobs that draw hand their figures to the page."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

_INDEX = ".exhibits.json"  # hidden, so it is not copied into the version


@dataclass(frozen=True)
class Exhibit:
    order: int
    response: str
    section: str
    path: str  # within the version, without a suffix
    title: str
    caption: str
    pointers: list[tuple[float, float, str]]


def store_exhibits(exhibits: Iterable[Exhibit], folder: Path) -> None:
    (folder / _INDEX).write_text(json.dumps([vars(exhibit) for exhibit in exhibits]), encoding="utf-8")


def load_exhibits(folders: Iterable[Path]) -> list[tuple[Exhibit, str]]:
    """Each with its SVG element, in the catalogue's order."""

    def load(folder: Path) -> Iterator[tuple[Exhibit, str]]:
        for fields in json.loads((folder / _INDEX).read_bytes()):
            svg = (folder / f"{fields['path']}.svg").read_text(encoding="utf-8")
            # Matplotlib numbers its groups alike in every figure, and a page's ids must differ.
            yield Exhibit(**fields), re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])

    return sorted((each for folder in folders for each in load(folder)), key=lambda each: each[0].order)
