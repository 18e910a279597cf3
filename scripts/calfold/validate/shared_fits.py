"""Lay out the cross-validations of several training sets, so that no fit is made twice.

Where the inner folds are the other outer folds, the fit without folds i and j predicts j for outer fold i,
and i for outer fold j. So 45 fits serve ten outer folds. Pairs with the same i + j, modulo the number of
folds, have no fold in common, and run as the folds of one trial.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import rows_by_label
from calfold.methods.transforms import Transform
from calfold.validate.model import TrainingSet
from calfold.validate.out_of_fold import Trial


@dataclass(frozen=True)
class _Use:
    """Some predictions of a trial, and where they belong."""

    owner: int  # the training set
    repeat: int
    in_set: Ints | slice
    in_trial: Ints | slice


@dataclass(frozen=True)
class _InnerFold:
    """One fold of one training set."""

    owner: int
    in_set: Ints
    held: Ints  # the same rows, among the model's


class SharedFits:
    """The trials for some training sets, whose predictions `gather` hands back to each set."""

    def __init__(self, sets: Sequence[TrainingSet], transform: Transform) -> None:
        self.sets = sets
        self.trials: list[Trial] = []
        self._uses: list[list[_Use]] = []
        shares = len(sets) > 1 and all(training.outer_fold is not None for training in sets)
        if shares:
            self._add_pairs(transform)
        for owner, training in enumerate(sets):
            Z = transform.forward(training.Y)
            for repeat, labels in enumerate(training.folds):
                if repeat > 0 or not shares:
                    self.trials.append(Trial(training.rows, Z, rows_by_label(labels)))
                    self._uses.append([_Use(owner, repeat, slice(None), slice(None))])

    def _add_pairs(self, transform: Transform) -> None:
        """Add the trials of the first repeat, in which the inner folds are the other outer folds."""
        rows_of = [np.asarray(training.rows) for training in self.sets]
        Z = np.empty((max(rows.max() for rows in rows_of) + 1, self.sets[0].Y.shape[1]))
        count = 1 + max(max(training.folds[0].max(), training.outer_fold or 0) for training in self.sets)

        # Each outer fold has a review of its own, so a pair shares its fit only if the same rows are left.
        fits: dict[tuple[int, bytes], list[_InnerFold]] = {}
        for owner, (training, rows) in enumerate(zip(self.sets, rows_of, strict=True)):
            Z[rows] = transform.forward(training.Y)
            for in_set in rows_by_label(training.folds[0]):
                turn = (training.outer_fold + training.folds[0][in_set[0]]) % count
                train = np.delete(rows, in_set)
                fits.setdefault((turn, train.tobytes()), []).append(_InnerFold(owner, in_set, rows[in_set]))

        trials: dict[tuple[int, bytes], list[list[_InnerFold]]] = {}
        for (turn, _), folds in fits.items():
            if len(folds) == 1:
                turn = count + folds[0].owner  # a set's fits that serve no other stay together
            trials.setdefault((turn, self._rows(folds).tobytes()), []).append(folds)

        for together in trials.values():
            rows = self._rows(together[0])
            held = [_union(fold.held for fold in folds) for folds in together]
            self.trials.append(Trial(rows, Z[rows], [np.searchsorted(rows, each) for each in held]))
            served = [fold for folds in together for fold in folds]
            self._uses.append([_Use(f.owner, 0, f.in_set, np.searchsorted(rows, f.held)) for f in served])

    def _rows(self, folds: Sequence[_InnerFold]) -> Ints:
        """Return the rows that a fit trains on or predicts."""
        return _union(np.asarray(self.sets[fold.owner].rows) for fold in folds)

    def gather(self, found: Iterable[tuple[int, int, Floats]]) -> Iterator[tuple[int, int, Floats]]:
        """Take the predictions (n, m, settings) of each chain in each trial.

        Yield each chain's and set's number with its predictions (repeats, n, m, settings), once all are in.
        """
        needed = np.bincount([use.owner for uses in self._uses for use in uses])
        waiting: dict[tuple[int, int], list[tuple[_Use, Floats]]] = {}
        for chain, trial, predictions in found:
            for use in self._uses[trial]:
                pieces = waiting.setdefault((chain, use.owner), [])
                pieces.append((use, predictions[use.in_trial]))
                if len(pieces) == needed[use.owner]:
                    yield chain, use.owner, self._join(waiting.pop((chain, use.owner)))

    def _join(self, pieces: Sequence[tuple[_Use, Floats]]) -> Floats:
        first_use, first = pieces[0]
        joined = np.empty((*self.sets[first_use.owner].folds.shape, *first.shape[1:]))
        for use, predictions in pieces:
            joined[use.repeat, use.in_set] = predictions
        return joined


def _union(rows: Iterable[Ints]) -> Ints:
    return reduce(np.union1d, rows)
