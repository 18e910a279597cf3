"""The columns of one table that predictors are read from."""

from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats
from calfold.base.errors import InputError
from calfold.read.cells.interpolation import Interpolation
from calfold.read.dataset import Predictors
from calfold.read.tables.table import Table


@dataclass(frozen=True)
class PredictorColumns:
    """The predictors, and the columns of one table that they are read from."""

    predictors: Predictors
    columns: tuple[int, ...]  # in the order of the predictors, or of the interpolation's input
    spectral: frozenset[int]  # every wavelength column, used or not
    notes: tuple[str, ...] = ()
    interpolation: Interpolation | None = None
    spectra: tuple["PredictorColumns", ...] = ()  # each one's own, if the predictors are in blocks

    def values(self, X: Floats) -> Floats:
        """Return the numeric predictors, given the values in the `numeric` columns."""
        if any(each.interpolation for each in self.spectra):
            *blocks, covariates = np.hsplit(X, np.cumsum([len(each.columns) for each in self.spectra]))
            spectra = [each.values(block) for each, block in zip(self.spectra, blocks, strict=True)]
            return np.hstack([*spectra, covariates])
        return self.interpolation(X) if self.interpolation else X

    @property
    def categorical(self) -> dict[str, int]:
        """Return the column of each categorical predictor, in the order of the predictors."""
        names = self.predictors.names
        # They count from the end, since an interpolated spectrum before them has other columns than names.
        places = enumerate(names, start=-len(names))
        return {name: self.columns[place] for place, name in places if name in self.predictors.levels}

    @property
    def numeric(self) -> list[int]:
        """Return the columns that are read as numbers."""
        categorical = self.categorical.values()
        return [column for column in self.columns if column not in categorical]


def two_roles(table: Table, column: int, key: str, twice: bool) -> InputError:
    """Return the error for a column that is listed under `key` twice, or else has another role too."""
    role = "twice" if twice else "and is also a response, the ID, or a split or fold column"
    return InputError(f'{table.name}: "{table.names[column]}" is under {key} {role}. Remove it.')
