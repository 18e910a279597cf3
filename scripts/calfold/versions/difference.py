"""Measure how far a stored table is from the one that it should be."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from calfold.base.cells import as_text
from calfold.split.block import Split

TOLERANCE = 1e-6

# The columns that say what a row is about.
_KEYS = (
    "response",
    "model",
    "source",
    "metric",
    "row",
    "repeat",
    "preprocessing",
    "setting",
    "shuffle",
    "term",
)
_IN_RESPONSE_UNIT = (
    "reference",
    "prediction",
    "error",
    "lower",
    "upper",
    "value",
    "RMSEC",
    "RMSECV",
    "RMSEP",
)


@dataclass(frozen=True)
class Difference:
    """A relative difference between a stored number and the one expected, and where it is."""

    size: float  # infinite where text differs, or a row is missing
    place: str


def largest(differences: Iterable[Difference]) -> Difference:
    """Return the largest of some differences, or one of size zero if there are none."""
    return max([Difference(0.0, ""), *differences], key=lambda difference: difference.size)


def reference_deviations(split: Split) -> dict[object, float]:
    """Return the standard deviation of each response in the calibration block, by its name in the tables."""
    return {as_text(name): float(np.nanstd(y)) for name, y in split.calibration.references.items()}


def as_cells(table: pd.DataFrame) -> pd.DataFrame:
    """Turn a table into the text that its CSV file would hold."""
    return table.astype(object).fillna("").astype(str)


def table_difference(file: str, stored: pd.DataFrame, expected: pd.DataFrame, split: Split) -> Difference:
    """Find the cell in which two tables differ most. Both hold text, as `read_table` gives it.

    Words and keys must be equal. A number is set against itself or its column's scale, whichever is larger.
    """
    if len(stored) != len(expected) or list(stored) != list(expected):
        return Difference(np.inf, f"{file}, which has other rows or columns")
    if stored.empty:
        return Difference(0.0, file)
    stored = stored.reset_index(drop=True)
    expected = expected.reset_index(drop=True)
    sizes = pd.DataFrame(np.where(stored == expected, 0, np.inf), columns=stored.columns)
    for column in stored.columns:
        if not sizes[column].any() or column == "sample" or column in _KEYS:
            continue
        old = _numbers(stored[column])
        new = _numbers(expected[column])
        if old.shape != new.shape:
            continue
        if column in ("PC1", "PC2"):  # a principal component may come with either sign
            old = old.abs()
            new = new.abs()
        scale = _scale(file, stored, column, old.abs().max(axis=1), split)
        size = (old - new).abs().max(axis=1) / scale
        sizes[column] = np.minimum(sizes[column], size.fillna(np.inf))

    row, worst = divmod(int(sizes.to_numpy().argmax()), sizes.shape[1])
    keys = [f"{key} {stored[key][row]}" for key in _KEYS if key in stored and stored[key][row]]
    return Difference(float(sizes.to_numpy().max()), f"{file}, {sizes.columns[worst]} ({', '.join(keys)})")


def _numbers(cells: pd.Series) -> pd.DataFrame:
    """Read each cell as a row of numbers, since a cell may list several. A word becomes NaN."""
    return cells.str.split(expand=True).apply(pd.to_numeric, errors="coerce")


def _scale(file: str, stored: pd.DataFrame, column: str, magnitude: pd.Series, split: Split) -> pd.Series:
    """Return, for each row, the size against which a difference in this column is measured."""
    if column in _IN_RESPONSE_UNIT and file != "coefficients.csv":
        deviation = stored["response"].map(reference_deviations(split))
        if "metric" in stored:  # or else R² could be far off unnoticed, for a response in the thousands
            deviation = deviation.where(stored["unit"] != "1", deviation.clip(upper=1))
        return magnitude.fillna(0).clip(lower=deviation)
    owners = [stored[key] for key in ("response", "model") if key in stored]
    if owners:
        scale = magnitude.groupby(owners).transform("max")
    else:
        scale = pd.Series(magnitude.max(), index=magnitude.index)
    if column.endswith(("p_value", "_p")):
        return scale.clip(lower=1)
    return scale
