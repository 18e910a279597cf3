"""One response's samples with the winner's errors and distances, the worst first."""

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.results.outcome import ResponseOutcome
from calfold.results.verdict.findings import Findings
from calfold.validate.binding import model_inputs

_LARGEST_ERRORS = 8  # samples whose spectra are kept for their errors
_FARTHEST = 4  # and for their distances
_ROWS_IN_A_PAGE = 24_000
_FEWEST_ROWS_IN_A_TABLE = 100
_MOST_ROWS_IN_A_TABLE = 3000


def with_limits(findings: Findings) -> pd.DataFrame:
    """Return the winner's diagnostics, with each row's `T2_limit`, `Q_limit` and `excess`.

    The excess is the larger of T² and Q, as a multiple of its limit.
    """
    rows = findings.rows("diagnostics", model=findings.model)
    limits = findings.rows("limits", model=findings.model).iloc[-1]
    is_new = rows["source"] == "prediction"
    t2 = np.where(is_new, float(limits["T2_new"]), float(limits["T2_calibration"]))
    q = np.where(is_new, float(limits["Q"]), float(limits["Q_calibration"]))
    rows = rows.assign(T2_limit=t2, Q_limit=np.where(q > 0, q, np.nan))
    return rows.assign(excess=np.fmax(rows["T2"] / rows["T2_limit"], rows["Q"] / rows["Q_limit"]))


def ranked_samples(findings: Findings) -> pd.DataFrame:
    """Return each sample's diagnostics and error, the largest error first. `source` is the block."""
    errors = pd.concat([findings.predicted(findings.model, source) for source in findings.error_sources])
    rows = with_limits(findings).merge(errors[["row", "reference", "prediction", "error"]], on="row")
    return rows.sort_values("error", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def listed(findings: Findings, ranked: pd.DataFrame) -> pd.DataFrame:
    """Keep as many ranked samples as a page has room for.

    The flagged come first, but leave half of the room for the largest errors.
    """
    responses = len(findings.results.study.data.responses)
    room = int(np.clip(_ROWS_IN_A_PAGE // responses, _FEWEST_ROWS_IN_A_TABLE, _MOST_ROWS_IN_A_TABLE))
    flagged = ranked[ranked["flag"] != ""].nlargest(room // 2, "excess").index
    largest_errors = ranked.index.difference(flagged)[: room - len(flagged)]
    return ranked.loc[flagged.union(largest_errors)]


def worst_inputs(findings: Findings, response: ResponseOutcome) -> dict[int, Floats]:
    """Return the spectra of the samples with the largest errors and distances, by row."""
    if not findings.has_spectra:
        return {}
    ranked = ranked_samples(findings)
    rows = [*ranked["row"][:_LARGEST_ERRORS], *ranked.nlargest(_FARTHEST, "excess")["row"]]
    spectra: dict[int, Floats] = {}
    for block in (response.calibration, response.prediction):
        worst = block.take(np.flatnonzero(np.isin(block.rows, rows)))
        inputs = model_inputs(worst, findings.calibration.predictors)
        spectra.update(zip(worst.rows.tolist(), inputs, strict=True))
    return spectra
