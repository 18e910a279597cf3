"""The `split` and `folds` sections."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictFloat, StrictInt

from calfold.config.section import Section, listed
from calfold.config.source import StudyPath


def _count_or_fraction(size: float) -> float:
    """Return the size of a prediction block, if it is a count of rows or a fraction."""
    if 0 < size < 1 or (isinstance(size, int) and size >= 1):
        return size
    raise ValueError(f"size is {size}. Give a whole number of rows, or a fraction between 0 and 1.")


class _Split(Section):
    sealed: bool = False
    """Run everything, but leave the prediction block unscored."""


class _SizedSplit(_Split):
    size: Annotated[StrictInt | StrictFloat, AfterValidator(_count_or_fraction)] = 0.25
    """Rows in the prediction block: a count, or a fraction, which rounds up."""


class SizedSplit(_SizedSplit):
    """Hold out the last rows, random samples, or those chosen by the distances between their predictors."""

    method: Literal["tail", "random", "duplex", "kennard-stone"]


class ResponseSplit(_SizedSplit):
    """Hold out samples chosen with the help of a response."""

    method: Literal["spxy", "sorted"]
    response: str | None = None
    """The response that guides the split. By default, the first."""


class ColumnSplit(_Split):
    """A column of the table marks the prediction block."""

    method: Literal["column"]
    column: str
    """The column's header."""
    prediction: Annotated[
        tuple[str, ...], BeforeValidator(listed, json_schema_input_type=str | float | list[str | float])
    ]
    """The value or values that mark the prediction block. All other rows calibrate."""


class FileSplit(_Split):
    """The prediction block is a file or sheet of its own."""

    method: Literal["file"]
    path: StudyPath | None = None
    """The file. By default, the workbook at `data.path`."""
    sheet: str | None = None
    """The sheet, in a workbook."""


class NoSplit(_Split):
    """All rows calibrate."""

    method: Literal["none"]


class KFolds(Section):
    """k folds: runs of neighbouring samples, or sample i in fold i mod k."""

    method: Literal["contiguous", "venetian"]
    k: StrictInt = Field(default=10, ge=2)
    """The number of folds."""


class RandomFolds(Section):
    """k folds of shuffled samples."""

    method: Literal["random"]
    k: StrictInt = Field(default=10, ge=2)
    """The number of folds."""
    repeats: StrictInt = Field(default=1, ge=1, le=1000)
    """How many times to shuffle and cross-validate."""


class LeaveOneOut(Section):
    """One fold for each sample. `group` is the same, and insists on `data.group`."""

    method: Literal["loo", "group"]


class ColumnFolds(Section):
    """A column of the table names each row's fold."""

    method: Literal["column"]
    column: str
    """The column's header."""


SplitConfig = Annotated[
    SizedSplit | ResponseSplit | ColumnSplit | FileSplit | NoSplit, Field(discriminator="method")
]
FoldsConfig = Annotated[KFolds | RandomFolds | LeaveOneOut | ColumnFolds, Field(discriminator="method")]
