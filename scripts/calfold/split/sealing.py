"""What a sealed study may show and store of the rows that do not calibrate it.

Any column of labels may be a copy of a response, in any spelling or unit. So all are withheld, and none is
judged. Only IDs and predictors must stay, and a study is refused if these give the references away.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from calfold.base.arrays import Bools, Floats
from calfold.base.errors import InputError
from calfold.base.names import label_key, shorten
from calfold.read.columns.copies import is_copy
from calfold.read.dataset import Dataset
from calfold.split.block import Block, Split
from calfold.split.laboratory import with_laboratory_notes

_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_MOST_NUMBERS = 4  # that are tried from each end of a label
_MOST_ROWS = 200


def shown_split(split: Split, sealed: bool) -> Split:
    """Return the split as results show it. A sealed one has no held-out reference, determination or label."""
    if not sealed:
        return split
    calibrates = _calibrates(split)
    held_out = split.prediction
    references = {name: _withhold_values(y, False) for name, y in held_out.references.items()}
    discordant = {}
    for response, samples in split.roster.discordant.items():
        # These lost their reference in the split, which would tell of their determinations.
        lost = [row for rows in samples if not calibrates[list(rows)].any() for row in rows]
        references[response][np.isin(held_out.rows - 1, lost)] = 0
        if shown := tuple(rows for rows in samples if calibrates[list(rows)].any()):
            discordant[response] = shown
    blanks = dict.fromkeys(held_out.metadata, ("",) * len(held_out.rows))
    prediction = replace(held_out, references=references, metadata=blanks, duplicates={})
    groups = _withhold_labels(split.roster.groups, calibrates)
    roster = replace(split.roster, groups=groups, discordant=discordant)
    return with_laboratory_notes(Split(split.calibration, prediction, roster))


def sealed_dataset(dataset: Dataset, split: Split) -> Dataset:
    """Return the dataset as a sealed version stores it."""
    calibrates = _calibrates(split)
    return replace(
        dataset,
        references={name: _withhold_values(y, calibrates) for name, y in dataset.references.items()},
        metadata={name: _withhold_labels(cells, calibrates) for name, cells in dataset.metadata.items()},
        reference_ids=_withhold_labels(dataset.reference_ids, calibrates),
        duplicates=split.calibration.duplicates,
    )


def _calibrates(split: Split) -> Bools:
    return np.isin(np.arange(len(split.roster.samples)) + 1, split.calibration.rows)


def _withhold_values(y: Floats, shown: Bools | bool) -> Floats:
    """Put zero for each reference that is not shown. A missing one stays missing, as samples.csv says."""
    return np.where(shown | np.isnan(y), y, 0.0)


def _withhold_labels(cells: Sequence[str], shown: Bools) -> tuple[str, ...]:
    """Number the labels that are not shown. Equal ones stay equal, and an empty one stays empty."""
    numbers: dict[str, int] = {}
    labels = list(cells)
    for row, cell in enumerate(cells):
        if cell and not shown[row]:
            labels[row] = f"sealed {numbers.setdefault(label_key(cell), len(numbers) + 1)}"
    return tuple(labels)


def refuse_to_seal(calibration: Block) -> None:
    """Refuse a study whose IDs or predictors spell out a response. The calibration rows show that."""
    for response in calibration.references:
        block = calibration.measured(response)
        block = block.take(np.arange(len(block.rows))[:: len(block.rows) // _MOST_ROWS + 1])
        y = block.references[response]
        if len(np.unique(y)) < 2:
            continue
        has_ids = block.has_id is None or block.has_id.any()
        if has_ids and _spell_out(block.samples, y):
            raise InputError(
                f'split.sealed: the sample IDs spell out "{shorten(response)}", so a version would give the '
                "held-out references away. Name other IDs under data.id, or remove sealed."
            )
        block = block.whole()
        for name, x in zip(block.predictors.names, block.X.T, strict=True):
            levels = block.predictors.levels.get(name)
            gives_away = _spell_out([levels[int(code)] for code in x], y) if levels else (x == y).all()
            if gives_away:
                raise InputError(
                    f'split.sealed: the predictor "{shorten(name)}" repeats "{shorten(response)}", so a '
                    "version would give the held-out references away. Remove it from the predictors."
                )


def _spell_out(labels: Sequence[str], y: Floats) -> bool:
    """Tell whether the labels have the references within them, perhaps rounded or in another unit."""
    for numbers in _numbers_within(labels):
        if np.mean(numbers == np.abs(y)) > 0.75:
            return True
        # Serial numbers rise with evenly spaced standards, but do not say what those are.
        distinct = np.unique(numbers)
        is_serial = len(distinct) > 1 and np.median(np.diff(distinct)) == 1 and len(distinct) == len(y)
        if not is_serial and is_copy(numbers, np.abs(y)):
            return True
    return False


def _numbers_within(labels: Sequence[str]) -> Iterator[Floats]:
    """Yield the labels' first numbers, then their second, and likewise from their ends. NaN for none."""
    found = [[float(text.replace(",", ".")) for text in _NUMBER.findall(label)] for label in labels]
    most = min(max(map(len, found)), _MOST_NUMBERS)
    for place in range(-most, most):
        yield np.array([each[place] if -len(each) <= place < len(each) else np.nan for each in found])
