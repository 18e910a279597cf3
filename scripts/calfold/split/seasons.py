"""Folds that leave out whole seasons: the values of a column, or else runs of neighbouring rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from calfold.base.arrays import Floats, Ints
from calfold.base.limits import MAX_BY_VALUES
from calfold.base.names import label_key
from calfold.base.specimens import number_by_first_row, rows_by_label, specimen_means
from calfold.read.cells.numbers import is_missing
from calfold.read.columns.seasons import name_seasons, season_rank
from calfold.split.block import Block

FEWEST_SPECIMENS = 20  # with fewer, no interval can rest on their errors
_LARGEST_SHARE = 0.8  # of the rows in one season; the rest are too few to stand for the model
_MOST_GAPS = 0.2  # of the rows
_FEWEST_IN_A_SEASON = 3  # specimens, on average; with fewer, the column only names the samples
_RUNS = 5
_FEWEST_IN_A_LOG = 50  # specimens
_STEP_QUANTILE = 0.9  # high, so that it is a step between samples even where replicates stand together
_STEP_RATIO = 0.5
_MOST_WAVELENGTHS = 200  # that a step is measured over
_LINKED_PARTS = 4


@dataclass(frozen=True)
class SeasonFolds:
    """Each calibration row's season."""

    column: str | None  # the header of data.by; None for runs of rows
    labels: Ints  # (n,), from 0
    names: tuple[str, ...]  # of the seasons

    @property
    def source(self) -> str:
        """Name the source under which the tables give the errors."""
        return "cv-runs" if self.column is None else "cv-by"

    @property
    def is_lopsided(self) -> bool:
        """Tell whether one season has so many of the rows that it cannot be left out."""
        return bool(np.bincount(self.labels).max() > _LARGEST_SHARE * len(self.labels))

    def joined(self, most: int) -> "SeasonFolds":
        """Join seasons that follow each other in the table, until at most so many are left."""
        count = len(self.names)
        if count <= most:
            return self
        fold_of_season = np.arange(count) * most // count
        names = []
        for seasons in rows_by_label(fold_of_season):
            ends = dict.fromkeys([self.names[seasons[0]], self.names[seasons[-1]]])
            names.append(" … ".join(ends))
        return SeasonFolds(self.column, fold_of_season[self.labels], tuple(names))

    def held_out(self, block: Block) -> Iterator[tuple[Ints, Ints]]:
        """Yield the rows to train on and the rows to predict, until each row has been predicted.

        No training row is of the predicted rows' season, or linked to one of them. Where that would take
        many rows away, as when each sample was scanned on every instrument, a season is predicted in parts.
        """
        linked = block.specimens if block.groups is None else block.groups
        for season, rows in enumerate(rows_by_label(self.labels)):
            others = self.labels != season
            parts = [rows]
            if np.isin(linked[others], linked[rows]).mean() > 1 / _LINKED_PARTS:
                part_of_row = number_by_first_row(linked[rows].tolist()) % _LINKED_PARTS
                parts = [rows[places] for places in rows_by_label(part_of_row)]
            for held in parts:
                yield np.flatnonzero(others & ~np.isin(linked, linked[held])), held


def column_folds(column: str, cells: Sequence[str]) -> SeasonFolds:
    """Make a season of each value of a column. The empty cells together are one more."""
    seasons = name_seasons(column, cells)
    labels = number_by_first_row(map(label_key, seasons))
    names = tuple(seasons[rows[0]] or "(empty)" for rows in rows_by_label(labels))
    return SeasonFolds(column, labels, names)


def run_folds(block: Block, y: Floats) -> SeasonFolds | None:
    """Cut a log into runs of neighbouring rows. Return None if the block is no log."""
    if not is_log(block, y):
        return None
    labels = block.specimens * _RUNS // (block.specimens.max() + 1)
    names = tuple(f"rows {block.rows[rows[0]]} to {block.rows[rows[-1]]}" for rows in rows_by_label(labels))
    return SeasonFolds(None, labels, names)


def is_log(block: Block, y: Floats) -> bool:
    """Tell whether a spectrum is far nearer to the next in the file than to that of the next reference.

    In a table that is sorted by the response, the two are the same.
    """
    if block.predictors.kind == "named" or block.specimens.max() + 1 < _FEWEST_IN_A_LOG:
        return False
    spectra = specimen_means(block.X[:, :: 1 + block.X.shape[1] // _MOST_WAVELENGTHS], block.specimens)
    by_reference = np.argsort(specimen_means(y, block.specimens), kind="stable")
    return _long_step(spectra) < _STEP_RATIO * _long_step(spectra[by_reference])


def _long_step(spectra: Floats) -> float:
    """Return the distance from one spectrum to the next that few exceed."""
    return float(np.quantile(np.linalg.norm(np.diff(spectra, axis=0), axis=1), _STEP_QUANTILE))


def find_season_column(calibration: Block, columns: Mapping[str, Sequence[str]]) -> str | None:
    """Find the column for data.by: one of times, instruments or sites whose values can each be left out.

    `columns` hold every row of the table. Three seasons or more go before two.
    """
    specimens = calibration.specimens.max() + 1
    if specimens < FEWEST_SPECIMENS:
        return None
    ranks = {}
    for name, cells in calibration.metadata.items():
        rank = season_rank(name, cells)
        if rank is None or name in calibration.predictors.names:
            continue
        if np.mean([is_missing(cell) for cell in cells]) > _MOST_GAPS:
            continue
        folds = column_folds(name, cells)
        count = len(folds.names)
        if folds.is_lopsided or count * _FEWEST_IN_A_SEASON > specimens:
            continue
        if len(column_folds(name, columns[name]).names) <= MAX_BY_VALUES:
            ranks[name] = (count == 2, rank)
    return min(ranks, key=ranks.__getitem__, default=None)
