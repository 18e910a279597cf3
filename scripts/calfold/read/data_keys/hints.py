"""What the user says of a table that is to be surveyed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from calfold.read.tables.data_frame import FrameTable


@dataclass(frozen=True)
class SurveyHints:
    """What the user says of the table."""

    responses: Sequence[str]
    references: dict[str, Any] | None = None  # the keys of data.references
    missing: Sequence[str] = ()
    spectrum: str | None = None  # of several in a row: its prefix, or its place from 1
    text_factors: bool = True
    stated: Mapping[str, Any] = field(default_factory=dict)  # keys of `data`, which stand as they are
    reserved: Sequence[str] = ()  # the columns that the study names for its split, folds or blocks
    table: FrameTable | None = None  # in memory; it stands in for the file

    def stated_predictors(self) -> list[str]:
        """Return the names that are stated under data.predictors, or none where that is no list."""
        predictors = self.stated.get("predictors")
        return [name for name in predictors if isinstance(name, str)] if isinstance(predictors, list) else []
