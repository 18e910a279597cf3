"""Assign each row to the calibration block, the prediction block or neither."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np

from calfold.arrays import Bools, Ints
from calfold.config.split import ColumnSplit, FileSplit, NoSplit, ResponseSplit, SizedSplit, SplitConfig
from calfold.errors import InputError
from calfold.notes import Note
from calfold.read.dataset import Dataset
from calfold.read.names import find_name, label_key, suggest_name
from calfold.split.block import Block, Roster, Split
from calfold.split.designed import DESIGNED, Units
from calfold.split.links import find_links, group_labels
from calfold.split.units import link_units, unit_means, unit_sums


def split_dataset(
    dataset: Dataset, split: SplitConfig, group: str | None, duplicates: str, seed: int
) -> Split:
    groups = group_labels(dataset, group)
    links = find_links(dataset, groups, duplicates)
    reasons = dict(dataset.excluded)
    kept = np.array([row for row in range(len(groups)) if row not in reasons], dtype=np.intp)
    if not len(kept):
        raise InputError("data.exclude leaves no rows. Remove some samples from it.")
    units = link_units(list(links.values()), kept)
    if isinstance(split, SizedSplit | ResponseSplit) and split.method in DESIGNED:
        held = _designed(dataset, split, kept, units, seed)
    else:
        held = _fixed(dataset, split)[kept]
        _refuse_cut_groups(dataset, groups, kept, held)
        reasons |= _twins(dataset, links, kept, units, held)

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
    notes = _notes(dataset, split, len(kept), units.max() + 1, len(reasons) - len(dataset.excluded))
    return Split(
        _block(dataset, links, calibration),
        _block(dataset, links, prediction),
        Roster(dataset.samples, groups, reasons, notes),
    )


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


def _designed(
    dataset: Dataset, split: SizedSplit | ResponseSplit, kept: Ints, units: Ints, seed: int
) -> Bools:
    X = dataset.X if len(kept) == len(dataset.X) else dataset.X[kept]
    if units.max() + 1 < len(units):
        X = unit_means(X, units)
    if named := dataset.predictors.kind == "named":
        spread = X.std(axis=0)
        X = X / np.where(np.ptp(X, axis=0) > 0, spread, 1)
    y = dataset.references[_guiding_response(dataset, split)][kept]
    with np.errstate(invalid="ignore"):
        y = unit_sums(np.nan_to_num(y), units) / unit_sums(np.isfinite(y) * 1.0, units)
    size = _rows_wanted(split.size, len(kept))
    return np.isin(units, DESIGNED[split.method](Units(np.bincount(units), X, y, named), size, seed))


def _refuse_cut_groups(dataset: Dataset, groups: tuple[str, ...], kept: Ints, held: Bools) -> None:
    calibrating = {label_key(groups[row]): row for row in kept[~held] if groups[row]}
    for row in kept[held]:
        if (other := calibrating.get(label_key(groups[row]))) is not None:
            raise InputError(
                f'split: group "{groups[row]}" would be on both sides, with row {other + 1} (sample '
                f"{dataset.samples[other]}) in the calibration block and row {row + 1} (sample "
                f"{dataset.samples[row]}) in the prediction block. Move the boundary, or use method: duplex."
            )


def _twins(dataset: Dataset, links: dict[str, Ints], kept: Ints, units: Ints, held: Bools) -> dict[int, str]:
    """Why each prediction row that is linked to a calibration row is excluded."""
    ties = {f"has the same {link} as": labels[kept] for link, labels in links.items()}
    reasons: dict[int, str] = {}
    for phrase, labels in (ties | {"is linked through other rows to": units}).items():
        first = dict(zip(labels[~held][::-1].tolist(), kept[~held][::-1].tolist(), strict=True))
        for row, label in zip(kept[held].tolist(), labels[held].tolist(), strict=True):
            if label in first:
                twin = f"calibration sample {dataset.samples[first[label]]} (row {first[label] + 1})"
                reasons.setdefault(row, f"{phrase} {twin}")
    return reasons


def _block(dataset: Dataset, links: dict[str, Ints], rows: Ints) -> Block:
    predictors, X = dataset.predictors, dataset.X[rows]
    if predictors.axis is not None and (np.diff(predictors.axis) < 0).any():
        order = np.argsort(predictors.axis)
        names, axis = tuple(predictors.names[i] for i in order), tuple(sorted(predictors.axis))
        predictors, X = replace(predictors, names=names, axis=axis), X[:, order]
    return Block(
        np.ascontiguousarray(X),
        predictors,
        rows + 1,
        tuple(dataset.samples[row] for row in rows),
        link_units(list(links.values()), rows),  # afresh, so that no row of the other block can join two
        {name: values[rows] for name, values in dataset.references.items()},
        {name: tuple(cells[row] for row in rows) for name, cells in dataset.metadata.items()},
    )


def _notes(dataset: Dataset, split: SplitConfig, rows: int, units: int, twins: int) -> tuple[Note, ...]:
    notes = [Note("data", text) for text in dataset.notes]
    if units < rows:
        notes.append(Note("data", f"The {rows} rows form {units} units, whose rows always stay together."))
    if dataset.excluded:
        notes.append(Note("excluded", f"Rows left out by data.exclude: {len(dataset.excluded)}.", True))
    if twins:
        text = f"Prediction rows excluded because they repeat a calibration sample: {twins}."
        notes.append(Note("excluded", text, warning=True))
    if split.method in DESIGNED or split.method == "tail":
        guide = _guiding_response(dataset, split) if isinstance(split, ResponseSplit) else None
        text = (
            "The prediction block was constructed from the same collection as the calibration block, "
            f"{f'using the response {guide}' if guide else 'without using the response'}. "
            "It does not test another instrument, season or laboratory."
        )
        notes.append(Note("split", text))
    if name := {"kennard-stone": "Kennard–Stone", "spxy": "SPXY"}.get(split.method):
        text = f"{name} keeps the extreme samples for calibration, which makes RMSEP optimistic."
        notes.append(Note("split", text, warning=True))
    return tuple(notes)
