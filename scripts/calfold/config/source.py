"""Where a table is, and how it is written."""

import codecs
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo, field_validator

from calfold.base.names import suggest_name
from calfold.config.section import Section


def _resolve(path: Path, info: ValidationInfo) -> Path:
    """Only a study being loaded has a folder; one rebuilt from its dump needs no files."""
    folder = (info.context or {}).get("folder")
    if path == Path():
        raise ValueError("The path is empty. Name a file.")
    try:
        path = (folder or Path()) / path.expanduser()
        path = path.parent.resolve() / path.name  # a link keeps its own name and extension
        if folder and not path.exists():
            if not path.parent.is_dir():
                raise ValueError(f"{path} does not exist. Paths start from the study file's folder.")
            others = sorted(other.name for other in path.parent.iterdir() if other.name[0] != ".")
            raise ValueError(f"{path} does not exist. {suggest_name(path.name, others)}")
    except (OSError, RuntimeError) as error:
        raise ValueError(f"{path} cannot be opened: {error}") from None
    return path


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
    """The encoding of a text file, such as `cp1251`. UTF-8, UTF-16 and Windows-1252 need no key."""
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
        return (
            {"\t": "tab", "\\t": "tab", " ": "space"}.get(value, value) if isinstance(value, str) else value
        )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            if name is not None:
                "a".encode(codecs.lookup(name).name)
        except (LookupError, UnicodeError):
            raise ValueError(f'"{name}" is not a text encoding. Try cp1250, cp1251 or shift_jis.') from None
        return name
