"""Read the samples to adapt a model with: new ones with references, or standards on two instruments."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.specimens import number_by_first_row, rows_by_label, specimen_means
from calfold.base.wording import count
from calfold.calibration.info import InputDigest
from calfold.calibration.transfer import Transfer
from calfold.methods.transforms import TRANSFORMS
from calfold.read.cells.same_ids import match_ids
from calfold.read.options import ReadOptions
from calfold.read.scans import Scans, read_scans
from calfold.service.adapt.labels import with_numbers_as_ids
from calfold.service.adapt.resampling import find_resampling
from calfold.service.inputs import open_data, read_with_references
from calfold.service.model import StoredModel
from calfold.service.usable_rows import UsableRows, find_usable_rows


@dataclass(frozen=True, kw_only=True)
class AdaptationSamples:
    """One scan of each of n samples, with either its reference or its scan on the model's own instrument."""

    names: list[str]
    X: Floats  # (n, p), on the new instrument's axis
    resampling: Transfer  # from that axis to the model's
    references: Floats | None = None
    X_old: Floats | None = None  # on the model's instrument and axis
    scans: tuple[Floats, ...] = ()  # of each sample with a reference, before they were averaged
    columns: dict[str, list[str]]  # of text, beside the new scans that are used
    inputs: dict[str, InputDigest]  # "new", and any "standards"
    notes: list[str]

    def only(self, rows: Ints) -> "AdaptationSamples":
        """Return the samples in these rows."""
        return replace(
            self,
            names=[self.names[row] for row in rows],
            X=self.X[rows],
            references=None if self.references is None else self.references[rows],
            scans=tuple(self.scans[row] for row in rows if self.scans),
            X_old=None if self.X_old is None else self.X_old[rows],
        )


@dataclass(frozen=True)
class _MeanScans:
    """A table's usable scans, with each sample's replicates averaged so that none vouches for another."""

    scans: Scans  # as they were read
    names: dict[str | int, str]  # each sample's ID by its key, which is a row's index where it has no ID
    X: Floats  # a row for each of `names`
    notes: list[str]

    def rows(self, keys: Sequence[str | int]) -> Floats:
        """Return the mean scans of these samples."""
        row_of = {key: row for row, key in enumerate(self.names)}
        return self.X[[row_of[key] for key in keys]]


def read_referenced_samples(
    model: StoredModel, new: Any, reference: Any, missing: Sequence[str], options: ReadOptions
) -> AdaptationSamples:
    """Read new samples that have references."""
    calibration = model.calibration
    scans, references = read_with_references(new, model, options, reference, missing)
    fitted = model.was_fitted_on(scans.X)
    usable = find_usable_rows(scans, calibration, {"a reference": np.isnan(references)}, fitted)
    means = _average_scans(scans, usable)
    sample_of_scan = _sample_of_scan(scans, usable)
    y = specimen_means(references[usable.rows], sample_of_scan)
    if not TRANSFORMS[calibration.transform].takes(y).all():
        raise InputError(
            f"{scans.table.name}: a reference is {y.min():g}, which the model's {calibration.transform} "
            "transform cannot take. Correct it, or leave it empty."
        )
    return AdaptationSamples(
        names=list(means.names.values()),
        X=means.X,
        resampling=Transfer(calibration.takes),
        references=y,
        scans=tuple(scans.X[usable.rows[rows]] for rows in rows_by_label(sample_of_scan)),
        columns=_text_columns(scans, usable.rows),
        inputs={"new": _digest(new, scans, references)},
        notes=means.notes,
    )


def read_standards(model: StoredModel, new: Any, standards: Any, options: ReadOptions) -> AdaptationSamples:
    """Read the scans of the same samples on a `new` instrument and, as `standards`, on the model's own."""
    calibration = model.calibration
    opened = open_data(new, model, options, own_axis=True)
    resampling, resampling_notes = find_resampling(opened, calibration.takes)
    new_as_read = read_scans(opened, resampling.predictors)
    old_as_read = read_scans(open_data(standards, model, options), calibration.takes)
    new_scans = with_numbers_as_ids(new_as_read, old_as_read)
    old_scans = with_numbers_as_ids(old_as_read, new_as_read)

    resampled = replace(new_scans, X=resampling(new_scans.X))
    new_usable = find_usable_rows(resampled, calibration)
    new_means = _average_scans(new_scans, new_usable)
    old_means = _average_scans(old_scans, find_usable_rows(old_scans, calibration))
    notes = [*resampling_notes, *new_means.notes, *old_means.notes]

    any_has_id = new_scans.has_id.any() or old_scans.has_id.any()
    if not any_has_id and len(new_scans.X) == len(old_scans.X):
        notes.append("The standards have no IDs, and were paired by their order.")
    else:
        new_means, old_means = _unpair_rows_without_id(new_means, old_means)
        new_means = _with_keys_of(new_means, old_means)
    shared = _shared_keys(new_means, old_means)
    notes += _describe_unpaired(new_means, old_means)
    notes += _describe_unpaired(old_means, new_means)
    return AdaptationSamples(
        names=[new_means.names[key] for key in shared],
        X=new_means.rows(shared),
        resampling=resampling,
        X_old=old_means.rows(shared),
        columns=_text_columns(new_scans, new_usable.rows),
        inputs={"new": _digest(new, new_scans), "standards": _digest(standards, old_scans)},
        notes=notes,
    )


def _text_columns(scans: Scans, rows: Ints) -> dict[str, list[str]]:
    return {name: [cells[row] for row in rows] for name, cells in scans.metadata.items()}


def _with_keys_of(new: _MeanScans, old: _MeanScans) -> _MeanScans:
    """Give each new sample the key of its old scan, where their IDs differ only as 1.00 and 1 do."""
    new_ids = [key for key in new.names if isinstance(key, str)]
    partners = match_ids(new_ids, [key for key in old.names if isinstance(key, str)])
    keys = [partners.get(key, key) if isinstance(key, str) else key for key in new.names]
    return replace(new, names=dict(zip(keys, new.names.values(), strict=True)))


def _sample_of_scan(scans: Scans, usable: UsableRows) -> Ints:
    """Number the usable scans by their samples."""
    return number_by_first_row(scans.keys[row] for row in usable.rows)


def _average_scans(scans: Scans, usable: UsableRows) -> _MeanScans:
    names = {scans.keys[row]: scans.samples[row] for row in usable.rows}
    notes = list(usable.notes)
    if len(names) < len(usable.rows):
        notes.append(
            f"{scans.table.name}: scans with one ID were averaged, giving {count(len(names), 'sample')}."
        )
    return _MeanScans(
        scans, names, specimen_means(scans.X[usable.rows], _sample_of_scan(scans, usable)), notes
    )


def _unpair_rows_without_id(new: _MeanScans, old: _MeanScans) -> tuple[_MeanScans, _MeanScans]:
    """Keep a row that has no ID from being paired with the other table's row at the same position."""
    new_names = {key: name if isinstance(key, str) else f"row {name}" for key, name in new.names.items()}
    # No index of a new row is negative.
    old_names = {key if isinstance(key, str) else -1 - key: name for key, name in old.names.items()}
    return replace(new, names=new_names), replace(old, names=old_names)


def _shared_keys(new: _MeanScans, old: _MeanScans) -> list[str | int]:
    """Return the keys of the samples in both tables, in an order that depends on neither."""
    shared = sorted(new.names.keys() & old.names.keys(), key=str)
    if not shared:
        new_examples = list_names(list(new.names.values()), 3)
        old_examples = list_names(list(old.names.values()), 3)
        raise InputError(
            f"{new.scans.table.name} ({new_examples}) and {old.scans.table.name} ({old_examples}) "
            "share no ID. Name each standard alike in both."
        )
    return shared


def _describe_unpaired(own: _MeanScans, other: _MeanScans) -> list[str]:
    """Return a note on the samples that the `other` table lacks, if there are any."""
    alone = [name for key, name in own.names.items() if key not in other.names]
    if not alone:
        return []
    return [f"Left out, being only in {own.scans.table.name}: {list_names(alone)}."]


def _digest(data: Any, scans: Scans, references: Floats | None = None) -> InputDigest:
    """Digest a file's bytes or, where the data are no single file, the values that were read."""
    if isinstance(data, str | Path) and Path(data).is_file():
        with Path(data).open("rb") as file:
            return InputDigest(Path(data).name, hashlib.file_digest(file, "sha256").hexdigest())
    content = repr(scans.samples).encode() + scans.X.tobytes()
    if references is not None:
        content += references.tobytes()
    return InputDigest(scans.table.name, hashlib.sha256(content).hexdigest())
