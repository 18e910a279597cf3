"""Work out, from a table alone, the `data` section that reads it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from calfold.config.data import Data
from calfold.config.source import Source
from calfold.errors import InputError
from calfold.read.dataset import Dataset
from calfold.read.ids import find_id, is_counter
from calfold.read.keys import OPTIONS
from calfold.read.names import name_key
from calfold.read.numbers import is_missing, is_number
from calfold.read.study_data import read_dataset
from calfold.read.table import Table, open_table
from calfold.read.wavelengths import find_bands

_BOOKKEEPING = re.compile(
    r"((std|standard|run)[ ._-]?order|run|order|row|index|obs|no\.?|nr\.?|#|rep(licate)?|blo?c?ks?|batch|lot"
    r"|group|set|fold|date|(center|centre)pt|pttype)([ ._-]?(id|no\.?|nr\.?|number))?"
)
_BLOCK_MARK = re.compile(r"(test|val|valid|validation|pred|prediction)( set)?")


@dataclass(frozen=True)
class Survey:
    data: dict[str, Any]  # the section's keys
    dataset: Dataset
    groups: tuple[str, ...]  # columns that could mark replicates, likeliest first
    block: str | None  # the blocks of a designed experiment
    split: tuple[str, str] | None  # a column, and the value that marks a prediction block


def survey(source: Source, responses: Sequence[str], references: dict[str, Any] | None) -> Survey:
    failures = []
    for table_source, lab in _readings(source, references):
        try:
            keys = _data_keys(table_source, responses, lab)
            dataset = read_dataset(Data.model_validate(keys))
        except InputError as failure:
            failures.append(failure)
            continue
        columns = {name: cells for name, cells in dataset.metadata.items() if cells != dataset.samples}
        groups = _likely_groups(columns)
        if groups and _is_replicated(dataset, groups[0]):
            keys["group"] = groups[0]
        blocks = (name for name in groups if re.fullmatch("blo?c?ks?", name_key(name)))
        marks = (
            (n, c) for n in groups for c in sorted(set(columns[n])) if _BLOCK_MARK.fullmatch(name_key(c))
        )
        split = next(marks, None)
        groups = tuple(name for name in groups if len(set(columns[name])) >= 4)
        return Survey(keys, dataset, groups, next(blocks, None), split)
    raise failures[0]


def _readings(source: Source, lab: dict[str, Any] | None) -> Iterator[tuple[Source, dict[str, Any] | None]]:
    """As given; then with the references on another sheet; then with the samples in columns."""
    yield source, lab
    if lab is None and source.path.suffix.lower() in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        yield source, {"path": str(source.path)}
    if "layout" not in source.model_fields_set:
        yield source.model_copy(update={"layout": "samples-in-columns"}), lab


def _data_keys(source: Source, responses: Sequence[str], lab: dict[str, Any] | None) -> dict[str, Any]:
    table = open_table(source, responses, OPTIONS, spectra=True)
    taken = {table.find(name, "--response") for name in responses if table.has(name)}
    keys = source.model_dump(mode="json", exclude_defaults=True)
    id_column = find_id(table, source.id, taken)
    if id_column is not None:
        taken.add(id_column)
        if table.headers[id_column] and not is_counter(table.first_cells(id_column)):
            keys["id"] = table.headers[id_column]
    keys["responses"] = {name: _unit_in(name) for name in responses}
    if not table.headerless and not find_bands(table.headers, taken, table.decimal):
        factors = [table.names[c] for c in table.columns if c not in taken and _is_factor(table, c)]
        keys |= {"predictors": factors} if factors and source.layout == "samples-in-rows" else {}
    return keys | ({"references": lab} if lab else {})


def _unit_in(header: str) -> str:
    stated = re.search(r"[(\[]\s*([^()\[\]]{1,12}?)\s*[)\]]\s*$", header)
    return stated[1] if stated else "%" * ("%" in header)


def _is_factor(table: Table, column: int) -> bool:
    cells = [cell for cell in table.first_cells(column) if not is_missing(cell)]
    if not table.headers[column] or _BOOKKEEPING.fullmatch(name_key(table.headers[column])):
        return False
    counts_rows = column == table.columns[0] and len(table.columns) > 2 and cells and is_counter(cells)
    return 2 * sum(map(is_number, cells)) > len(cells) and len(set(cells)) > 1 and not counts_rows


def _likely_groups(columns: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    """Columns of labels that repeat, those with most levels first. Measured values are not labels."""
    levels = {}
    for name, cells in columns.items():
        counts = Counter(cells)
        measured = any(is_missing(c) or (is_number(c) and not c.lstrip("-").isdigit()) for c in counts)
        if not measured and 2 <= len(counts) <= 0.8 * len(cells):
            levels[name] = len(counts)
    return tuple(sorted(levels, key=lambda name: -levels[name]))


def _is_replicated(dataset: Dataset, column: str) -> bool:
    """Each label has one reference value, so its rows are scans of one sample."""
    labels = dataset.metadata[column]
    y = np.nan_to_num(next(iter(dataset.references.values())), nan=np.inf).tolist()
    return len(set(zip(labels, y, strict=True))) == len(set(labels)) >= 5
