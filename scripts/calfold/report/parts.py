"""What every page is made of. templates/parts.html shows each kind of element, by its class's name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from calfold.figures.gallery import Exhibit
from calfold.results.tables.records import Record

ColumnFormats = dict[str, str | Callable[[Record], str]]  # by header: a record's key, or what makes its cell


@dataclass(frozen=True)
class PageTable:
    """A table as a person reads it, with every cell already text."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1  # how many leading columns hold text; the rest hold numbers
    notes: Sequence[str] = ()
    best: int | None = None  # the row to stress
    links: Sequence[str] = ()  # for each row, the section that its first cell leads to


@dataclass(frozen=True)
class Answer:
    """The statement that opens a page: `value` in large type, between `label` and `beside`."""

    label: str
    value: str
    beside: str = ""
    paragraphs: Sequence[str] = ()


@dataclass(frozen=True)
class Worry:
    """A warning, as a page shows it."""

    text: str
    advice: str = ""  # why it matters, and what to do
    link: str = ""  # the name of the section with the evidence


@dataclass(frozen=True)
class SuspectList:
    """Samples of one kind that the review found, each with its evidence."""

    title: str
    lines: Sequence[str]
    remark: str = ""
    to_check: bool = True


@dataclass(frozen=True)
class Banner:
    """A response's verdict."""

    text: str
    status: str


@dataclass(frozen=True)
class Code:
    """Lines to copy just as they are."""

    lines: Sequence[str]


@dataclass(frozen=True)
class AnswerPanel:
    """The top of a page: the answers, and beside them the warnings."""

    answers: Sequence[Answer]
    worries: Sequence[Worry] | None  # None where nothing was checked
    suspects: Sequence[SuspectList] = ()

    @property
    def needs_action(self) -> bool:
        """Say whether there is a warning, or a sample to check."""
        return bool(self.worries) or any(each.to_check for each in self.suspects)


@dataclass(frozen=True)
class Figures:
    """Figures side by side, each with its caption and downloads."""

    exhibits: Sequence[Exhibit]


@dataclass(frozen=True)
class Folded:
    """Elements that stay hidden until their title is clicked."""

    title: str
    elements: Sequence["PageElement"]


@dataclass(frozen=True)
class Definitions:
    """A list of terms, each with its meaning."""

    meanings: Mapping[str, str]


@dataclass(frozen=True)
class Bullets:
    """A bulleted list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Downloads:
    """Links to files, by name, that are embedded in the page."""

    files: Mapping[str, bytes]


@dataclass(frozen=True)
class SampleFinder:
    """A table of samples with a search box, whose rows are linked to the marks in the figures."""

    table: PageTable  # the page's script takes its first three columns for text, and its sixth for the error
    keys: Sequence[str]  # of its rows, as the figures' pointers have them
    spectra: Mapping[str, Any]  # see report/traces.py


# A string is a paragraph.
PageElement = (
    str
    | PageTable
    | Banner
    | Code
    | AnswerPanel
    | Figures
    | Folded
    | Definitions
    | Bullets
    | Downloads
    | SampleFinder
)


@dataclass(frozen=True)
class PageSection:
    """Elements under a heading. Links lead to it by `name`."""

    name: str
    title: str
    elements: Sequence[PageElement]


@dataclass(frozen=True)
class Chapter:
    """The sections for one of several responses. It stays folded until it is asked for."""

    name: str
    title: str
    gist: str  # shown beside the title, even while it is folded
    lead: Sequence[PageElement]
    sections: Sequence[PageSection]


def tabulate(
    caption: str,
    rows: Iterable[Record],
    columns: ColumnFormats,
    text_columns: int = 1,
    notes: Sequence[str] = (),
) -> PageTable:
    """Make a table with a line for each record, whose cells are made as `columns` says."""
    lines = []
    for row in rows:
        lines.append([cell(row) if callable(cell) else str(row[cell]) for cell in columns.values()])
    return PageTable(caption, list(columns), lines, text_columns, notes)


def fold(table: PageTable) -> Folded:
    """Hide a table under its caption."""
    return Folded(table.caption, [table])


def is_shown(element: PageElement) -> bool:
    """Tell whether an element holds anything. A page leaves out those that do not."""
    match element:
        case Folded(elements=inner):
            return any(is_shown(each) for each in inner)
        case PageTable(rows=held) | Figures(exhibits=held) | Bullets(items=held) | Downloads(files=held):
            return bool(held)
    return bool(element)
