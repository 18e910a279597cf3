"""What a model file states about itself. Nothing here bears on a prediction."""

from dataclasses import replace

import pandas as pd

from calfold.calibration.assessment import Calibration
from calfold.calibration.disclosure import with_disclosure
from calfold.calibration.fingerprints import Fingerprints, take_fingerprints
from calfold.calibration.info import ModelInfo, StatedError
from calfold.calibration.result import Fit
from calfold.designs.plan.models import looks_designed
from calfold.methods.study import Study
from calfold.metrics.definitions import rmse
from calfold.metrics.table import RMSE_NAMES
from calfold.results.outcome import ResponseOutcome
from calfold.results.tables.choices import describe_candidate
from calfold.results.tables.records import records
from calfold.split.block import Block

_FEWEST_SPECIMENS = 20  # of a prediction block whose RMSEP is steady enough to set control limits


def describe_stored(
    study: Study, response: ResponseOutcome, model: str, metrics: pd.DataFrame, version: str
) -> ModelInfo:
    """Gather what a model's file states. `metrics` are those of this response."""
    outcome = response.models[model]
    choice = outcome.chosen.choice
    info = ModelInfo(
        response=response.name,
        unit=study.data.responses[response.name].unit,
        model=model,
        method=study.models[model].method,
        **describe_candidate(outcome.chosen, choice.chain, choice.setting),
        version=version,
        error=_stated_error(metrics, model),
        new_season_error=_new_season_error(outcome.fit, response),
        input_order=list(response.calibration.input_order) or None,
    )
    return describe_rows(info, study, response.calibration, outcome.fit.calibration)


def describe_rows(info: ModelInfo, study: Study, fitted: Block, calibration: Calibration) -> ModelInfo:
    """Add to `info` all that follows from the rows that the model was `fitted` on."""
    y = fitted.references[info.response]
    info = replace(
        info,
        n_fitted=len(y),
        n_samples=len(set(fitted.specimens.tolist())),
        reference_range=[float(y.min()), float(y.max())],
        fitted_on=_fingerprints(study, fitted, calibration),
    )
    return with_disclosure(info, calibration)


def _fingerprints(study: Study, fitted: Block, calibration: Calibration) -> list[Fingerprints] | None:
    """Take the fingerprints of the rows, unless they are an experiment's, where a repeat is a new run."""
    is_experiment = study.optimise or calibration.design is not None or looks_designed(fitted)
    if is_experiment and fitted.predictors.kind == "named":
        return None
    return take_fingerprints(fitted.X, fitted.predictors) or None


def _new_season_error(fit: Fit, response: ResponseOutcome) -> StatedError | None:
    """Return the RMSE in seasons that were left out, if it is clearly larger than the usual one."""
    if fit.seasons is None or fit.calibration.new_season is None:
        return None
    y = response.calibration.references[response.name]
    return StatedError("RMSECV", rmse(y, fit.seasons.predictions), fit.seasons.folds.source, len(y))


def _stated_error(metrics: pd.DataFrame, model: str) -> StatedError | None:
    """Pick the best-held-out RMSE that rests on enough specimens."""
    rows = metrics[(metrics["model"] == model) & metrics["metric"].isin(RMSE_NAMES.values())]
    by_source = {row["source"]: row for row in records(rows.dropna(subset="value"))}
    sources = ["prediction", "double-cv", "cv"]
    if "prediction" in by_source and by_source["prediction"]["n_units"] < _FEWEST_SPECIMENS:
        sources = ["double-cv", "cv", "prediction"]
    for source in sources:
        if source in by_source:
            row = by_source[source]
            return StatedError(row["metric"], float(row["value"]), source, row["n"])
    return None
