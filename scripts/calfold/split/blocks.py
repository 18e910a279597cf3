"""Assign each row to the calibration block, the prediction block or neither."""

import math
from fractions import Fraction

import numpy as np

from calfold.base.arrays import Bools, Ints
from calfold.base.errors import InputError
from calfold.base.names import find_name, label_key, name_key, suggest_name
from calfold.base.notes import Note
from calfold.base.specimens import (
    link_specimens,
    number_by_first_row,
    rows_by_label,
    specimen_means,
    specimen_sums,
)
from calfold.base.wording import count
from calfold.config.split import ColumnSplit, FileSplit, NoSplit, ResponseSplit, SizedSplit, SplitConfig
from calfold.read.dataset import Dataset
from calfold.split.block import Roster, Split, make_block
from calfold.split.designed import DESIGNED, Specimens
from calfold.split.links import are_large, find_links, group_labels, link_notes, link_rows

_BIASED = {
    "kennard-stone": "Kennard–Stone keeps the extreme samples for calibration, which makes RMSEP optimistic",
    "spxy": "SPXY keeps the extreme samples for calibration, which makes RMSEP optimistic",
    "duplex": "Duplex gives the prediction block half of the extreme samples, which makes RMSEP pessimistic",
}


def split_dataset(
    dataset: Dataset, split: SplitConfig, group: str | None, duplicates: str, seed: int
) -> Split:
    """Excluded rows are linked and assigned like the others, so that excluding one moves no other."""
    groups, every = group_labels(dataset, group), np.arange(len(dataset.samples))
    links = find_links(dataset, groups, duplicates, every)
    reasons, linked = dict(dataset.excluded), link_specimens(list(links.values()), every)
    kept = np.array([row for row in every.tolist() if row not in reasons], dtype=np.intp)
    if not len(kept):
        raise InputError("data.exclude leaves no rows. Remove some samples from it.")
    if isinstance(split, SizedSplit | ResponseSplit) and split.method in DESIGNED:
        held, own_links = _designed(dataset, split, linked, seed)[kept], links
    else:
        held = _fixed(dataset, split)
        # The prediction block's references must not decide which calibration rows are replicates.
        own_links = (
            find_links(dataset, groups, duplicates, every[~held]) if 0 < held.sum() < len(held) else links
        )
        reasons = _twins(dataset, links, linked, held) | reasons
        _refuse_cut_groups(dataset, groups, kept, held := held[kept])

    calibration = kept[~held]
    prediction = np.array([row for row in kept[held] if row not in reasons], dtype=np.intp)
    if len(calibration) < 2:
        raise InputError(
            f"split: the prediction block takes {held.sum()} of the {len(kept)} rows, which leaves "
            "too few to fit. Make it smaller, or use method: none."
        )
    if not len(prediction) and not isinstance(split, NoSplit):
        raise InputError(
            "split: every row of the prediction block is excluded, or repeats a calibration row's ID or "
            "spectrum. If they are other samples under the same IDs, make the IDs differ."
        )
    inside, outside = link_rows(own_links, calibration), link_rows(links, prediction)
    large = group is not None and are_large(dataset, calibration, *inside)
    blocks = [
        make_block(dataset, rows, samples if large else together, None if group is None else together)
        for rows, (together, samples) in ((calibration, inside), (prediction, outside))
    ]
    notes = [Note("data", text) for text in dataset.notes] + list(link_notes(dataset, links, kept))
    apart = len(np.unique(linked[kept]))
    if large:
        text = (
            f"The {apart} groups by {group} decide the split and the folds. They are too few for intervals "
            "and tests, which count the samples within them, and so do not cover how groups differ."
        )
        notes.append(Note("data", text))
    elif apart < len(kept):
        text = f"The {len(kept):,} rows are {count(apart, 'independent sample')}."
        notes.append(Note("data", f"{text} The rows of one sample always stay together."))
    notes += _notes(dataset, split, len(reasons) - len(dataset.excluded))
    return Split(blocks[0], blocks[1], Roster(dataset.samples, groups, reasons, tuple(notes)))


def _rows_wanted(size: float, n: int) -> int:
    # Through its decimal spelling, since 0.07 · 100 is a little over 7 in binary.
    rows = int(size) if size >= 1 else math.ceil(Fraction(str(size)) * n)
    if rows >= n:
        raise InputError(
            f"split.size asks for {rows} of the {n} rows, which leaves nothing to fit. Lower it."
        )
    return rows


def _fixed(dataset: Dataset, split: SplitConfig) -> Bools:
    """The prediction rows of a split that the user fixed. Excluding a sample moves no other."""
    n = len(dataset.samples)
    if isinstance(split, ColumnSplit):
        cells = dataset.metadata[find_name(split.column, dataset.metadata, "split.column")]
        labels = [label_key(cell) for cell in cells]
        for mark in split.prediction:
            if label_key(mark) not in labels:
                raise InputError(
                    f'split.prediction: no row has "{mark}" in column {split.column}. '
                    + suggest_name(mark, cells)
                )
        marks = set(map(label_key, split.prediction))
        return np.array([label in marks for label in labels])
    if isinstance(split, SizedSplit):
        return np.arange(n) >= n - _rows_wanted(split.size, n)
    return np.arange(n) >= n - (dataset.n_from_prediction_file if isinstance(split, FileSplit) else 0)


def _guiding_response(dataset: Dataset, split: SplitConfig) -> str:
    name = split.response if isinstance(split, ResponseSplit) else None
    return find_name(name, dataset.references, "split.response") if name else next(iter(dataset.references))


def _designed(dataset: Dataset, split: SizedSplit | ResponseSplit, linked: Ints, seed: int) -> Bools:
    # Only an excluded row can lack predictors, and it then has no distance from the others.
    rows = np.flatnonzero(np.isfinite(dataset.X.sum(axis=1)) | (split.method == "random"))
    X = dataset.X if len(rows) == len(linked) else dataset.X[rows]
    X, specimens = X[:, :0] if split.method == "random" else X, number_by_first_row(linked[rows].tolist())
    if specimens.max() + 1 < len(specimens):
        X = specimen_means(X, specimens)
    if named := dataset.predictors.kind == "named":
        spread = X.std(axis=0)
        X = X / np.where(np.ptp(X, axis=0) > 0, spread, 1)
    y = dataset.references[_guiding_response(dataset, split)][rows]
    with np.errstate(invalid="ignore"):
        y = specimen_sums(np.nan_to_num(y), specimens) / specimen_sums(np.isfinite(y) * 1.0, specimens)
    names = [min(name_key(dataset.samples[row]) for row in rows[each]) for each in rows_by_label(specimens)]
    found = Specimens(np.bincount(specimens), X, y, named, names)
    chosen = DESIGNED[split.method](found, _rows_wanted(split.size, len(rows)), seed)
    return np.isin(linked, linked[rows[np.isin(specimens, chosen)]])


def _refuse_cut_groups(dataset: Dataset, groups: tuple[str, ...], kept: Ints, held: Bools) -> None:
    calibrating = {label_key(groups[row]): row for row in kept[~held] if groups[row]}
    for row in kept[held]:
        if (other := calibrating.get(label_key(groups[row]))) is not None:
            raise InputError(
                f'split: group "{groups[row]}" would be on both sides, with row {other + 1} (sample '
                f"{dataset.samples[other]}) in the calibration block and row {row + 1} (sample "
                f"{dataset.samples[row]}) in the prediction block. Move the boundary, or use method: random."
            )


def _twins(dataset: Dataset, links: dict[str, Ints], specimens: Ints, held: Bools) -> dict[int, str]:
    """Why each prediction row that is linked to a calibration row is excluded."""
    ties = {f"has the same {link} as": labels for link, labels in links.items()}
    reasons: dict[int, str] = {}
    rows = np.arange(len(held))
    for phrase, labels in (ties | {"is linked through other rows to": specimens}).items():
        first = dict(zip(labels[~held][::-1].tolist(), rows[~held][::-1].tolist(), strict=True))
        for row, label in zip(rows[held].tolist(), labels[held].tolist(), strict=True):
            if label in first:
                twin = f"calibration sample {dataset.samples[first[label]]} (row {first[label] + 1})"
                reasons.setdefault(row, f"{phrase} {twin}")
    return reasons


def _notes(dataset: Dataset, split: SplitConfig, twins: int) -> list[Note]:
    notes = []
    if dataset.excluded:
        text = f"data.exclude leaves out {count(len(dataset.excluded), 'row')}."
        notes.append(Note("excluded", text, warning=True))
    if twins:
        text = (
            f"The test leaves out {count(twins, 'prediction row')} that "
            f"{'repeats a calibration sample' if twins == 1 else 'repeat calibration samples'}, "
            "which would flatter the model."
        )
        notes.append(Note("excluded", text, warning=True))
    if split.method in DESIGNED or split.method == "tail":
        guide = _guiding_response(dataset, split) if isinstance(split, ResponseSplit) else None
        text = (
            "The prediction block was constructed from the same collection as the calibration block, "
            f"{f'using the response {guide}' if guide else 'without using the response'}. "
            "It does not test another instrument, season or laboratory."
        )
        notes.append(Note("split", text))
    if split.method in _BIASED:
        notes.append(Note("split", f"{_BIASED[split.method]}. A random split has no such bias.", True))
    return notes
