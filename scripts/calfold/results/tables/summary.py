"""summary.csv: each model at its chosen setting."""

import numpy as np
import pandas as pd

from calfold.config.study import WHOLE_PROCEDURE
from calfold.methods.study import Study
from calfold.metrics.table import describe_conventions
from calfold.results.outcome import ResponseOutcome
from calfold.results.tables.choices import describe_candidate, used_rule
from calfold.results.tables.records import Record
from calfold.validate.permutation import p_value


def summary_row(
    study: Study,
    response: ResponseOutcome,
    model: str,
    metrics: pd.DataFrame,
    stability: pd.DataFrame,
    permutations: pd.DataFrame,
) -> Record:
    """Sum up one model, from its response's `metrics` and `stability`, and its own `permutations`."""
    outcome = response.models[model]
    choice = outcome.chosen.choice
    wins = model == response.winner.model
    values = metrics.set_index(["model", "source", "metric"])["value"].to_dict()
    whole_procedure = values.get((WHOLE_PROCEDURE, "double-cv", "RMSECV"), np.nan)
    same_choice = stability[(stability["model"] == model) & stability["chosen"].astype(bool)]
    return {
        **describe_candidate(outcome.chosen, choice.chain, choice.setting),
        "winner": wins,
        "method": study.models[model].method,
        "rule": used_rule(outcome, study.selection.rule),
        "RMSEC": values[model, "calibration", "RMSEC"],
        "RMSECV": values[model, "cv", "RMSECV"],
        "RMSECV_double": values.get((model, "double-cv", "RMSECV"), np.nan),
        "RMSECV_double_winner": whole_procedure if wins else np.nan,
        "RMSEP": values.get((model, "prediction", "RMSEP"), np.nan),
        "reference_error": study.data.responses[response.name].reference_error or np.nan,
        "n_calibration": len(response.calibration.rows),
        "n_prediction": len(response.prediction.rows),
        "stability": np.nan if outcome.double is None else same_choice["share"].sum(),
        "permutation_p": _permutation_p(permutations),
        "permutations": len(permutations),
        "convention": describe_conventions(study.conventions),
    }


def _permutation_p(permutations: pd.DataFrame) -> float:
    """Return the p-value of a model's permutation test, or NaN if there was none."""
    if not len(permutations):
        return np.nan
    return p_value(permutations["observed"].iloc[0], permutations["RMSECV"].to_numpy(float))
