"""`calfold.adapt`: a new model for a second instrument or a new season."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from calfold.api.service import Model, open_data, open_model, usable_rows, with_references
from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.specimens import number_by_first_row, specimen_means
from calfold.base.wording import count
from calfold.calibration.info import ModelInfo
from calfold.calibration.stored import dump_model
from calfold.calibration.transfer import Transfer
from calfold.metrics.definitions import rmse
from calfold.read.cells.interpolation import locate
from calfold.read.cells.wavelengths import describe_axis, match_axis
from calfold.read.dataset import Predictors
from calfold.read.new_samples import OpenedSamples
from calfold.read.options import ReadOptions
from calfold.read.scans import Scans, read_scans
from calfold.service.adapt.adapted import Adapted, adapt_calibration
from calfold.service.model import StoredModel

_FEWEST, _ADVISED = 3, 8


def adapt(
    model: Model,
    new: Any,
    standards: Any = None,
    *,
    reference: Any = None,
    response: str | None = None,
    missing: Sequence[str] = (),
    **options: Any,
) -> StoredModel:
    """Correct a model from `new` samples with references, or from the same `standards` on its own instrument.

    Each is a path, a DataFrame or an array. `reference` is a column's name, or the values. The result's
    `about["adaptation"]` says what was chosen, and how well it did.
    """
    parent, reading, notes = open_model(model, response), ReadOptions(**options), list[str]()
    calibration, y, old = parent.calibration, None, None
    if standards is None:
        scans, references = with_references(parent, new, reference, missing, reading)
        resampling, inputs = Transfer(calibration.takes), {"new": _digest(new, scans, references)}
        rows = usable_rows(scans, calibration, notes, {"a reference": np.isnan(references)})[0]
        names, X = _samples(scans, rows, notes)
        y = specimen_means(references[rows], number_by_first_row(np.array(scans.keys, object)[rows]))
        if calibration.transform != "none" and y.min() < (1e-300 if calibration.transform == "log" else 0):
            raise InputError(
                f"{scans.table.name}: a reference is {y.min():g}, which the model's {calibration.transform} "
                "transform cannot take. Correct it, or leave it empty."
            )
    else:
        if reference is not None:
            raise InputError("Standards need no references. Give --standards or --reference, not both.")
        opened = open_data(new, parent, reading, own_axis=True)
        resampling = _resampling(opened, calibration.takes, notes)
        scans = read_scans(opened, resampling.predictors)
        first = read_scans(open_data(standards, parent, reading), calibration.takes)
        inputs = {"new": _digest(new, scans), "standards": _digest(standards, first)}
        rows = usable_rows(replace(scans, X=resampling(scans.X)), calibration, notes)[0]
        names, X = _samples(scans, rows, notes)
        old_names, old = _samples(first, usable_rows(first, calibration, notes)[0], notes)
        names, X, old = _pair(scans, names, X, first, old_names, old, notes)
    if len(X) < _FEWEST:
        raise InputError(
            f"Only {count(len(X), 'sample')} can be used, and it takes {_FEWEST} to test a correction; "
            f"ten are better. {' '.join(notes)}".strip()
        )
    adapted = adapt_calibration(calibration, resampling, X, y, old)
    about = _about(parent, adapted, inputs, list(names.values()), notes)
    return StoredModel(TypeAdapter(ModelInfo).validate_python(about), adapted.calibration)


Names = dict[str | int, str]  # each sample's ID, by its key


def _samples(scans: Scans, rows: Any, notes: list[str]) -> tuple[Names, Floats]:
    """Replicates are averaged, so that none vouches for another."""
    keys = np.array(scans.keys, object)[rows]
    names = dict(zip(keys, scans.names(rows), strict=True))
    if len(names) < len(rows):
        notes.append(
            f"{scans.table.name}: scans with one ID were averaged, giving {count(len(names), 'sample')}."
        )
    return names, specimen_means(scans.X[rows], number_by_first_row(keys))


def _pair(
    new: Scans, names: Names, X: Floats, first: Scans, old_names: Names, old: Floats, notes: list[str]
) -> tuple[Names, Floats, Floats]:
    if not (new.has_id.any() or first.has_id.any()) and len(new.X) == len(first.X):
        notes.append("The standards have no IDs, and were paired by their order.")
    elif not (new.has_id.all() and first.has_id.all()):
        names = {key: name if isinstance(key, str) else f"row {name}" for key, name in names.items()}
        old_names = {key if isinstance(key, str) else -1 - key: name for key, name in old_names.items()}
    if not (shared := sorted(names.keys() & old_names.keys(), key=str)):
        raise InputError(
            f"{new.table.name} ({list_names(list(names.values()), 3)}) and {first.table.name} "
            f"({list_names(list(old_names.values()), 3)}) share no ID. Name each standard alike in both."
        )
    for scans, own, other in ((new, names, old_names), (first, old_names, names)):
        if alone := [name for key, name in own.items() if key not in other]:
            notes.append(f"Left out, being only in {scans.table.name}: {list_names(alone)}.")
    rows, old_rows = ({key: row for row, key in enumerate(each)} for each in (names, old_names))
    return (
        {key: names[key] for key in shared},
        X[[rows[k] for k in shared]],
        old[[old_rows[k] for k in shared]],
    )


def _resampling(new: OpenedSamples, needed: Predictors, notes: list[str]) -> Transfer:
    """From the new instrument's axis to the model's."""
    if needed.kind != "wavelengths" or new.table.headerless or needed.axis is None:
        return Transfer(needed)
    try:
        own = new.own_predictors()[0]
    except InputError:  # such as several spectra in a row, among which the model's own can be found
        return Transfer(needed)
    converted, axis = {own.unit, needed.unit} == {"nm", "cm⁻¹"}, np.array(own.axis)
    if len(axis) < 2 or (not converted and match_axis(needed.axis, axis.tolist()).min() >= 0):
        return Transfer(needed)
    found = locate(1e7 / axis if converted else axis, needed.axis)
    has = f"{new.table.name} has {describe_axis(axis.tolist(), own.unit)}"
    has += f", and the model needs {describe_axis(needed.axis, needed.unit)}."
    beyond: Bools = ~found.covered & (found.shift >= 0.5)
    if beyond.mean() > 0.5:
        raise InputError(
            f"{has} They overlap too little: calibrate on the range that both instruments measure."
        )
    notes.append(
        f"{has} The new model takes the former, and interpolates."
        + f" The nearest reading stands in at {count(beyond.sum(), 'wavelength')}." * bool(beyond.any())
    )
    return Transfer(
        own, tuple(found.below.tolist()), tuple(found.above.tolist()), tuple(found.weight.tolist())
    )


def _digest(data: Any, scans: Scans, *further: Floats) -> dict[str, str]:
    """Of a file's bytes; otherwise of the values that were read."""
    if isinstance(data, str | Path) and Path(data).is_file():
        with Path(data).open("rb") as file:
            return {"name": Path(data).name, "sha256": hashlib.file_digest(file, "sha256").hexdigest()}
    content = b"".join([repr(scans.samples).encode(), *(each.tobytes() for each in (scans.X, *further))])
    return {"name": scans.table.name, "sha256": hashlib.sha256(content).hexdigest()}


def _about(
    parent: StoredModel, adapted: Adapted, inputs: dict[str, Any], samples: list[str], notes: list[str]
) -> dict[str, Any]:
    about, n = dict(parent.about), len(samples)
    before, after = (rmse(adapted.target, each) for each in (adapted.before, adapted.after))
    if "standards" not in inputs:
        ends = [*about.get("reference_range", ()), *adapted.target.tolist()]
        about |= {"reference_range": [min(ends), max(ends)]} if "reference_range" in about else {}
        if not (adapted.unchanged and about.get("error")):
            about["error"] = {"metric": "RMSECV", "value": after, "source": "adaptation", "n": n}
    elif error := about.get("error"):
        about["error"] = error | {"value": float(np.hypot(error["value"], after)), "source": "standards"}
    if adapted.calibration.takes != parent.calibration.takes:
        about.pop("input_order", None)
    sizes = np.abs(adapted.target - adapted.after)
    if len(odd := np.flatnonzero(sizes > 8 * np.median(sizes) + 1e-8 * np.abs(adapted.target).max())):
        named = list_names([samples[row] for row in odd])
        notes.append(f"Far larger errors than the others, and kept: {named}. Check their scans and labels.")
    if n < _ADVISED:
        notes.append(f"From {n} samples, the correction and its error are rough. Ten or more are better.")
    return about | {
        "date": f"{datetime.now(UTC):%Y-%m-%d}",
        "adaptation": {
            "method": adapted.correction.method,
            "parent": parent.sha256 or hashlib.sha256(dump_model(parent).encode()).hexdigest(),
            "inputs": inputs,
            "n": n,
            "candidates": adapted.correction.errors,
            "before": before,
            "after": after,
            "notes": list(dict.fromkeys(notes)),
        },
    }
