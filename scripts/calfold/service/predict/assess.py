"""Assess each row that allows it, and say in words why any other failed or is outside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from calfold.base.arrays import Bools, Floats, Ints
from calfold.calibration.assessment import Assessment, Calibration, Domain
from calfold.preprocessing.faults import RowError
from calfold.read.dataset import first_block_of

FAILED = "failed"  # the flag of a row that has no prediction
FLAT = "the spectrum is flat."
_REASONS = {
    "T2": "its make-up is extreme for this calibration (T² is {T2:.3g} times its limit)",
    "Q": "it has features that the calibration lacks (Q is {Q:.3g} times its limit)",
    "prediction": "the prediction is well beyond the calibration's references",
    "range": "it lies outside the design's region",
    "constraint": "it breaks one of the study's constraints",
    "covariate": "a covariate is well beyond its range in the calibration",
    "spike": "the spectrum has a spike or is noisy",
    "shift": "the spectrum is shifted along its axis",
    "signal": "the raw signal has another size than in the calibration: check its unit, gain and background",
}


@dataclass(frozen=True)
class AssessedRows(Assessment):
    """An assessment in which single rows may have failed. These have NaN for each number, and are outside."""

    reason: NDArray[np.object_]  # each row's flag, in words
    in_new_season: Bools  # where the interval is the wider one

    @property
    def failed(self) -> Bools:
        """Tell for each row whether it has no prediction."""
        return self.flag == FAILED


def assess_rows(
    calibration: Calibration,
    X: Floats,
    faults: Mapping[int, str],
    columns: Mapping[str, Sequence[str]] | None = None,
) -> AssessedRows:
    """Assess the rows of X (n, p). `faults` gives, by row, the reasons of those already known to fail.

    The `columns` of text beside X may say which season each row is from.
    """
    in_new_season = calibration.in_new_season(columns or {}, len(X))
    failures = dict(faults)
    rows, assessment = _assess_without_failures(calibration, X, in_new_season, failures)
    flag = np.full(len(X), "", dtype=object)
    reason = np.full(len(X), "", dtype=object)
    flag[rows] = assessment.flag
    scans = first_block_of(X, calibration.takes)
    is_spectrum = calibration.predictors.spectra and scans.shape[1] > 2
    finite = np.isfinite(assessment.prediction)
    t2_ratio, q_ratio = _over_their_limits(assessment, calibration.domain)
    for index in np.flatnonzero(assessment.outside | ~finite).tolist():
        row = int(rows[index])
        if is_spectrum and not np.ptp(scans[row]):
            failures[row] = FLAT
        elif not finite[index]:
            failures[row] = "its values are too large to compute with."
        else:
            reason[row] = explain_flag(flag[row], _REASONS).format(T2=t2_ratio[index], Q=q_ratio[index])
    failed = list(failures)
    flag[failed] = FAILED
    reason[failed] = list(failures.values())

    def for_every_row(values: Floats) -> Floats:
        column = np.full(len(X), np.nan)
        column[rows] = values
        column[failed] = np.nan
        return column

    return AssessedRows(
        prediction=for_every_row(assessment.prediction),
        lower=for_every_row(assessment.lower),
        upper=for_every_row(assessment.upper),
        t2=for_every_row(assessment.t2),
        q=for_every_row(assessment.q),
        flag=flag,
        reason=reason,
        in_new_season=in_new_season,
    )


def explain_flag(flag: str, reasons: Mapping[str, str]) -> str:
    """Put a row's flag, such as "T2, Q", into the words that `reasons` has for each name in it."""
    names = flag.split(", ")
    if "signal" in names:  # the others follow from it
        names = ["signal"]
    return "; ".join(reasons[name] for name in names) + "."


def _assess_without_failures(
    calibration: Calibration, X: Floats, in_new_season: Bools, failures: dict[int, str]
) -> tuple[Ints, Assessment]:
    """Return the rows that can be assessed, and their assessment. Any that a step refuses join `failures`."""
    while True:
        rows = np.delete(np.arange(len(X)), list(failures))
        try:
            with np.errstate(all="ignore"):
                return rows, calibration.assess(X[rows] if failures else X, in_new_season[rows])
        except RowError as error:
            refused = rows[[error.row, *error.others]].tolist()
            failures.update(dict.fromkeys(refused, f"{error}."))


def _over_their_limits(assessment: Assessment, domain: Domain) -> tuple[Floats, Floats]:
    """Return T² and Q, each divided by the limit past which it is flagged."""
    with np.errstate(all="ignore"):
        return assessment.t2 / domain.t2_new[-1], assessment.q / domain.q[-1]
