"""Find the values that a laboratory gives for one sample. `split/laboratory.py` judges whether they agree."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.base.specimens import identical_rows
from calfold.read.dataset import Dataset, Duplicate

NORMAL_QUARTILE = 0.6745
_FEWEST_JOINED = 3  # samples whose values differ; fewer are rather slips, of which the split warns
_FEWEST_TO_REFUSE = 10  # samples whose values differ


def average_copied_scans(dataset: Dataset) -> Dataset:
    """Average the references of rows with one ID and one spectrum, as a join in a spreadsheet makes them.

    Different scans of one ID keep their own references, as they may be of different days.
    """
    rows_by_id: dict[str, list[int]] = {}
    for row in np.flatnonzero(dataset.has_id).tolist():
        if row not in dataset.excluded:
            rows_by_id.setdefault(name_key(dataset.samples[row]), []).append(row)
    repeated = [rows for rows in rows_by_id.values() if len(rows) > 1]
    if not dataset.predictors.spectra or not repeated:
        return dataset

    scans = identical_rows(dataset.X)
    copied = [rows for rows in repeated if len(set(scans[rows].tolist())) < len(rows)]
    references = {}
    duplicates = {}
    for response, y in dataset.references.items():
        found = [Duplicate(tuple(rows), _copied_values(scans[rows], y[rows])) for rows in copied]
        found = [duplicate for duplicate in found if len(duplicate.values) > 1]
        if sum(duplicate.range > 0 for duplicate in found) < _FEWEST_JOINED:
            found = []
        duplicates[response] = tuple(found)
        references[response] = y.copy()
        for duplicate in duplicates[response]:
            references[response][list(duplicate.rows)] = duplicate.mean
    return replace(dataset, references=references, duplicates=duplicates)


def _copied_values(scans: Ints, y: Floats) -> tuple[float, ...]:
    """Return the references that stand beside each of one ID's scans, or none if the scans disagree."""
    measured = ~np.isnan(y)
    by_scan = {tuple(sorted(y[measured & (scans == scan)].tolist())) for scan in set(scans[measured])}
    return by_scan.pop() if len(by_scan) == 1 else ()


def refuse_other_samples(dataset: Dataset, table: str) -> None:
    """Refuse values that differ within an ID about as much as they do between IDs."""
    for response, duplicates in dataset.duplicates.items():
        differing = [duplicate for duplicate in duplicates if duplicate.range > 0]
        if len(differing) < _FEWEST_TO_REFUSE:
            continue
        singles = dataset.references[response].copy()
        singles[[row for duplicate in duplicates for row in duplicate.rows]] = np.nan
        singles[list(dataset.excluded)] = np.nan
        values = np.concatenate([singles, *(duplicate.values for duplicate in duplicates)])
        if np.median(deviations_within(differing)) / NORMAL_QUARTILE > 0.7 * robust_deviation(values):
            names = list_names([dataset.samples[duplicate.rows[0]] for duplicate in differing], 3)
            raise InputError(
                f"{table}, column {response}: the values for one ID ({names}) differ about as much as those "
                "of different samples, so they are no laboratory duplicates. Give each sample its own ID, or "
                "put the column that tells them apart, such as the day, in both tables."
            )


def deviations_within(duplicates: Sequence[Duplicate]) -> Floats:
    """Return the standard deviation of each sample's determinations."""
    return np.array([np.std(duplicate.values, ddof=1) for duplicate in duplicates])


def robust_deviation(values: Floats) -> float:
    """Estimate the standard deviation from the middle four fifths, so as to bear skew and slips."""
    low, high = np.nanquantile(values, [0.1, 0.9])
    return float(high - low) / 2.563
