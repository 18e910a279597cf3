"""What every page is made of. templates/parts.html shows each kind."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from calfold.figures.gallery import Exhibit
from calfold.results.tables.records import Record


@dataclass(frozen=True)
class PageTable:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: int = 1  # how many leading columns hold text; the rest hold numbers
    notes: Sequence[str] = ()
    best: int | None = None  # the row to stress
    links: Sequence[str] = ()  # for each row, the section that its first cell leads to


ColumnFormats = dict[str, str | Callable[[Record], str]]  # by header: a row's key, or its cell


def tabulate(
    caption: str, rows: Iterable[Record], columns: ColumnFormats, words: int = 1, notes: Sequence[str] = ()
) -> PageTable:
    lines = [[cell(row) if callable(cell) else str(row[cell]) for cell in columns.values()] for row in rows]
    return PageTable(caption, list(columns), lines, words, notes)


@dataclass(frozen=True)
class Answer:
    """Opens a page: `value` in large type, between `label` and `beside`."""

    label: str
    value: str
    beside: str = ""
    paragraphs: Sequence[str] = ()


@dataclass(frozen=True)
class Worry:
    text: str
    advice: str = ""  # why it matters, and what to do
    link: str = ""  # the name of the section with the evidence


@dataclass(frozen=True)
class AnswerPanel:
    answers: Sequence[Answer]
    worries: Sequence[Worry] | None  # None where nothing was checked


@dataclass(frozen=True)
class Figures:
    exhibits: Sequence[Exhibit]


@dataclass(frozen=True)
class Folded:
    title: str
    parts: Sequence["PageElement"]


@dataclass(frozen=True)
class Definitions:
    meanings: Mapping[str, str]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Downloads:
    files: Mapping[str, bytes]


@dataclass(frozen=True)
class SampleFinder:
    """A table with search, whose rows are linked to the marks in the figures. Three columns hold words."""

    table: PageTable
    keys: Sequence[str]  # of its rows, as the figures' pointers have them
    spectra: Mapping[str, Any]  # see report/traces.py


PageElement = (
    str | PageTable | AnswerPanel | Figures | Folded | Definitions | Bullets | Downloads | SampleFinder
)


@dataclass(frozen=True)
class PageSection:
    name: str
    title: str
    parts: Sequence[PageElement]


@dataclass(frozen=True)
class Chapter:
    """One of several responses. It stays folded until it is asked for."""

    name: str
    title: str
    gist: str
    lead: Sequence[PageElement]
    sections: Sequence[PageSection]


def fold(table: PageTable) -> Folded:
    return Folded(table.caption, [table])


def is_shown(part: PageElement) -> bool:
    match part:
        case Folded(_, parts):
            return any(map(is_shown, parts))
        case PageTable(rows=held) | Figures(held) | Bullets(held) | Downloads(held):
            return bool(held)
    return bool(part)
