"""One response's samples with the winner's errors and distances, the worst first."""

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats
from calfold.results.outcome import ResponseOutcome
from calfold.results.results import Results
from calfold.results.verdict.findings import Findings
from calfold.validate.binding import model_inputs

LIMITS = {"calibration": ("T2_calibration", "Q_calibration"), "prediction": ("T2_new", "Q")}
_LARGEST_ERRORS, _FARTHEST = 8, 4  # samples whose spectra are kept
_ROWS_IN_A_PAGE, _ROWS_IN_A_TABLE = 24_000, (100, 3000)


def with_limits(findings: Findings) -> pd.DataFrame:
    """The winner's diagnostics. `excess` is the larger of T² and Q, as a multiple of its limit."""
    rows = findings.rows("diagnostics", model=findings.model)
    limits = findings.rows("limits", model=findings.model).iloc[-1]
    both = np.array([[limits[name] for name in names] for names in LIMITS.values()], float)
    t2, q = both[(rows["source"] == "prediction").to_numpy(int)].T
    rows = rows.assign(T2_limit=t2, Q_limit=np.where(q > 0, q, np.nan))
    return rows.assign(excess=np.fmax(rows["T2"] / rows["T2_limit"], rows["Q"] / rows["Q_limit"]))


def ranked_samples(findings: Findings) -> pd.DataFrame:
    """By the size of the error. `source` is the block."""
    errors = pd.concat([findings.predicted(findings.model, source) for source in findings.error_sources])
    rows = with_limits(findings).merge(errors[["row", "reference", "prediction", "error"]], on="row")
    return rows.sort_values("error", key=np.abs, ascending=False, kind="stable", ignore_index=True)


def listed(findings: Findings, ranked: pd.DataFrame) -> pd.DataFrame:
    """As many as a page has room for. The flagged come first, but leave a half for the largest errors."""
    room = int(np.clip(_ROWS_IN_A_PAGE // len(findings.results.study.data.responses), *_ROWS_IN_A_TABLE))
    flagged = ranked[ranked["flag"] != ""].nlargest(room // 2, "excess").index
    return ranked.loc[flagged.union(ranked.index.difference(flagged)[: room - len(flagged)])]


def worst_inputs(results: Results, response: ResponseOutcome) -> dict[int, Floats]:
    """The spectra of the samples with the largest errors and distances, by row."""
    findings = Findings(results, response.name)
    if not findings.has_spectra:
        return {}
    ranked = ranked_samples(findings)
    rows = [*ranked["row"][:_LARGEST_ERRORS], *ranked.nlargest(_FARTHEST, "excess")["row"]]
    found: dict[int, Floats] = {}
    for block in (response.calibration, response.prediction):
        block = block.take(np.flatnonzero(np.isin(block.rows, rows)))
        found |= zip(block.rows.tolist(), model_inputs(block, findings.calibration.predictors), strict=True)
    return found
