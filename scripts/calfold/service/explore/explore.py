"""Read scans that have no references, screen them, and choose some."""

from typing import Any

import numpy as np
import pandas as pd

from calfold.base.arrays import Ints
from calfold.base.errors import InputError
from calfold.base.names import distinct_names, list_names
from calfold.calibration.assessment import Calibration, name_flags
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import apply_chain
from calfold.read.options import ReadOptions
from calfold.read.scans import Scans, read_scans
from calfold.service.explore.choosing import choose_samples
from calfold.service.explore.chunks import evenly_spaced
from calfold.service.explore.exploration import Exploration
from calfold.service.explore.faults import CheckedScans, check_scans
from calfold.service.explore.screening import Screening, screen
from calfold.service.inputs import open_data
from calfold.service.model import StoredModel
from calfold.service.predict.assess import FAILED, explain_flag

_MOST_CHOSEN = 5000
_SOUND_SHOWN = 60  # spectra in the figure
_ODD_SHOWN = 10
_REASONS = {
    "spike": "it has a spike or is noisy",
    "signal": "its signal has another size than the others'",
    "T2": "it is extreme along the components",
    "Q": "it has features that the others lack",
}


def explore_scans(data: Any, model: StoredModel | None, choose: int, options: ReadOptions) -> Exploration:
    """Screen the scans in `data`, and choose this many samples. A model's preprocessing is applied first."""
    if not 0 <= choose <= _MOST_CHOSEN:
        raise InputError(f"--choose is {choose}. Give a number of samples up to {_MOST_CHOSEN:,}.")
    calibration = model.calibration if model else None
    if calibration and calibration.takes.kind == "named":
        columns = "more than one spectrum or on covariates" if calibration.takes.blocks else "named columns"
        raise InputError(f"--model was fitted on {columns}, and explore is for one spectrum. Leave it out.")
    scans = read_scans(open_data(data, model, options), calibration.takes if calibration else None)
    checked = check_scans(scans, calibration)
    screening = screen(scans.X, checked.rows, calibration.seen if calibration else np.asarray)
    chosen = choose_samples(scans, checked.rows, screening, calibration, choose) if choose else []
    table = _scan_table(scans, checked, screening, chosen)
    notes = list(scans.notes)
    if scans.metadata:
        notes.append(f"Not part of the spectrum: {list_names(list(scans.metadata))}.")
    return Exploration(
        name=scans.table.name,
        predictors=scans.predictors,
        table=table,
        chosen=table.loc[chosen].drop(columns="chosen"),
        loadings=_loadings(scans, checked.rows, screening, calibration),
        shares=screening.shares,
        limits=screening.limits,
        spectra=_spectra_to_show(scans, checked.rows, table),
        with_model=calibration is not None,
        notes=tuple(notes),
    )


def _component_names(screening: Screening) -> list[str]:
    return [f"PC{index + 1}" for index in range(len(screening.shares))]


def _scan_table(scans: Scans, checked: CheckedScans, screening: Screening, chosen: list[int]) -> pd.DataFrame:
    """Return a row for each scan: what is odd about it, its scores and distances, and the user's columns."""
    flag = np.full(len(scans.X), "", dtype=object)
    reason = np.full(len(scans.X), "", dtype=object)
    flag[checked.rows] = name_flags(screening.flags)
    for row in np.flatnonzero(flag != ""):
        reason[row] = explain_flag(flag[row], _REASONS)
    flag[list(checked.faults)] = FAILED
    reason[list(checked.faults)] = list(checked.faults.values())

    table = pd.DataFrame({"sample": scans.samples, "odd": flag != "", "flag": flag, "reason": reason})
    table.insert(1, "chosen", table.index.isin(chosen))
    if checked.prediction is not None:
        table = table.assign(prediction=checked.prediction, outside=checked.outside)
    scores = pd.DataFrame(screening.scores, index=checked.rows, columns=_component_names(screening))
    table = table.join(scores.assign(T2=screening.t2, Q=screening.q))
    headers = distinct_names(scans.metadata, table.columns)
    return table.join(pd.DataFrame(dict(zip(headers, scans.metadata.values(), strict=True))))


def _loadings(
    scans: Scans, rows: Ints, screening: Screening, calibration: Calibration | None
) -> pd.DataFrame:
    """Return each component's loadings at unit length, by the wavelengths that the preprocessing leaves."""
    if calibration is None:
        axis = axis_of(scans.predictors)
    else:
        one_scan = calibration.transferred(scans.X[rows[:1]])
        _, axis = apply_chain(calibration.preprocessing.steps, one_scan, axis_of(calibration.predictors))
    projection = screening.projection
    assert projection.loadings is not None
    return pd.DataFrame(
        projection.loadings / projection.deviations,
        index=pd.Index(axis.positions, name="wavelength"),
        columns=_component_names(screening),
    )


def _spectra_to_show(scans: Scans, rows: Ints, table: pd.DataFrame) -> pd.DataFrame:
    """Return the raw spectra of some sound scans from all through the file, and of the first odd ones."""
    is_odd = table["odd"].to_numpy()[rows]
    shown = np.union1d(evenly_spaced(rows[~is_odd], _SOUND_SHOWN), rows[is_odd][:_ODD_SHOWN])
    return pd.DataFrame(scans.X[shown], index=shown, columns=list(scans.predictors.names))
