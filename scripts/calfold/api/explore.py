"""`calfold.explore`: look at scans before they have references, and choose some."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from calfold.api.service import Model, open_data, open_model
from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.specimens import number_by_first_row, specimen_means
from calfold.base.wording import count
from calfold.calibration.assessment import Calibration, name_flags
from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import apply_chain
from calfold.read.new_samples import distinct_names
from calfold.read.options import ReadOptions
from calfold.read.scans import Scans, read_scans
from calfold.service.explore.choosing import farthest_points, novelty, typical_points
from calfold.service.explore.exploration import Exploration
from calfold.service.explore.screening import Screening, evenly, in_chunks, screen
from calfold.service.predict.reasons import FAILED, assess_rows

_SHOWN, _ODD_SHOWN, _MOST_CHOSEN = 60, 10, 5000
_REASONS = {
    "spike": "it has a spike or is noisy",
    "signal": "its signal has another size than the others'",
    "T2": "it is extreme along the components",
    "Q": "it has features that the others lack",
}


class Explored(Exploration):
    """`table` has a row for each scan; `odd` and `chosen` are some of them."""

    def save(self, folder: str | Path) -> Path:
        """Write the page, the tables and the figures, in place of those of an earlier call."""
        from calfold.report.exploring import write_exploration
        from calfold.versions.replacing import replacing

        with replacing(Path(folder), "explore.html") as new:
            write_exploration(self, new)
        if not len(self.chosen):
            (Path(folder) / "chosen.csv").unlink(missing_ok=True)  # it would pass for this call's
        return Path(folder) / "explore.html"

    def __repr__(self) -> str:
        return "\n".join(self.summary)


def explore(
    data: Any, choose: int = 0, model: Model | None = None, *, response: str | None = None, **options: Any
) -> Explored:
    """`data` is a path, a DataFrame or an array. With a `model`, the scans are seen as it sees them."""
    if not 0 <= choose <= _MOST_CHOSEN:
        raise InputError(f"--choose is {choose}. Give a number of samples up to {_MOST_CHOSEN:,}.")
    stored = None if model is None else open_model(model, response)
    calibration = stored.calibration if stored else None
    if calibration and calibration.takes.kind == "named":
        raise InputError("--model was fitted on named columns, and explore is for spectra. Leave it out.")
    scans = read_scans(
        open_data(data, stored, ReadOptions(**options)), calibration.takes if calibration else None
    )
    faults, further = _faults(scans, calibration)
    rows = np.delete(np.arange(len(scans.X)), list(faults))
    if len(rows) < 3 or not in_chunks(lambda X: (scans.X[rows[0]] != X).any(axis=1), scans.X, rows).any():
        raise InputError(
            f"{scans.table.name} has {count(len(rows), 'usable scan')}, and it takes three that are not all "
            f"alike. {next(iter(faults.values()), '')}".strip()
        )
    if calibration:
        found, first = screen(scans.X, rows, calibration.seen), calibration.transferred(scans.X[rows[:1]])
        axis = apply_chain(calibration.preprocessing.steps, first, axis_of(calibration.predictors))[1]
    else:
        found, axis = screen(scans.X, rows, np.asarray), axis_of(scans.predictors)
    table = _table(scans, rows, found, faults, further)
    chosen = _choose(scans, rows, found, calibration, choose) if choose else []
    table.insert(1, "chosen", table.index.isin(chosen))
    assert found.projection.loadings is not None
    loadings = found.projection.loadings / found.projection.deviations
    odd = rows[table["odd"].to_numpy()[rows]]
    shown = np.union1d(evenly(np.setdiff1d(rows, odd), _SHOWN), odd[:_ODD_SHOWN])
    notes = [
        *scans.notes,
        *[f"Not part of the spectrum: {list_names(list(scans.metadata))}."] * bool(scans.metadata),
    ]
    return Explored(
        scans.table.name,
        scans.predictors,
        table,
        table.loc[chosen].drop(columns="chosen"),
        pd.DataFrame(loadings, pd.Index(axis.positions, name="wavelength"), _components(found)),
        found.shares,
        found.limits,
        pd.DataFrame(scans.X[shown], shown, list(scans.predictors.names)),
        calibration is not None,
        tuple(notes),
    )


def _components(found: Screening) -> list[str]:
    return [f"PC{index + 1}" for index in range(len(found.shares))]


def _faults(scans: Scans, calibration: Calibration | None) -> tuple[dict[int, str], pd.DataFrame]:
    """Why each unusable row is so, and what the model makes of every row."""
    faults, parts = dict(scans.faults), [pd.DataFrame()]
    for start in range(0, len(scans.X), 500):
        X = scans.X[start : start + 500]
        with np.errstate(all="ignore"):
            size = np.ptp(X, axis=1)
        for row in np.flatnonzero(((size == 0) & (X.shape[1] > 2)) | (size > 1e100)).tolist():
            faults.setdefault(
                start + row, "its values are too large." if size[row] else "the spectrum is flat."
            )
        if calibration:
            own = {row: faults[start + row] for row in range(len(X)) if start + row in faults}
            parts.append(part := pd.DataFrame(assess_rows(calibration, X, own), range(start, start + len(X))))
            faults |= dict(part["reason"][part["flag"] == FAILED].items())  # type: ignore[arg-type]
    return faults, pd.concat(parts).filter(["prediction", "outside"])


def _table(
    scans: Scans, rows: Ints, found: Screening, faults: dict[int, str], further: pd.DataFrame
) -> pd.DataFrame:
    flag, reason = np.full((2, len(scans.X)), "", dtype=object)
    flag[rows] = name_flags(found.flags)
    for row in np.flatnonzero(flag != ""):
        flags = ["signal"] if "signal" in flag[row] else flag[row].split(", ")  # the others follow from it
        reason[row] = "; ".join(_REASONS[each] for each in flags) + "."
    flag[list(faults)], reason[list(faults)] = FAILED, list(faults.values())
    numbers = pd.DataFrame(found.scores, rows, _components(found)).assign(T2=found.t2, Q=found.q)
    table = pd.DataFrame({"sample": scans.samples, "odd": flag != "", "flag": flag, "reason": reason})
    table = table.join(further).join(numbers)
    names = distinct_names(scans.metadata, [*table.columns, "chosen"])
    return table.join(pd.DataFrame(dict(zip(names, scans.metadata.values(), strict=True))))


def _choose(
    scans: Scans, rows: Ints, found: Screening, calibration: Calibration | None, wanted: int
) -> list[int]:
    """One row for each chosen sample. An odd scan is passed over, unless it is only new to a model."""
    reasons = [raised for name, raised in found.flags.items() if not (calibration and name in ("T2", "Q"))]
    sound: Bools = ~np.logical_or.reduce([np.zeros(len(rows), dtype=bool), *reasons])
    rows = rows[sound]
    samples = number_by_first_row(scans.keys[row] for row in rows)
    first = rows[np.unique(samples, return_index=True)[1]]
    if wanted > len(first):
        raise InputError(
            f"--choose is {wanted}, but there are {count(len(first), 'sound sample')}. Lower it."
        )
    points: Floats = novelty(calibration, scans.X, rows) if calibration else found.scores[sound]
    return first[
        (farthest_points if calibration else typical_points)(specimen_means(points, samples), wanted)
    ].tolist()
