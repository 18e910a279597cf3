"""Give each column of a table its role, whether it is read for a study, a prediction or a proposal."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from calfold.base.errors import InputError
from calfold.config.data import Data
from calfold.read.columns.chosen import PredictorColumns
from calfold.read.columns.ids import find_id
from calfold.read.columns.matching import match_predictors
from calfold.read.columns.predictors import choose_predictors, listed_predictors
from calfold.read.dataset import Predictors
from calfold.read.tables.data_frame import FrameTable
from calfold.read.tables.table import Table

_NO_PREDICTORS = PredictorColumns(Predictors((), "named"), (), frozenset())


@dataclass(frozen=True)
class StatedColumns:
    """The names of the columns whose role is known. A table need not have them, but for the ID."""

    id: str | None = None
    responses: Sequence[str] = ()
    has_references: bool = False  # a second table may hold the responses
    reserved: Sequence[str] = ()  # never a predictor, nor taken for the ID: a split's column, or a date
    groups: Sequence[str] = ()  # a predictor only if it is listed as one; it may be the ID too


@dataclass(frozen=True)
class Roles:
    """What each column of a table is."""

    id_column: int | None
    responses: dict[str, int]  # the column of each that the table holds
    taken: frozenset[int]  # every column with a role that keeps it from predicting
    chosen: PredictorColumns
    others: list[int]  # those that are kept as text: all but the responses, predictors and wavelengths


def assign_roles(
    table: Table,
    stated: StatedColumns,
    predictors: Data | Predictors | None = None,
    interpolate: bool = False,
) -> Roles:
    """Find the responses and the stated columns, then the IDs, and then the predictors among the rest.

    `predictors` is a study's `data`, by which they are chosen, or a model's, which are matched. With None,
    they are left open.
    """
    responses = find_responses(table, stated.responses, stated.has_references)
    reserved = _find_columns(table, stated.reserved, "column")
    groups = _find_columns(table, stated.groups, "column")
    if isinstance(table, FrameTable):
        groups |= set(table.index_columns)
    factors = _find_columns(table, factor_names(predictors), "data.predictors")

    taken = {*responses.values(), *reserved}
    id_column = find_id(table, stated.id, taken | factors | _columns_by_position(table, predictors))
    if id_column in responses.values():
        raise InputError(
            f'{table.name}: "{stated.id}" is both the ID and a response. Correct {table.keys.id}.'
        )
    if id_column is not None:
        taken.add(id_column)
    taken |= groups - factors

    if predictors is None:
        chosen = _NO_PREDICTORS
    elif isinstance(predictors, Data):
        chosen = choose_predictors(table, predictors, taken)
    else:
        chosen = match_predictors(table, predictors, taken, interpolate)
    not_text = {*chosen.columns, *chosen.spectral, *responses.values()} - groups - reserved
    others = [column for column in table.columns if column not in not_text]
    return Roles(id_column, responses, frozenset(taken), chosen, others)


def find_responses(table: Table, names: Iterable[str], has_references: bool) -> dict[str, int]:
    """Return the column of each response that the table holds.

    Where there is a table of references, a name such as "column 3" counts in that one.
    """
    found = {name: table.find(name, "data.responses") for name in names if table.has(name)}
    if has_references:
        return {name: column for name, column in found.items() if table.headers[column]}
    return found


def factor_names(predictors: Data | Predictors | None) -> tuple[str, ...]:
    """Return the names of predictors that are found by name, and none for a spectrum."""
    if isinstance(predictors, Data):
        return (*listed_predictors(predictors), *predictors.covariates)
    if predictors is None or predictors.spectra:
        return predictors.covariates if predictors else ()
    return predictors.names


def _find_columns(table: Table, names: Iterable[str], what: str) -> set[int]:
    """Return the columns of those names that the table has. `what` says who asks, for a message."""
    return {table.find(name, what) for name in names if table.has(name)}


def _columns_by_position(table: Table, predictors: Data | Predictors | None) -> set[int]:
    """Return the columns without a header that must be values, however like IDs they look.

    An array holds nothing else, and nor does a file that is just as wide as a model needs.
    """
    if isinstance(table, FrameTable):
        return {column for column in table.columns if table.headerless and not table.headers[column]}
    if isinstance(predictors, Predictors) and predictors.width == len(table.columns):
        return set(table.columns)
    return set()
