"""The analysis of variance of a least-squares fit, on the fitted scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from calfold.base.arrays import Floats
from calfold.base.notes import Note
from calfold.base.specimens import identical_rows, specimen_means
from calfold.methods.linear import Linear
from calfold.metrics.inference import ALPHA

RESIDUAL = "residual"
LACK_OF_FIT = "lack of fit"
PURE_ERROR = "pure error"
REST_OF_RESIDUAL = "rest of residual"

NamedTerms = Sequence[tuple[str, list[int]]]  # each term's name, and its columns of X


@dataclass(frozen=True)
class AnovaRow:
    """A row of anova.csv."""

    term: str
    df: int
    SS: float
    MS: float
    F: float = math.nan
    p_value: float = math.nan
    error: str = ""  # the row that it is tested against
    error_df: int | None = None


@dataclass(frozen=True)
class SumOfSquares:
    """A source of variation."""

    name: str
    df: int
    value: float

    def row(self) -> AnovaRow:
        """Return its row, without a test."""
        return AnovaRow(self.name, self.df, self.value, self.value / self.df if self.df else math.nan)


@dataclass(frozen=True)
class Partition:
    """The variance of z, split by least squares on the centred X = QR."""

    z: Floats  # centred
    Q: Floats
    R_inverse: Floats
    residuals: Floats
    model: SumOfSquares
    residual: SumOfSquares
    total: SumOfSquares

    def is_rounding(self, ss: float) -> bool:
        """Tell whether a sum of squares is undefined, or no more than the rounding error of an exact fit."""
        return not ss > 1e-24 * self.total.value

    def test(self, source: SumOfSquares, error: SumOfSquares) -> AnovaRow:
        """Return a source's row, with its F test against an error."""
        row = source.row()
        F = math.nan
        if error.df and not self.is_rounding(error.value):
            F = row.MS / (error.value / error.df)
        return AnovaRow(row.term, row.df, row.SS, row.MS, F, fdtrc(row.df, error.df, F), error.name, error.df)

    def pure_error(self, inputs: Floats) -> SumOfSquares | None:
        """Return the variation among runs with the same inputs; None unless lack of fit can be tested."""
        settings = identical_rows(inputs)
        df = len(self.z) - settings.max() - 1
        if not 0 < df < self.residual.df:
            return None
        deviations = self.z - specimen_means(self.z, settings)[settings]
        return SumOfSquares(PURE_ERROR, df, float(np.square(deviations).sum()))


def partition_variance(X: Floats, z: Floats) -> Partition:
    """Split the variance of z into what X (n, p) explains and the residual."""
    n, p = X.shape
    Q, R = np.linalg.qr(X - X.mean(axis=0))
    z = z - z.mean()
    effects = Q.T @ z
    residuals = z - Q @ effects
    return Partition(
        z=z,
        Q=Q,
        R_inverse=np.linalg.inv(R),
        residuals=residuals,
        model=SumOfSquares("model", p, float(effects @ effects)),
        residual=SumOfSquares(RESIDUAL, n - p - 1, float(residuals @ residuals)),
        total=SumOfSquares("total", n - 1, float(z @ z)),
    )


def analysis_of_variance(
    partition: Partition,
    linear: Linear,
    terms: NamedTerms,
    pure_error: SumOfSquares | None,
    further_tests: Sequence[AnovaRow] = (),
) -> list[AnovaRow]:
    """Test the model, each term by its partial sum of squares, and any lack of fit."""
    residual = partition.residual
    rows = [partition.test(partition.model, residual)]
    for name, columns in terms:
        ss = wald(linear.coefficients[columns], partition.R_inverse[columns])
        rows.append(partition.test(SumOfSquares(name, len(columns), ss), residual))
    rows.append(residual.row())
    if pure_error is None:
        return [*rows, *further_tests, partition.total.row()]
    lack = SumOfSquares(LACK_OF_FIT, residual.df - pure_error.df, max(residual.value - pure_error.value, 0))
    return [*rows, partition.test(lack, pure_error), *further_tests, pure_error.row(), partition.total.row()]


def wald(b: Floats, L: Floats) -> float:
    """Return bᵀ (L Lᵀ)⁻¹ b."""
    return float(np.square(np.linalg.lstsq(L, b)[0]).sum())


def find_test(anova: Sequence[AnovaRow], name: str) -> AnovaRow | None:
    """Find a test of the residual's parts, such as lack of fit, though a factor may have the same name."""
    tests = (row for row in anova if row.term == name and row.error in (PURE_ERROR, REST_OF_RESIDUAL))
    return next(tests, None)


def lack_of_fit_notes(anova: Sequence[AnovaRow]) -> list[Note]:
    """Warn of a significant lack of fit."""
    test = find_test(anova, LACK_OF_FIT)
    if test is None or not test.p_value < ALPHA:
        return []
    text = f"The lack of fit is significant (p = {test.p_value:.2g}): terms are missing."
    return [Note("lack of fit", text, warning=True)]
