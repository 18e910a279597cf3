import numpy as np
import pandas as pd
import pytest

from calfold import InputError
from calfold.read.tables.beside import columns_beside, in_order_of

N = 12
TEXT = [f"S{i}" for i in range(N)]
NUMBERS = list(range(101, 101 + N))
SHUFFLED = np.random.default_rng(0).permutation(N)
VALUES = np.arange(N) * 1.5
X = pd.DataFrame({"x": VALUES})  # so each row's right partner is its own x


def labelled(labels, name=None):
    return pd.Series(VALUES, pd.Index(labels, name=name))


def indexed(labels, name=None):
    return X.set_axis(pd.Index(labels, name=name))


@pytest.mark.parametrize(
    ("frame", "y"),
    [
        (indexed(TEXT), labelled(TEXT).iloc[SHUFFLED]),
        (indexed(TEXT).iloc[SHUFFLED[:7]], labelled(TEXT)),
        (indexed(TEXT), labelled([f" s{i}" for i in range(N)])[::-1]),
        (indexed(NUMBERS), labelled(NUMBERS).iloc[SHUFFLED]),
        (indexed(NUMBERS), labelled(list(map(str, NUMBERS)))[::-1]),
        (indexed(range(N), "run").iloc[SHUFFLED], labelled(range(N), "run")),
        (X.assign(sample=TEXT), labelled(TEXT)[::-1]),
        (X.assign(barcode=TEXT), labelled(TEXT)[::-1]),
        (X.assign(sample=SHUFFLED), labelled(SHUFFLED, "sample").sort_index()),
        (X.assign(sample=SHUFFLED + 1), labelled(SHUFFLED + 1).sort_index()),
        (X.assign(tube=SHUFFLED + 1), labelled(SHUFFLED + 1, "tube").sort_index()),
        (X.assign(sample=SHUFFLED), X["x"]),
        (X.assign(sample=TEXT).iloc[SHUFFLED], X["x"].iloc[SHUFFLED[::-1]]),
        (indexed(TEXT).iloc[np.tile(SHUFFLED, 2)], labelled(TEXT)),
        (indexed(TEXT).iloc[np.tile(SHUFFLED, 2)], labelled(TEXT).repeat(2)),
        (indexed(TEXT).assign(scan=1).set_index("scan", append=True), labelled(TEXT)[::-1]),
        (indexed(["a", "b"] * 6), labelled(["a", "b"] * 6)),
        (indexed(TEXT), pd.Series(VALUES)),
        (indexed(range(1, N + 1), "run"), pd.Series(VALUES)),
        (X, labelled(TEXT)),
        (X, labelled(NUMBERS)),
    ],
)
def test_each_row_gets_its_own_value(frame, y):
    np.testing.assert_array_equal(in_order_of(frame, y, "y"), frame["x"])
    assert columns_beside(frame, len(frame), {"fat": y}, "y").columns == {"fat": frame["x"].tolist()}


@pytest.mark.parametrize(
    ("frame", "y", "message"),
    [
        (X, X["x"].iloc[SHUFFLED], "only the row numbers"),
        (X.iloc[SHUFFLED], X["x"], "only the row numbers"),
        (X, labelled(range(3, N + 3)), "only the row numbers"),
        (X.assign(sample=range(1, N + 1)), X["x"].iloc[SHUFFLED], "only the row numbers"),
        (X.assign(sample=SHUFFLED), X["x"][::-1], "could refer to more than one"),
        (indexed(TEXT), labelled(NUMBERS), "No label of y"),
        (X.assign(barcode=TEXT), labelled(list("abcdefghijkl")), "No label of y"),
        (indexed(TEXT), labelled([*TEXT[:-1], "S99"]), "y lacks these labels of X: S11"),
        (indexed(["a", "b"] * 6), labelled(["b", "a"] * 6), 'different values under the label "a"'),
        (X, X["x"][:-1], "y has 11 rows"),
    ],
)
def test_a_doubtful_pairing_is_refused(frame, y, message):
    with pytest.raises(InputError, match=message):
        in_order_of(frame, y, "y")


def test_labels_without_a_partner_are_named():
    y = {"fat": labelled([*TEXT[:-1], "S99"])[::-1], "water": labelled(TEXT), "ash": VALUES}
    found = columns_beside(indexed(TEXT), N, y, "y")
    assert found.columns == {"fat": [*VALUES[:-1], ""], "water": list(VALUES), "ash": list(VALUES)}
    assert found.notes == (
        'Labels of X that y["fat"] lacks (1): S11.',
        'Labels of y["fat"] that match no row of X (1): S99.',
    )


def test_a_dictionary_of_single_values_is_labelled_by_its_keys():
    by_id = labelled(TEXT)[::-1].to_dict()
    assert columns_beside(indexed(TEXT), N, by_id, "y").columns == {"y": list(VALUES)}
    assert columns_beside(indexed(TEXT), N, {"fat": by_id}, "y").columns == {"fat": list(VALUES)}


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ("fat", "a value for each sample"),
        (np.zeros((N, 2, 2)), "a value for each"),
        (X[["x", "x"]], "two columns"),
    ],
)
def test_what_is_no_column_of_values_is_refused(y, message):
    with pytest.raises(InputError, match=message):
        columns_beside(X, N, y, "y")


def test_a_table_of_references_is_joined_by_its_column_of_ids():
    lab = pd.DataFrame({"sample": TEXT, "fat": VALUES}).iloc[SHUFFLED].reset_index(drop=True)
    assert columns_beside(X.assign(sample=TEXT), N, lab, "y").columns == {"fat": list(VALUES)}


def test_an_array_cannot_settle_which_of_two_orders_is_its_own():
    with pytest.raises(InputError, match="X has no labels to match them by"):
        columns_beside(X.to_numpy(), N, {"fat": labelled(TEXT), "water": labelled(TEXT)[::-1]}, "y")


@pytest.mark.parametrize("rows", [SHUFFLED, SHUFFLED[:7], np.arange(1, N)])
@pytest.mark.parametrize("form", [np.array, list, lambda values: {"y": values}])
def test_an_array_goes_by_position_beside_what_is_left_of_row_numbers(rows, form):
    beside = columns_beside(X.iloc[rows], len(rows), form(VALUES[rows]), "y")
    assert beside.columns == {"y": VALUES[rows].tolist()}
