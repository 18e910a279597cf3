"""Which columns beside the predictors mark replicates, whole plots, blocks or a split."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

from calfold.base.names import name_key
from calfold.read.cells.numbers import is_missing, is_number
from calfold.read.dataset import Dataset

WHOLE_PLOTS = re.compile(r"((whole|main)[ ._-]?plots?|wp)([ ._-]?(id|no\.?|nr\.?|number))?")
PREDICTION_MARK = re.compile(r"(test|val|valid|validation|pred|prediction)( set)?")
_BLOCKS = re.compile(r"blo?c?ks?")

TextColumns = Mapping[str, tuple[str, ...]]  # by header


def find_label_columns(dataset: Dataset) -> TextColumns:
    """Return the columns of labels that repeat, those with most levels first."""
    n_levels = {}
    for name, cells in _beside_ids(dataset).items():
        counts = Counter(cells)
        if 2 <= len(counts) <= 0.8 * len(cells) and all(map(may_be_label, counts)):
            n_levels[name] = len(counts)
    return {name: dataset.metadata[name] for name in sorted(n_levels, key=lambda name: -n_levels[name])}


def find_group(dataset: Dataset, labels: TextColumns) -> str | None:
    """Find the column whose rows must stay together: the scans of one sample, or else whole plots."""
    finest = next(iter(labels), None)
    if finest is not None and _marks_replicates(dataset, labels[finest]):
        return finest
    return next((name for name in _beside_ids(dataset) if WHOLE_PLOTS.fullmatch(name_key(name))), None)


def find_block(labels: TextColumns) -> str | None:
    """Find the column that is named as the blocks of a designed experiment."""
    return next((name for name in labels if _BLOCKS.fullmatch(name_key(name))), None)


def find_split(labels: TextColumns) -> tuple[str, str] | None:
    """Find a column, and the value in it, that marks a prediction block."""
    for name, cells in labels.items():
        for cell in sorted(set(cells)):
            if PREDICTION_MARK.fullmatch(name_key(cell)):
                return name, cell
    return None


def _beside_ids(dataset: Dataset) -> TextColumns:
    return {name: cells for name, cells in dataset.metadata.items() if cells != dataset.samples}


def may_be_label(cell: str) -> bool:
    """Tell whether a cell is text or a whole number. A gap or a fraction belongs to a measurement."""
    is_fraction = is_number(cell) and not cell.lstrip("-").isdigit()
    return not is_missing(cell) and not is_fraction


def _marks_replicates(dataset: Dataset, cells: tuple[str, ...]) -> bool:
    """Tell whether each label has one reference value, so that its rows are scans of one sample."""
    first_response = next(iter(dataset.references.values()))
    y = np.nan_to_num(first_response, nan=np.inf).tolist()  # NaN would differ from itself
    n_labels = len(set(cells))
    return n_labels >= 5 and len(set(zip(cells, y, strict=True))) == n_labels
