"""Find the rows that `adapt` and `monitor` can use, and name the others."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Bools, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.calibration.assessment import Calibration
from calfold.read.scans import Scans
from calfold.service.predict.assess import AssessedRows, assess_rows

_MOST_EXPLAINED = 5  # faulty scans; the others are only named
_MOST_NAMED = 20


@dataclass(frozen=True)
class UsableRows:
    """The rows of a table that can be predicted, and lack nothing."""

    rows: Ints
    assessed: AssessedRows  # of every row, usable or not
    notes: tuple[str, ...]  # on how the table was read, and on each row that is left out


def find_usable_rows(
    scans: Scans,
    calibration: Calibration,
    lacking: Mapping[str, Bools] | None = None,
    fitted: Bools | None = None,
) -> UsableRows:
    """Assess the scans, and leave out those that fail or lack something. Refuse if none remains.

    `lacking` gives, for each thing that a row needs, such as "a date", the rows that are without it.
    Rows that the model was `fitted` on are left out too, since they would flatter it.
    """
    assessed = assess_rows(calibration, scans.X, scans.faults, scans.metadata)
    notes = [*scans.notes, *_describe_failures(scans, assessed)]
    left_out = assessed.failed
    for what, lacks in (lacking or {}).items():
        if names := scans.names(np.flatnonzero(lacks & ~left_out)):
            notes.append(f"Left out for want of {what}: {list_names(names, _MOST_NAMED)}.")
        left_out = left_out | lacks
    if fitted is not None:
        if names := scans.names(np.flatnonzero(fitted & ~left_out)):
            notes.append(
                f"Left out, since the model was fitted on these very spectra, and they cannot test it: "
                f"{list_names(names, _MOST_NAMED)}."
            )
        left_out = left_out | fitted
    if left_out.all():
        raise InputError(f"No row of {scans.table.name} can be used. {' '.join(notes)}")
    return UsableRows(np.flatnonzero(~left_out), assessed, tuple(notes))


def _describe_failures(scans: Scans, assessed: AssessedRows) -> list[str]:
    failed = np.flatnonzero(assessed.failed)
    notes = []
    for row in failed[:_MOST_EXPLAINED]:
        if row in scans.faults:  # the reader's reason names the place
            notes.append(f"Left out: {assessed.reason[row]}")
        else:
            notes.append(f"Left out: {scans.table.name}, sample {scans.samples[row]}: {assessed.reason[row]}")
    if others := scans.names(failed[_MOST_EXPLAINED:]):
        notes.append(f"Also left out for a faulty scan: {list_names(others, _MOST_NAMED)}.")
    return notes
