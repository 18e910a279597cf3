"""What `calfold explore` found."""

from dataclasses import dataclass

import pandas as pd

from calfold.base.arrays import Floats
from calfold.base.names import list_names
from calfold.base.wording import count
from calfold.read.dataset import Predictors


@dataclass(frozen=True, repr=False)
class Exploration:
    name: str  # of the data
    predictors: Predictors
    table: pd.DataFrame  # a row for each scan
    chosen: pd.DataFrame  # some of those rows, the most useful first
    loadings: pd.DataFrame  # by wavelength, a column for each component
    shares: Floats  # of the variance
    limits: tuple[float, float]  # of T² and Q
    spectra: pd.DataFrame  # some raw ones, by row of the table
    with_model: bool
    notes: tuple[str, ...]

    @property
    def odd(self) -> pd.DataFrame:
        return self.table[self.table["odd"]]

    @property
    def summary(self) -> list[str]:
        odd, chosen = (each["sample"].tolist() for each in (self.odd, self.chosen))
        lines = [
            f"{count(len(self.table), 'scan')}. {count(len(self.shares), 'principal component')}: "
            f"{self.shares.sum():.2%} of the variance.",
            f"{count(len(odd), 'odd scan')}: {list_names(odd, 12)}." if odd else "No scan is odd.",
        ]
        if self.with_model:
            lines.append(f"{self.table['outside'].sum():,} outside the model's calibration.")
        if chosen:
            why = (
                "adding most to the calibration" if self.with_model else "each typical of a part of the data"
            )
            lines.append(f"{len(chosen):,} chosen, {why}: {list_names(chosen, 12)}.")
        return lines
