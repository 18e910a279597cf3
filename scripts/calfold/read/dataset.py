"""What reading hands to the later stages."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, Self

import numpy as np

from calfold.base.arrays import Bools, Floats, Ints
from calfold.base.constraints import Constraints
from calfold.base.names import label_key


@dataclass(frozen=True)
class Predictors:
    """The columns of X, in the file's order."""

    names: tuple[str, ...]
    kind: Literal["wavelengths", "headerless", "named"]
    axis: tuple[float, ...] | None = None  # wavelengths; 1, 2, … when headerless; None when named
    unit: str = ""  # of the axis, where the headers give one
    levels: dict[str, tuple[str, ...]] = field(default_factory=dict)  # categorical: X holds the level's index
    width: int = 0  # when headerless: the file's count of value columns, of which a range may be used
    detector_starts: tuple[int, ...] = ()  # where detectors overlap: the first column of each but the first
    occurrence: int = 0  # how many spectra under the same headers stand before this one in a row
    # From data.constraints: each one's text, weights and limit, as plain values that compare and store.
    inequalities: tuple[tuple[str, tuple[float, ...], float], ...] = ()
    # Where a spectrum does not stand alone: each spectrum, then each covariate. The whole is named.
    blocks: tuple["Predictors", ...] = ()

    @property
    def spectra(self) -> tuple["Predictors", ...]:
        """The blocks that are spectra, or this one if it is a spectrum itself."""
        return tuple(block for block in self.blocks or (self,) if block.kind != "named")

    @property
    def first_block(self) -> "Predictors":
        """The first spectrum, or all the predictors if they are not in blocks."""
        return self.blocks[0] if self.blocks else self

    @property
    def covariates(self) -> tuple[str, ...]:
        """The names of the predictors that stand beside the spectra."""
        return tuple(name for block in self.blocks if block.kind == "named" for name in block.names)

    @property
    def extent(self) -> str:
        """The first and last column, by which messages name a spectrum."""
        return f"{self.names[0]} to {self.names[-1]}"

    def block_columns(self) -> list[slice]:
        """Return the columns of each block."""
        widths = [len(block.names) for block in self.blocks or (self,)]
        return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]

    @property
    def constraints(self) -> Constraints | None:
        """The linear bounds that the study sets on named factors, if any."""
        if not self.inequalities:
            return None
        texts, weights, limits = zip(*self.inequalities, strict=True)
        return Constraints(np.array(weights), np.array(limits), texts)

    def detectors(self) -> list[slice]:
        """Return the columns of each detector. Where none overlap, all columns count as one detector."""
        return [slice(*ends) for ends in pairwise((0, *self.detector_starts, len(self.names)))]

    def rising(self) -> tuple[Ints, Self]:
        """Return the order of X's columns in which wavelengths rise, and the predictors in that order.

        Detectors stay whole, and go by their lowest wavelength.
        """
        if self.blocks:
            orders, blocks = zip(*(block.rising() for block in self.blocks), strict=True)
            starts = [columns.start for columns in self.block_columns()]
            order = np.concatenate([start + own for start, own in zip(starts, orders, strict=True)])
            return order, replace(self, names=tuple(self.names[column] for column in order), blocks=blocks)
        if self.axis is None:
            return np.arange(len(self.names)), self
        axis = self.axis
        by_detector = [detector.start + np.argsort(axis[detector]) for detector in self.detectors()]
        by_detector.sort(key=lambda columns: axis[columns[0]])
        order = np.concatenate(by_detector)
        return order, replace(
            self,
            names=tuple(self.names[column] for column in order),
            axis=tuple(axis[column] for column in order),
            detector_starts=tuple(accumulate(map(len, by_detector[:-1]))),
        )


def first_block_of(X: Floats, predictors: Predictors) -> Floats:
    """Return the columns of the first spectrum, or all of X if the predictors are not in blocks."""
    return X[:, : len(predictors.first_block.names)] if predictors.blocks else X


def level_codes(labels: Iterable[str], levels: Sequence[str]) -> Floats:
    """Return each label as X holds it: the index of its level, or NaN where it has none."""
    codes = {label_key(level): code for code, level in enumerate(levels)}
    return np.array([codes.get(label_key(label), np.nan) for label in labels], dtype=float)


class Duplicate(NamedTuple):
    """The determinations of one sample, where the laboratory gives more than one."""

    rows: tuple[int, ...]  # the sample's in the dataset, from 0
    values: tuple[float, ...]

    @property
    def mean(self) -> float:
        """Return the sample's reference. This mean is exact, so equal values keep their every digit."""
        return statistics.mean(self.values)

    @property
    def range(self) -> float:
        """Return the largest difference between two determinations."""
        return max(self.values) - min(self.values)


@dataclass(frozen=True)
class Dataset:
    """Every input row, in input order. The rows of a separate prediction file come last."""

    X: Floats  # (n, p); finite, except in excluded rows
    predictors: Predictors
    samples: tuple[str, ...]
    has_id: Bools  # False where the ID was generated, and so links nothing
    references: dict[str, Floats]  # by the config's name for the response; NaN where missing
    metadata: dict[str, tuple[str, ...]]  # by header: other columns as stripped text
    excluded: dict[int, str]  # row index: reason
    n_from_prediction_file: int = 0
    notes: tuple[str, ...] = ()  # for the report, such as unmatched IDs
    # After a join by ID: the ID under which each row found its references, or "".
    reference_ids: tuple[str, ...] = ()
    duplicates: dict[str, tuple[Duplicate, ...]] = field(default_factory=dict)  # by response

    def first_block(self) -> Self:
        """Return the dataset with its first spectrum alone, if its predictors are in blocks."""
        X = first_block_of(self.X, self.predictors)
        return replace(self, X=X, predictors=self.predictors.first_block)

    def duplicates_in(self, rows: Ints) -> dict[str, tuple[Duplicate, ...]]:
        """Return the laboratory duplicates of these rows, which count from 0."""
        wanted = set(rows.tolist())
        return {
            response: tuple(duplicate for duplicate in found if not wanted.isdisjoint(duplicate.rows))
            for response, found in self.duplicates.items()
        }
