"""Leave out the samples whose laboratory duplicates are discordant, once the blocks are known."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress
from statistics import median_low

import numpy as np

from calfold.base.arrays import Bools, Ints
from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.base.notes import Note
from calfold.base.wording import count
from calfold.read.columns.laboratory_duplicates import NORMAL_QUARTILE, deviations_within, robust_deviation
from calfold.read.dataset import Dataset, Duplicate
from calfold.split.block import Discordant, Split

_TOPIC = "laboratory"
_MOST_LISTED = 100
_FEWEST_PEERS = 6  # samples whose values differ, for their median to give the laboratory's error
_FEWEST_DEVIATIONS = 6  # laboratories' errors have heavy tails


def find_discordant(dataset: Dataset, calibration_rows: Ints, prediction_rows: Ints) -> Discordant:
    """Judge the calibration block's duplicates among themselves, and the prediction block's among all."""
    all_rows = np.concatenate([calibration_rows, prediction_rows])
    discordant = {}
    for response, calibrating in dataset.duplicates_in(calibration_rows).items():
        found = _discordant_among(dataset, response, calibration_rows)
        found += set(_discordant_among(dataset, response, all_rows)).difference(calibrating)
        if found:
            discordant[response] = tuple(sorted(duplicate.rows for duplicate in found))
    return discordant


def _discordant_among(dataset: Dataset, response: str, rows: Ints) -> list[Duplicate]:
    """Return the discordant duplicates of these rows, on the evidence of these rows alone."""
    differing = [duplicate for duplicate in dataset.duplicates_in(rows)[response] if duplicate.range > 0]
    if not differing:
        return []
    spread = robust_deviation(dataset.references[response][rows])
    return list(compress(differing, _differ_too_much(differing, spread)))


def _differ_too_much(duplicates: Sequence[Duplicate], spread: float) -> Bools:
    """Mark the determinations that differ far more than the laboratory's error explains.

    No sample's are all equal. `spread` is the standard deviation of the references among samples.
    """
    from scipy.special import stdtrit

    deviations = deviations_within(duplicates)
    smallest = np.array([np.abs(duplicate.values).min() for duplicate in duplicates])
    ranges = np.array([duplicate.range for duplicate in duplicates])
    # One value is five times another, as after a decimal slip, and both are not just near zero.
    slipped = (ranges > 4 * smallest) & ((deviations > 5 * np.median(deviations)) | (len(duplicates) < 3))
    if len(duplicates) < _FEWEST_PEERS:
        return slipped | (ranges > spread)

    # The median of n deviations is as sure as the standard deviation of 0.37 n.
    limit = max(_FEWEST_DEVIATIONS, stdtrit(0.37 * len(duplicates), 0.999)) / NORMAL_QUARTILE
    # The error may be constant or follow the level, so a sample must stand out in both ways.
    relative = deviations / np.maximum(smallest, 1e-9 * deviations)
    return slipped | ((deviations > limit * np.median(deviations)) & (relative > limit * np.median(relative)))


def without_discordant(dataset: Dataset, discordant: Discordant) -> Dataset:
    """Take the references and the determinations from the discordant samples."""
    references = dict(dataset.references)
    duplicates = dict(dataset.duplicates)
    for response, samples in discordant.items():
        references[response] = references[response].copy()
        references[response][list(chain(*samples))] = np.nan
        duplicates[response] = tuple(found for found in duplicates[response] if found.rows not in samples)
    return replace(dataset, references=references, duplicates=duplicates)


def averaged_duplicates(split: Split, response: str) -> list[Duplicate]:
    """Return the duplicates of both blocks that are determinations of their own, and so give SEL."""
    blocks = (split.calibration, split.prediction)
    repeated = sorted({found for block in blocks for found in block.duplicates.get(response, ())})
    differing = [duplicate for duplicate in repeated if duplicate.range > 0]
    if not differing:
        return []
    # Where nearly all repeats are equal, they are copies, as in a table with a row for each scan,
    # unless the values are so coarsely rounded that the others differ by a single step.
    step = median_low(duplicate.range for duplicate in differing)
    steps = np.concatenate([duplicate.values for duplicate in repeated]) / step
    is_coarse = np.allclose(steps, steps.round(), rtol=0, atol=1e-6)
    return repeated if is_coarse or 4 * len(differing) >= len(repeated) else differing


def laboratory_notes(split: Split) -> list[Note]:
    """Name the samples whose duplicates were averaged, and those left out. Refuse to leave out all."""
    samples = split.roster.samples
    notes = []
    for response, y in split.calibration.references.items():
        if averaged := [samples[found.rows[0]] for found in averaged_duplicates(split, response)]:
            text = (
                f"Laboratory duplicates of {response} were averaged for {count(len(averaged), 'sample')}: "
                f"{list_names(averaged)}."
            )
            notes.append(Note(_TOPIC, text))
        if discordant := [samples[rows[0]] for rows in split.roster.discordant.get(response, ())]:
            text = (
                f"There are discordant duplicates of {response} for {count(len(discordant), 'sample')}: "
                f"{list_names(discordant, _MOST_LISTED)}. They differ too much to be averaged, so they are "
                f"left out for {response}, and out of SEL. Correct or delete the wrong value."
            )
            if np.isnan(y).all():
                raise InputError(text)
            notes.append(Note(_TOPIC, text, warning=True, response=response))
    return notes


def with_laboratory_notes(split: Split) -> Split:
    """Put the notes on duplicates into the roster, in place of any earlier ones."""
    notes = [note for note in split.roster.notes if note.topic != _TOPIC]
    notes += laboratory_notes(split)
    return replace(split, roster=replace(split.roster, notes=tuple(notes)))
