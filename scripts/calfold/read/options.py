"""How a table named on the command line is written."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.cells.keys import OPTIONS


@dataclass(frozen=True)
class ReadOptions:
    """The format keys of a study. Messages name each as an option: --sheet, --header-row and so on."""

    sheet: str | None = None
    id: str | None = None
    layout: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: str | None = None
    variable: str | None = None
    axis_variable: str | None = None
    interpolate: bool = False

    def source(self, path: Path) -> Source:
        """Return the file with these options, checked as a study's keys would be."""
        try:
            return Source.model_validate({"path": path, **self.given()}, context={"folder": Path.cwd()})
        except ValidationError as failure:
            error = failure.errors()[0]
            key = str(error["loc"][0])
            message = error["msg"].removeprefix("Value error, ")
            if key != "path":
                message = f"{getattr(OPTIONS, key)}: {message}"
            raise InputError(message) from None

    def given(self) -> dict[str, Any]:
        """Return the options that were set, by key."""
        return {key: value for key, value in asdict(self).items() if value not in (None, False)}
