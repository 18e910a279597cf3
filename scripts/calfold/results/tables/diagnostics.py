"""diagnostics.csv and limits.csv: how unusual each sample is, and where the unusual begins."""

import pandas as pd

from calfold.calibration.assessment import LEVELS, Domain
from calfold.results.outcome import ResponseOutcome
from calfold.results.tables.predictions import identify_rows


def diagnostic_table(response: ResponseOutcome, sign: int) -> pd.DataFrame:
    """Return a row for each model and sample. `sign` is that of the study's convention for errors."""
    parts = []
    for model, outcome in response.models.items():
        columns = identify_rows(response, model, "calibration")
        for name, values in vars(outcome.fit.diagnostics).items():
            columns[name] = sign * values if "residual" in name else values
        parts.append(pd.DataFrame(columns))
        assessment = outcome.assessment
        if assessment is not None:
            columns = identify_rows(response, model, "prediction")
            columns.update(T2=assessment.t2, Q=assessment.q, flag=assessment.flag)
            parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


def limit_table(domain: Domain) -> pd.DataFrame:
    """Return a model's limits of T² and Q, with a row for each confidence level."""
    return pd.DataFrame(
        {
            "level": LEVELS,
            "T2_calibration": domain.t2_calibration,
            "T2_new": domain.t2_new,
            "Q_calibration": domain.q_calibration,
            "Q": domain.q,
            "dimensions": domain.projection.rotations.shape[1],
            "n": domain.n,
        }
    )
