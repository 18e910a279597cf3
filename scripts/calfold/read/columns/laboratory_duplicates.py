"""Average the values that a laboratory gives for one sample, unless they are discordant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import mean

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import list_names, name_key
from calfold.base.specimens import identical_rows
from calfold.base.wording import count
from calfold.read.dataset import Dataset, Duplicate

_MOST_LISTED = 100
_FEWEST_PEERS = 10  # samples whose values differ, for their median to give the laboratory's error
_NORMAL_QUARTILE = 0.6745
_FEWEST_DEVIATIONS = 6  # laboratories' errors have heavy tails


@dataclass(frozen=True)
class Averaged:
    """One response's value for each sample."""

    values: dict[str, float]  # by sample, where it has any; NaN for discordant ones
    duplicates: tuple[Duplicate, ...]  # of the samples whose values were averaged
    notes: tuple[str, ...]


def average_duplicates(
    given: Mapping[str, Sequence[float]], first_rows: Mapping[str, int], response: str, table: str
) -> Averaged:
    """Average the values that are `given` for each sample, and leave out the samples with discordant ones.

    Only the samples in use, which have `first_rows`, are judged. The notes give no value, so that
    they can stand in a sealed study.
    """
    # This mean is exact, so equal values keep their every digit.
    values = {sample: mean(found) if len(found) > 1 else found[0] for sample, found in given.items() if found}
    repeated = [sample for sample in first_rows if len(given[sample]) > 1]
    differing = [sample for sample in repeated if min(given[sample]) < max(given[sample])]
    if not differing:
        return Averaged(values, (), ())

    sets = [np.array(given[sample]) for sample in differing]
    spread = _robust_deviation(np.array([value for sample in first_rows for value in given[sample]]))
    _refuse_other_samples(sets, spread, f"{table}, column {response}", differing)
    discordant = [sample for sample, odd in zip(differing, find_discordant(sets, spread), strict=True) if odd]
    values |= dict.fromkeys(discordant, np.nan)

    # Where nearly all repeats are equal, they are copies, as in a table with a row for each scan.
    measured = repeated if 4 * len(differing) >= len(repeated) else differing
    averaged = [sample for sample in measured if not np.isnan(values[sample])]
    duplicates = [
        Duplicate(first_rows[sample], len(given[sample]), float(np.var(given[sample], ddof=1)))
        for sample in averaged
    ]
    notes = []
    if averaged:
        notes.append(
            f"{table} has laboratory duplicates of {response} for {count(len(averaged), 'sample')}, "
            f"which were averaged: {list_names(averaged)}."
        )
    if discordant:
        notes.append(
            f"{table} has discordant duplicates of {response} for {count(len(discordant), 'sample')}: "
            f"{list_names(discordant, _MOST_LISTED)}. They differ too much to be averaged, so they are left "
            f"out for {response}, and out of SEL. Correct or delete the wrong value."
        )
    if len(discordant) == sum(sample in values for sample in first_rows):
        raise InputError(notes[-1])
    return Averaged(values, tuple(duplicates), tuple(notes))


def average_copied_scans(dataset: Dataset, table: str) -> Dataset:
    """Average the references of rows with one ID and one spectrum, as a join in a spreadsheet makes them.

    Different scans of one ID keep their own references, as they may be of different days.
    """
    rows_by_id: dict[str, list[int]] = {}
    for row in np.flatnonzero(dataset.has_id).tolist():
        if row not in dataset.excluded:
            rows_by_id.setdefault(name_key(dataset.samples[row]), []).append(row)
    if dataset.predictors.kind == "named" or len(rows_by_id) == dataset.has_id.sum():
        return dataset

    rows = {dataset.samples[found[0]]: found for found in rows_by_id.values()}
    first_rows = {sample: found[0] for sample, found in rows.items()}
    for response, y in dataset.references.items():
        if not any(len(set(y[found].tolist())) > 1 for found in rows.values() if len(found) > 1):
            continue
        given = {sample: _copied_values(dataset.X, y, found) for sample, found in rows.items()}
        averaged = average_duplicates(given, first_rows, response, table)
        if not averaged.notes:
            continue
        y = y.copy()
        for sample, values in given.items():
            if len(values) > 1:
                y[rows[sample]] = averaged.values[sample]
        dataset = replace(
            dataset,
            references=dataset.references | {response: y},
            duplicates=dataset.duplicates | {response: averaged.duplicates},
            notes=dataset.notes + averaged.notes,
        )
    return dataset


def _copied_values(X: Floats, y: Floats, rows: Sequence[int]) -> list[float]:
    """Return the references that stand beside each of one ID's scans. Where the scans disagree, give one."""
    rows = [row for row in rows if not np.isnan(y[row])]
    if len(rows) < 2:
        return y[rows[:1]].tolist()
    scans = identical_rows(X[rows])
    by_scan = {tuple(sorted(y[rows][scans == scan].tolist())) for scan in set(scans.tolist())}
    return list(by_scan.pop()) if len(by_scan) == 1 else y[rows[:1]].tolist()


def find_discordant(sets: Sequence[Floats], spread: float) -> Bools:
    """Mark the sets of determinations that differ far more than the laboratory's error explains.

    No set is all equal. `spread` is the standard deviation of the references among samples.
    """
    from scipy.special import stdtrit

    deviations = _deviations(sets)
    smallest = np.array([np.abs(values).min() for values in sets])
    ranges = np.array([np.ptp(values) for values in sets])
    # One value is five times another, as after a decimal slip, and both are not just near zero.
    slipped = (ranges > 4 * smallest) & ((deviations > 5 * np.median(deviations)) | (len(sets) < 3))
    if len(sets) < _FEWEST_PEERS:
        return slipped | (ranges > spread)

    # The median of n deviations is as sure as the standard deviation of 0.37 n.
    limit = max(_FEWEST_DEVIATIONS, stdtrit(0.37 * len(sets), 0.999)) / _NORMAL_QUARTILE
    # The error may be constant or follow the level, so a set must stand out in both ways.
    relative = deviations / np.maximum(smallest, 1e-9 * deviations)
    return slipped | ((deviations > limit * np.median(deviations)) & (relative > limit * np.median(relative)))


def _refuse_other_samples(sets: Sequence[Floats], spread: float, place: str, names: Sequence[str]) -> None:
    """Refuse values that differ within an ID about as much as they do between IDs."""
    if len(sets) >= _FEWEST_PEERS and np.median(_deviations(sets)) / _NORMAL_QUARTILE > 0.7 * spread:
        raise InputError(
            f"{place}: the values for one ID ({list_names(names, 3)}) differ about as much as those of "
            "different samples, so they are no laboratory duplicates. Give each sample its own ID, or put "
            "the column that tells them apart, such as the day, in both tables."
        )


def _deviations(sets: Sequence[Floats]) -> Floats:
    return np.array([np.std(values, ddof=1) for values in sets])


def _robust_deviation(values: Floats) -> float:
    """Estimate the standard deviation from the middle four fifths, so as to bear skew and slips."""
    low, high = np.quantile(values, [0.1, 0.9])
    return float(high - low) / 2.563
