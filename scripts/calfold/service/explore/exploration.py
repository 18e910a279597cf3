"""What `calfold explore` found."""

from dataclasses import dataclass

import pandas as pd

from calfold.base.arrays import Floats
from calfold.base.names import list_names
from calfold.base.wording import count
from calfold.read.dataset import Predictors

_MOST_NAMED = 12


@dataclass(frozen=True, repr=False)
class Exploration:
    """The principal components of some scans, the odd ones among them, and the samples that were chosen."""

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
        """Return the table's rows of the odd scans."""
        return self.table[self.table["odd"]]

    @property
    def summary(self) -> list[str]:
        """Return a line on the components, one on the odd scans, and any on the model and the choice."""
        lines = [
            f"{count(len(self.table), 'scan')}. {count(len(self.shares), 'principal component')}: "
            f"{self.shares.sum():.2%} of the variance."
        ]
        if odd := self.odd["sample"].tolist():
            lines.append(f"{count(len(odd), 'odd scan')}: {list_names(odd, _MOST_NAMED)}.")
        else:
            lines.append("No scan is odd.")
        if self.with_model:
            lines.append(f"{self.table['outside'].sum():,} outside the model's calibration.")
            why_chosen = "adding most to the calibration"
        else:
            why_chosen = "each typical of a part of the data"
        if chosen := self.chosen["sample"].tolist():
            lines.append(f"{len(chosen):,} chosen, {why_chosen}: {list_names(chosen, _MOST_NAMED)}.")
        return lines
