"""The columns of a study that has several blocks of predictors: spectra, and covariates beside them."""

from collections.abc import Collection, Sequence
from itertools import chain

from calfold.base.errors import InputError
from calfold.base.names import list_names
from calfold.config.data import Data
from calfold.read.columns.chosen import PredictorColumns, two_roles
from calfold.read.dataset import Predictors
from calfold.read.tables.data_frame import FrameTable
from calfold.read.tables.table import Table

_MOST_COVARIATES = 20


def find_covariates(table: Table, data: Data, taken: Collection[int]) -> list[int]:
    """Return the columns under data.covariates. `taken` columns have other roles."""
    columns = [table.find(name, "data.covariates") for name in data.covariates]
    for column in columns:
        if column in taken or columns.count(column) > 1:
            raise two_roles(table, column, "data.covariates", twice=column not in taken)
    return columns


def with_covariates(
    table: Table, data: Data, spectra: Sequence[PredictorColumns], covariates: Sequence[int]
) -> PredictorColumns:
    """Put spectra and covariates together. A covariate that holds text is categorical."""
    if len(covariates) > _MOST_COVARIATES:
        raise InputError(
            f"{table.name}: there are {len(covariates)} covariates beside the spectrum, and the limit is "
            f"{_MOST_COVARIATES}: {list_names([table.names[column] for column in covariates])}. Remove some."
        )
    declared = [table.names[table.find(name, "data.categorical")] for name in data.categorical]
    if isinstance(table, FrameTable):
        declared += table.declared_levels()
    names = [table.names[column] for column in covariates]
    categorical = [
        name
        for name, column in zip(names, covariates, strict=True)
        if name in declared or not table.holds_numbers(column)
    ]
    blocks = (*(each.predictors for each in spectra), *(Predictors((name,), "named") for name in names))
    predictors = Predictors(
        names=tuple(chain.from_iterable(block.names for block in blocks)),
        kind="named",
        levels=dict.fromkeys(categorical, ()),
        blocks=blocks,
    )
    return side_by_side(table, predictors, spectra, covariates)


def side_by_side(
    table: Table, predictors: Predictors, spectra: Sequence[PredictorColumns], covariates: Sequence[int]
) -> PredictorColumns:
    """Join the columns of each block of these predictors. Refuse a column that would serve two blocks."""
    columns = (*chain.from_iterable(each.columns for each in spectra), *covariates)
    if len(set(columns)) < len(columns):
        twice = next(column for place, column in enumerate(columns) if column in columns[:place])
        wanted = [block.extent for block in predictors.spectra]
        raise InputError(
            f'{table.name}: column "{table.names[twice]}" would be read twice, for the spectra '
            f"{' and '.join(wanted)} or a covariate. Give each its own columns."
        )
    spectral = frozenset(chain.from_iterable(each.spectral for each in spectra))
    notes = tuple(chain.from_iterable(each.notes for each in spectra))
    return PredictorColumns(predictors, columns, spectral, notes, spectra=tuple(spectra))
