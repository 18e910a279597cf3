"""Which rows of a dataset are the same sample, and why."""

import numpy as np

from calfold.arrays import Ints
from calfold.errors import InputError
from calfold.read.dataset import Dataset
from calfold.read.names import find_name, label_key, name_key
from calfold.split.units import identical_rows, number_by_first_row


def group_labels(dataset: Dataset, column: str | None) -> tuple[str, ...]:
    if column is None:
        return ("",) * len(dataset.samples)
    groups = dataset.metadata[find_name(column, dataset.metadata, "data.group")]
    for row, group in enumerate(groups):
        # A blank may be a merged cell that means "as above", so guessing could split a group.
        if not group and row not in dataset.excluded:
            raise InputError(
                f"row {row + 1} (sample {dataset.samples[row]}), column {column}: the group is empty. "
                "Fill it in, or list the sample under data.exclude."
            )
    return groups


def find_links(dataset: Dataset, groups: tuple[str, ...], duplicates: str) -> dict[str, Ints]:
    """For each reason to link rows, a label that linked rows share."""
    links = {}
    if any(groups):
        links["group"] = number_by_first_row(map(label_key, groups))
    if duplicates == "together":
        named = np.flatnonzero(dataset.has_id).tolist()
        ids = {row: name_key(dataset.samples[row]) for row in named}
        links["ID"] = number_by_first_row(ids.get(row, row) for row in range(len(groups)))
        if dataset.predictors.kind != "named":
            links["spectrum"] = identical_rows(dataset.X)
    return links
