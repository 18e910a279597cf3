"""Pair the rows of X with those of y, groups or the like: by label where both have labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from calfold.base.arrays import Ints
from calfold.base.errors import InputError
from calfold.base.names import is_id_name, list_names, name_key, shorten
from calfold.read.cells.grid import cell_text
from calfold.read.cells.same_ids import match_ids, number_key

if TYPE_CHECKING:
    import pandas as pd

NO_PARTNER = -1


@dataclass(frozen=True)
class Pairing:
    """Which row of the values goes with each row of X."""

    rows: Ints  # (rows of X,) positions among the values, or NO_PARTNER
    lacking: Sequence[str] = ()  # labels of X that the values lack
    spare: Sequence[str] = ()  # labels of the values that X lacks
    by_position: bool = False  # no labels bear the pairing out


def pair_rows(X: Any, n_rows: int, values: "pd.DataFrame", name: str) -> Pairing:
    """Pair the `n_rows` rows of X with those of `values`, or refuse where it is open to doubt.

    Rows go by position where either side has no labels, or both have the same ones in the same order.
    """
    import pandas as pd

    own = _labels_to_match(X, values.index, name) if isinstance(X, pd.DataFrame) else None
    if own is not None and not own.equals(values.index) and _texts(own) != _texts(values.index):
        return _pair_by_label(_texts(own), values, name)
    if len(values) != n_rows:
        raise InputError(f"{name} has {len(values)} rows, but there are {n_rows} samples. Give one for each.")
    return Pairing(np.arange(n_rows), by_position=own is None)


def refuse_other_orders(indexes: Sequence[tuple[str, "pd.Index"]]) -> None:
    """Refuse named arguments that go with X by position, but whose labels show that their rows differ."""
    for at, (name, index) in enumerate(indexes):
        for earlier_name, earlier in indexes[:at]:
            if not index.equals(earlier) and index.isin(earlier).any():
                raise InputError(
                    f"{earlier_name} and {name} have different indexes, and X has no labels to match them "
                    "by. Give X as a DataFrame with the same labels, or put all in the order of its rows."
                )


def has_labels(index: "pd.Index") -> bool:
    """Tell whether an index is other than the 0, 1, 2, … that pandas gives to rows without labels."""
    return not (may_be_row_numbers(index) and np.array_equal(index, np.arange(len(index))))


def may_be_row_numbers(index: "pd.Index") -> bool:
    """Tell whether an index is whole numbers without a name, as what is left of a table's row numbers is."""
    return index.dtype.kind in "iu" and index.name is None


def _labels_to_match(X: "pd.DataFrame", theirs: "pd.Index", name: str) -> "pd.Index | None":
    """Return the labels of X that `theirs` refer to, or None where the rows go by position."""
    offered = list(_offered_labels(X, theirs))
    named_alike = [own for own in offered if theirs.name is not None and _is_named(own, str(theirs.name))]
    if X.index.equals(theirs) and (X.index.name == theirs.name or not named_alike):
        return X.index
    if not has_labels(theirs):
        _refuse_lost_labels(X.index, len(theirs), name)
        return None

    their_keys = _keys(theirs)
    candidates = named_alike or offered
    counts = [len(their_keys & _keys(own)) for own in candidates]
    best = [own for own, count in zip(candidates, counts, strict=True) if count == max(counts)]
    if not has_labels(X.index) and (not offered or max(counts) < len(their_keys)) and not named_alike:
        _refuse_lost_labels(theirs, len(X), name)
    if not offered:
        return None
    if not max(counts):
        raise InputError(
            f"No label of {name} ({list_names(_texts(theirs), 3)}) is among those of X "
            f"({list_names(_texts(best[0]), 3)}). Label both alike, or give {name} as an array in X's order."
        )
    could_be_row_numbers = not named_alike and may_be_row_numbers(theirs) and theirs.isin(X.index).all()
    if could_be_row_numbers:
        best.append(X.index)
    if len({tuple(_texts(own)) for own in best}) > 1:
        raise InputError(
            f"The index of {name} could refer to more than one column of X, or to its index. "
            f"Give both the same index, or give {name} as an array in X's order."
        )
    return best[0]


def _offered_labels(X: "pd.DataFrame", theirs: "pd.Index") -> Iterator["pd.Index"]:
    """Yield all that may label the rows of X: its index, the levels of that, and columns of IDs."""
    import pandas as pd

    if has_labels(X.index):
        yield X.index
    if X.index.nlevels > 1:
        yield from map(X.index.get_level_values, range(X.index.nlevels))
    for at, (header, dtype) in enumerate(X.dtypes.items()):
        is_named = is_id_name(str(header)) or name_key(str(header)) == name_key(str(theirs.name or ""))
        if not is_named and (dtype.kind != "O" or theirs.dtype.kind != "O"):
            continue
        column = pd.Index(X.iloc[:, at])
        if is_named or column.is_unique or _keys(column) & _keys(theirs):
            yield column


def _refuse_lost_labels(labels: "pd.Index", n_numbered: int, name: str) -> None:
    """Refuse labels that may refer to the other side's rows 0, 1, 2, …

    Those may have been renumbered since, as by `reset_index`, so their position could as well be meant.
    """
    if labels.dtype.kind not in "iuf" or not has_labels(labels):
        return
    shared = labels.isin(range(n_numbered))
    if shared.all() or (labels.name is None and shared.any()):
        raise InputError(
            f"{name} and X have different indexes, and one is only the row numbers 0, 1, 2, … To pair them "
            f"by label, give {name}.reindex(X.index); to pair them by position, give {name}.to_numpy()."
        )


def _pair_by_label(own: Sequence[str], values: "pd.DataFrame", name: str) -> Pairing:
    """Find each label among the values. The scans of one sample all get its row."""
    theirs = _texts(values.index)
    first_rows: dict[str, int] = {}
    for row, label in enumerate(theirs):
        if label:
            first_rows.setdefault(label, row)
    partners = match_ids(own, theirs)
    rows = [first_rows[partners[label]] if label in partners else NO_PARTNER for label in own]

    matched = set(partners.values())
    _refuse_disagreement(values, theirs, matched, name)
    lacking = [label or "(none)" for label, row in zip(own, rows, strict=True) if row == NO_PARTNER]
    spare = [label for label in first_rows if label not in matched]
    return Pairing(np.array(rows, dtype=np.intp), list(dict.fromkeys(lacking)), spare)


def _refuse_disagreement(values: "pd.DataFrame", labels: Sequence[str], matched: set[str], name: str) -> None:
    """Refuse a label that stands twice with different values, since either could be meant."""
    if len(set(labels)) == len(labels):
        return
    n_distinct = values.groupby(np.array(labels)).nunique(dropna=False).max(axis="columns")
    for label in n_distinct.index[n_distinct > 1]:
        if label in matched:
            raise InputError(
                f'{name} has different values under the label "{shorten(label)}", and its rows are not in '
                "the order of X. Give each row a label of its own, or put both in the same order."
            )


def _is_named(index: "pd.Index", name: str) -> bool:
    return index.name is not None and name_key(str(index.name)) == name_key(name)


def _texts(index: "pd.Index") -> list[str]:
    """Return the labels as text, with "" for a missing one."""
    labels = index.to_flat_index()
    cells = [label if isinstance(label, float) else str(label) for label in labels]
    return ["" if gap else cell_text(cell) for cell, gap in zip(cells, labels.isna(), strict=True)]


def _keys(index: "pd.Index") -> set[str]:
    return set(map(number_key, _texts(index))) - {""}
