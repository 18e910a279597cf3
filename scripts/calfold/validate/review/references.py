"""Judge a block's references by what the other samples predict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.specimens import number_by_first_row, rows_by_label, specimen_means
from calfold.split.block import Block
from calfold.validate.review.causes import Explanation, explain_errors
from calfold.validate.review.robust_model import Expected, can_learn_from, expect_references
from calfold.validate.review.spread import robust_sd
from calfold.validate.review.suspects import ReviewedBlock, Suspect
from calfold.validate.review.views import are_scans, average_bands, views_of

_MOST_ROUNDS = 5
_DOUBTED = 5  # spreads from its prediction
_HARMLESS_SHARE = 0.015  # so few wrong references cannot hide another from a robust model
_FEWEST_TO_SHOW_A_BIAS = 3  # of fewer references, one wrong one would set the median
_UNUSUAL = 8  # times the usual error, which is what such a scan's prediction may be off by


@dataclass(frozen=True)
class _References:
    """A block's references, each once. The scans of one specimen that share a reference are averaged."""

    X: Floats
    y: Floats
    samples: tuple[str, ...]  # of each one's first row
    rows: Sequence[Ints]  # in the input


def suspect_references(block: Block, response: str) -> list[Suspect]:
    """Judge each reference by a model of the others, and again without those that stand out."""
    references = _references_of(block, response)
    predictors = block.whole_predictors
    views = views_of(references.X, predictors)
    trusted = np.ones(len(references.y), dtype=bool)
    suspects: list[Suspect] = []
    for _ in range(_MOST_ROUNDS):
        if not can_learn_from(references.y[trusted]):
            break
        expected = expect_references(views, references.y, np.flatnonzero(trusted))
        found = explain_errors(references.y, expected, references.samples)
        suspects = _as_suspects(references, expected, found, are_scans(predictors))
        still_trusted = _fit_to_learn_from(references.y, expected, found)
        if np.mean(still_trusted != trusted) <= _HARMLESS_SHARE:
            break
        trusted = still_trusted
    return suspects


def suspect_new_references(block: Block, response: str, known: ReviewedBlock) -> list[Suspect]:
    """Judge a block's references by a model of the `known` rows that are left.

    The block may be biased as a whole, or predicted less well. So a reference must stand out from its block.
    Its partner in a swap may be a known row that has none yet.
    """
    new = _references_of(block, response)
    # A faulty scan has no prediction.
    explained = [each.row for each in known.review.suspects if each.partner or math.isnan(each.prediction)]
    old = _references_of(known.whole.take(np.flatnonzero(~np.isin(known.whole.rows, explained))), response)
    trusted = np.flatnonzero(np.isin([rows[0] for rows in old.rows], known.left.rows))
    if not can_learn_from(old.y[trusted]):
        return []
    both = _References(
        X=np.vstack([old.X, new.X]),
        y=np.concatenate([old.y, new.y]),
        samples=old.samples + new.samples,
        rows=[*old.rows, *new.rows],
    )
    is_new = np.arange(len(both.y)) >= len(old.y)
    predictors = block.whole_predictors
    unshifted = expect_references(views_of(both.X, predictors), both.y, trusted)
    sound = is_new
    for _ in range(_MOST_ROUNDS):
        expected = _shifted(unshifted, both.y, is_new, sound)
        found = explain_errors(both.y, expected, both.samples)
        still_sound = is_new & _fit_to_learn_from(both.y, expected, found)
        if np.array_equal(still_sound, sound) or not still_sound.any():
            break
        sound = still_sound
    suspects = _as_suspects(both, expected, found, are_scans(predictors))
    own_rows = set(block.rows.tolist())
    return [suspect for suspect in suspects if suspect.row in own_rows]


def _references_of(block: Block, response: str) -> _References:
    y = block.references[response]
    labels = number_by_first_row(zip(block.specimens.tolist(), y.tolist(), strict=True))
    X = block.whole().X
    if block.beside is not None:
        predictors = block.whole_predictors
        codes = [predictors.names.index(name) for name in predictors.levels]
        labels = number_by_first_row(zip(labels.tolist(), map(tuple, X[:, codes].tolist()), strict=True))
        X = specimen_means(X, labels)
        X[:, codes] = X[:, codes].round()  # only rows of one level were averaged
    elif are_scans(block.predictors):
        X = specimen_means(average_bands(X), labels)
    else:  # rows with other settings are other measurements, whatever their reference
        labels = number_by_first_row(zip(labels.tolist(), map(np.ndarray.tobytes, X), strict=True))
        X = X[np.unique(labels, return_index=True)[1]]
    members = rows_by_label(labels)
    first = [indices[0] for indices in members]
    samples = tuple(block.samples[index] for index in first)
    return _References(X, y[first], samples, [block.rows[indices] for indices in members])


def _fit_to_learn_from(y: Floats, expected: Expected, found: dict[int, Explanation]) -> Bools:
    """Mark the references that the next round may learn from. All are judged again, the others too."""
    fit = np.abs(y - expected.value) <= _DOUBTED * expected.spread
    fit[list(found)] = False
    return fit


def _shifted(expected: Expected, y: Floats, is_new: Bools, sound: Bools) -> Expected:
    """Allow for the new rows' bias, and for a wider spread or novelty, as their `sound` ones show these."""
    if is_new.sum() < _FEWEST_TO_SHOW_A_BIAS:
        return expected
    errors = (y - expected.value)[sound]
    bias = np.median(errors)
    widening = max(1.0, float(robust_sd((errors - bias) / expected.spread[sound])))
    novelty = max(1.0, float(np.median(expected.novelty[sound])))
    return replace(
        expected,
        value=np.where(is_new, expected.value + bias, expected.value),
        spread=np.where(is_new, expected.spread * widening, expected.spread),
        novelty=np.where(is_new, expected.novelty / novelty, expected.novelty),
    )


def _as_suspects(
    references: _References, expected: Expected, found: dict[int, Explanation], scanned: bool
) -> list[Suspect]:
    """Make a suspect of every row of each reference that stands out, or whose predictors are unusual."""
    suspects = []
    for index, explanation in found.items():
        partner = "" if explanation.partner is None else references.samples[explanation.partner]
        predicted = float(expected.value[index])
        for row in references.rows[index].tolist():
            cause = explanation.cause
            suspects.append(Suspect(row, cause, explanation.text, explanation.is_evident, predicted, partner))
    cause = "unusual scan" if scanned else "unusual predictors"
    subject = "the scan is" if scanned else "the predictors are"
    text = f"{subject} so unlike the others that they cannot check its reference"
    for index in np.flatnonzero(expected.novelty > _UNUSUAL).tolist():
        if index not in found:
            for row in references.rows[index].tolist():
                suspects.append(Suspect(row, cause, text, False, float(expected.value[index])))
    return suspects
