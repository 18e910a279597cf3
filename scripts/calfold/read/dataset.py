"""What reading hands to the later stages."""

from dataclasses import dataclass, field
from typing import Literal

from calfold.arrays import Bools, Floats


@dataclass(frozen=True)
class Predictors:
    """The columns of X, in the file's order."""

    names: tuple[str, ...]
    kind: Literal["wavelengths", "headerless", "named"]
    axis: tuple[float, ...] | None = None  # wavelengths; 1, 2, … when headerless; None when named
    unit: str = ""  # of the axis, where the headers give one
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # categorical: X holds the level's index
    width: int = 0  # when headerless: the file's count of value columns, of which a range may be used


@dataclass(frozen=True)
class Dataset:
    """Every input row, in input order. The rows of a separate prediction file come last."""

    X: Floats  # (n, p); finite, except in excluded rows
    predictors: Predictors
    samples: tuple[str, ...]
    has_id: Bools  # False where the ID was generated, and so links nothing
    references: dict[str, Floats]  # by the config's name for the response; NaN where missing
    metadata: dict[str, tuple[str, ...]]  # by header: other columns as stripped text
    excluded: dict[int, str]  # row index: reason
    n_from_prediction_file: int = 0
    notes: tuple[str, ...] = ()  # for the report, such as unmatched IDs
