"""Where a table is, and how it is written."""

import codecs
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from calfold.base.names import suggest_name
from calfold.config.section import Section

_BLANK_SEPARATORS = {"\t": "tab", "\\t": "tab", " ": "space"}


def _resolve(path: Path, info: ValidationInfo) -> Path:
    """Make a path absolute, starting from the study file's folder, and check that it exists.

    Only a study being loaded has a folder. One rebuilt from its dump needs no files.
    """
    folder = (info.context or {}).get("folder")
    if path == Path():
        raise ValueError("The path is empty. Name a file.")
    try:
        path = (folder or Path()) / path.expanduser()
        path = path.parent.resolve() / path.name  # a link keeps its own name and extension
        if folder and not path.exists():
            raise ValueError(f"{path} does not exist. {_suggest_path(path)}")
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be opened: {error}") from None
    return path


def _suggest_path(path: Path) -> str:
    """Return a sentence that helps to correct a path that does not exist."""
    if not path.parent.is_dir():
        return "Paths start from the study file's folder."
    others = sorted(other.name for other in path.parent.iterdir() if not other.name.startswith("."))
    return suggest_name(path.name, others)


StudyPath = Annotated[Path, AfterValidator(_resolve)]
Layout = Literal["samples-in-rows", "samples-in-columns"]
Separator = Literal[",", ";", "tab", "|", "space"]


class Source(Section):
    """Where a table is, and how it is written."""

    path: StudyPath
    """A text table, workbook, MATLAB file or folder of spectra, relative to the study file."""
    sheet: str | None = None
    """The sheet of a workbook. Needed only where several could be meant."""
    id: str | None = None
    """The column of sample IDs. By default, one that is clearly so, or else row numbers."""
    layout: Layout = "samples-in-rows"
    """Whether each sample is a row or a column."""
    encoding: str | None = None
    """The encoding of a text file, such as `cp1251`. It is found from the file unless given."""
    separator: Separator | None = None
    """What stands between the cells of a text file. Found from the file by default."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Found from the file by default. Once set, the other mark may group thousands."""
    header_row: Annotated[int, Field(ge=1)] | Literal["none"] | None = None
    """The number of the row that holds the column names, or `none`. Found from the file by default."""
    variable: str | None = None
    """The matrix in a MATLAB file. Write `name.field` for a field of a struct."""
    axis_variable: str | None = None
    """The vector in a MATLAB file that holds the wavelengths."""
    interpolate: bool = False
    """Interpolate spectra whose axes differ by half a step or more. Smaller differences need no key."""

    @field_validator("separator", mode="before")
    @classmethod
    def _name_blank_separators(cls, value: object) -> object:
        """Take a tab or a space that was typed as itself."""
        if isinstance(value, str):
            return _BLANK_SEPARATORS.get(value, value)
        return value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        """Return the name of an encoding, if Python can read text in it."""
        if name is None:
            return None
        try:
            "a".encode(codecs.lookup(name).name)  # some codecs, such as base64, are not for text
        except (LookupError, UnicodeError):
            raise ValueError(f'"{name}" is not a text encoding. Try cp1250, cp1251 or shift_jis.') from None
        return name
