"""Assign each row to the calibration block, the prediction block or neither."""

import math
from fractions import Fraction

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.errors import InputError
from calfold.base.names import find_name, label_key, name_key, suggest_name
from calfold.base.notes import Note, data_note
from calfold.base.specimens import (
    number_by_first_row,
    rows_by_label,
    specimen_means,
    specimen_sums,
)
from calfold.base.wording import count
from calfold.config.split import ColumnSplit, FileSplit, NoSplit, ResponseSplit, SizedSplit, SplitConfig
from calfold.read.dataset import Dataset
from calfold.split.block import Block, Roster, Split, make_block
from calfold.split.designed import DESIGNED, Specimens
from calfold.split.laboratory import find_discordant, with_laboratory_notes, without_discordant
from calfold.split.links import (
    find_links,
    group_labels,
    groups_are_large,
    link_notes,
    link_with_groups,
    link_without_groups,
)

_BIASED = {
    "kennard-stone": "Kennard–Stone keeps the extreme samples for calibration, which makes RMSEP optimistic",
    "spxy": "SPXY keeps the extreme samples for calibration, which makes RMSEP optimistic",
    "duplex": "Duplex gives the prediction block half of the extreme samples, which makes RMSEP pessimistic",
}


def split_dataset(
    dataset: Dataset, split: SplitConfig, group: str | None, duplicates: str, seed: int
) -> Split:
    """Cut a dataset into its calibration and prediction blocks, with linked rows on one side.

    Excluded rows are linked and assigned like the others, so that excluding one moves no other.
    """
    every_row = np.arange(len(dataset.samples))
    groups = group_labels(dataset, group)
    scans = dataset.first_block()
    links = find_links(scans, groups, duplicates, every_row)
    linked = link_with_groups(links, every_row)
    kept = np.array([row for row in every_row.tolist() if row not in dataset.excluded], dtype=np.intp)
    if not len(kept):
        raise InputError("data.exclude leaves no rows. Remove some samples from it.")

    calibration_links = links
    reasons = dict(dataset.excluded)
    if isinstance(split, SizedSplit | ResponseSplit) and split.method in DESIGNED:
        held_out = _choose_prediction_rows(scans, split, linked, seed)
    else:
        held_out = _fixed_prediction_rows(dataset, split)
        if held_out.any() and not held_out.all():
            # The prediction block's references must not decide which calibration rows are replicates.
            calibration_links = find_links(scans, groups, duplicates, every_row[~held_out])
        reasons = _repeats_of_calibration_rows(dataset, links, linked, held_out) | reasons
        _refuse_cut_groups(dataset, groups, kept, held_out, split.sealed)

    calibration_rows = kept[~held_out[kept]]
    prediction_rows = np.array([row for row in kept[held_out[kept]] if row not in reasons], dtype=np.intp)
    _refuse_small_blocks(split, len(kept), len(calibration_rows), len(prediction_rows))
    discordant = find_discordant(dataset, calibration_rows, prediction_rows)
    concordant = without_discordant(dataset, discordant)
    grouped = group is not None
    large = grouped and groups_are_large(concordant, calibration_links, calibration_rows)
    calibration = _linked_block(concordant, calibration_rows, calibration_links, grouped, large)
    prediction = _linked_block(concordant, prediction_rows, links, grouped, large)

    notes = [data_note(text) for text in dataset.notes]
    notes += link_notes(scans, links, kept)
    notes += _independence_notes(linked[kept], group, large)
    notes += _exclusion_notes(len(dataset.excluded), len(reasons) - len(dataset.excluded))
    notes += _method_notes(dataset, split)
    roster = Roster(dataset.samples, groups, reasons, tuple(notes), discordant)
    return with_laboratory_notes(Split(calibration, prediction, roster))


def _linked_block(dataset: Dataset, rows: Ints, links: dict[str, Ints], grouped: bool, large: bool) -> Block:
    """Make a block of these rows. A group counts as one specimen, unless the groups are large."""
    together = link_with_groups(links, rows)
    specimens = link_without_groups(links, rows) if large else together
    return make_block(dataset, rows, specimens, together if grouped else None)


def rows_wanted(size: float, n: int) -> int:
    """Turn `split.size`, a count or a fraction of n rows, into a count."""
    # Through its decimal spelling, since 0.07 · 100 is a little over 7 in binary.
    rows = int(size) if size >= 1 else math.ceil(Fraction(str(size)) * n)
    if rows >= n:
        raise InputError(
            f"split.size asks for {rows} of the {n} rows, which leaves nothing to fit. Lower it."
        )
    return rows


def _fixed_prediction_rows(dataset: Dataset, split: SplitConfig) -> Bools:
    """Mark the prediction rows of a split that the user fixed: by a column, or as the last rows."""
    if isinstance(split, ColumnSplit):
        return _marked_rows(dataset, split)
    n = len(dataset.samples)
    if isinstance(split, SizedSplit):
        last = rows_wanted(split.size, n)
    elif isinstance(split, FileSplit):
        last = dataset.n_from_prediction_file
    else:
        last = 0
    return np.arange(n) >= n - last


def _marked_rows(dataset: Dataset, split: ColumnSplit) -> Bools:
    """Find the rows whose cell in the split's column is one of its marks for prediction."""
    cells = dataset.metadata[find_name(split.column, dataset.metadata, "split.column")]
    labels = [label_key(cell) for cell in cells]
    for mark in split.prediction:
        if label_key(mark) not in labels:
            raise InputError(
                f'split.prediction: no row has "{mark}" in column {split.column}. {suggest_name(mark, cells)}'
            )
    marks = set(map(label_key, split.prediction))
    return np.array([label in marks for label in labels])


def _guiding_response(dataset: Dataset, split: SplitConfig) -> str:
    """Return the response that the split names, or else the first."""
    if isinstance(split, ResponseSplit) and split.response:
        return find_name(split.response, dataset.references, "split.response")
    return next(iter(dataset.references))


def _choose_prediction_rows(
    dataset: Dataset, split: SizedSplit | ResponseSplit, linked: Ints, seed: int
) -> Bools:
    """Mark the rows of the specimens that the split's method chooses. `linked` gives each row's specimen."""
    if split.method == "random":  # it needs no predictors
        rows = np.arange(len(linked))
        X = dataset.X[:, :0]
    else:
        # Only an excluded row can lack predictors, and it then has no distance from the others.
        rows = np.flatnonzero(np.isfinite(dataset.X.sum(axis=1)))
        X = dataset.X if len(rows) == len(linked) else dataset.X[rows]
    labels = number_by_first_row(linked[rows].tolist())
    y = dataset.references[_guiding_response(dataset, split)][rows]
    ids = [name_key(dataset.samples[row]) for row in rows]
    specimens = _average_specimens(X, y, ids, labels, named=dataset.predictors.kind == "named")
    chosen = DESIGNED[split.method](specimens, rows_wanted(split.size, len(rows)), seed)
    chosen_rows = rows[np.isin(labels, chosen)]
    return np.isin(linked, linked[chosen_rows])


def _average_specimens(X: Floats, y: Floats, ids: list[str], labels: Ints, named: bool) -> Specimens:
    """Reduce the rows of each specimen to their mean. Named predictors are standardised."""
    if labels.max() + 1 < len(labels):
        X = specimen_means(X, labels)
    if named:
        X = X / np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
    measured = specimen_sums(np.isfinite(y).astype(float), labels)
    with np.errstate(invalid="ignore"):  # a specimen without a reference gets NaN
        y = specimen_sums(np.nan_to_num(y), labels) / measured
    names = [min(ids[row] for row in rows) for rows in rows_by_label(labels)]
    return Specimens(np.bincount(labels), X, y, named, names)


def _refuse_cut_groups(
    dataset: Dataset, groups: tuple[str, ...], kept: Ints, held_out: Bools, sealed: bool
) -> None:
    """Refuse a split that has rows of one group on both sides."""
    calibrating = {label_key(groups[row]): row for row in kept[~held_out[kept]] if groups[row]}
    for row in kept[held_out[kept]]:
        other = calibrating.get(label_key(groups[row]))
        if other is not None:
            group = "a group" if sealed else f'group "{groups[row]}"'  # its label may be a reference
            raise InputError(
                f"split: {group} would be on both sides, with row {other + 1} (sample "
                f"{dataset.samples[other]}) in the calibration block and row {row + 1} (sample "
                f"{dataset.samples[row]}) in the prediction block. Move the boundary, or use method: random."
            )


def _refuse_small_blocks(split: SplitConfig, n_kept: int, n_calibration: int, n_prediction: int) -> None:
    """Refuse a split that leaves nothing to fit, or nothing to predict."""
    if n_calibration < 2:
        raise InputError(
            f"split: the prediction block takes {n_kept - n_calibration} of the {n_kept} rows, which leaves "
            "too few to fit. Make it smaller, or use method: none."
        )
    if n_prediction == 0 and not isinstance(split, NoSplit):
        raise InputError(
            "split: every row of the prediction block is excluded, or repeats a calibration row's ID or "
            "spectrum. If they are other samples under the same IDs, make the IDs differ. If they only share "
            "a reference, set data.duplicates to independent."
        )


def _repeats_of_calibration_rows(
    dataset: Dataset, links: dict[str, Ints], linked: Ints, held_out: Bools
) -> dict[int, str]:
    """Find the held-out rows that are linked to a calibration row. Return why each is left out, by row."""
    labels_by_phrase = {f"has the same {why} as": labels for why, labels in links.items()}
    labels_by_phrase["is linked through other rows to"] = linked
    calibration_rows = np.flatnonzero(~held_out).tolist()
    prediction_rows = np.flatnonzero(held_out).tolist()
    reasons: dict[int, str] = {}
    for phrase, array in labels_by_phrase.items():
        labels = array.tolist()
        first_with_label = {labels[row]: row for row in reversed(calibration_rows)}
        for row in prediction_rows:
            other = first_with_label.get(labels[row])
            if other is not None and row not in reasons:
                reasons[row] = f"{phrase} calibration sample {dataset.samples[other]} (row {other + 1})"
    return reasons


def _independence_notes(linked: Ints, group: str | None, large: bool) -> list[Note]:
    """Say how many independent samples or groups the kept rows are, if they are fewer than the rows."""
    independent = len(np.unique(linked))
    if large:
        text = (
            f"The {independent} groups by {group} decide the split and the folds. They are too few for "
            "intervals and tests, which count the samples within them, and so do not cover how groups differ."
        )
        return [Note("data", text)]
    if independent < len(linked):
        text = f"The {len(linked):,} rows are {count(independent, 'independent sample')}."
        return [Note("data", f"{text} The rows of one sample always stay together.")]
    return []


def _exclusion_notes(excluded: int, repeats: int) -> list[Note]:
    """Count the rows that the user excluded, and the held-out rows that repeat a calibration sample."""
    notes = []
    if excluded:
        notes.append(Note("excluded", f"data.exclude leaves out {count(excluded, 'row')}."))
    if repeats:
        fault = "repeats a calibration sample" if repeats == 1 else "repeat calibration samples"
        rows = count(repeats, "prediction row")
        text = f"The test leaves out {rows} that {fault}, which would flatter the model."
        notes.append(Note("excluded", text))
    return notes


def _method_notes(dataset: Dataset, split: SplitConfig) -> list[Note]:
    """Say what a constructed prediction block does not test, and warn of a method that biases RMSEP."""
    notes = []
    if split.method in DESIGNED or split.method == "tail":
        guidance = "without using the response"
        if isinstance(split, ResponseSplit):
            guidance = f"using the response {_guiding_response(dataset, split)}"
        text = (
            "The prediction block was constructed from the same collection as the calibration block, "
            f"{guidance}. It does not test another instrument, season or laboratory."
        )
        notes.append(Note("split", text))
    if split.method in _BIASED:
        notes.append(
            Note("split", f"{_BIASED[split.method]}. A random split has no such bias.", warning=True)
        )
    return notes
