import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

from calfold.base.errors import InputError
from calfold.engine.api import cross_validate_pls
from engine.oracles import spectra

X, Y = spectra(12, 5, m=2)
LABELS = list("abcabcabccca")


@pytest.mark.parametrize("scale", [False, True])
def test_matches_scikit_learn_with_tables_and_named_folds(scale):
    found = cross_validate_pls(pd.DataFrame(X), pd.Series(Y[:, 0]), pd.Series(LABELS), 3, scale)
    peer = cross_val_predict(PLSRegression(3, scale=scale), X, Y[:, 0], groups=LABELS, cv=LeaveOneGroupOut())
    assert found.shape == (12, 3)
    assert_allclose(found[:, -1], peer)


def test_responses_are_fitted_separately():
    both = cross_validate_pls(X.tolist(), Y.tolist(), LABELS, 3)
    assert both.shape == (12, 2, 3)
    assert_allclose(both[:, 1], cross_validate_pls(X, Y[:, 1], LABELS, 3))


def test_a_single_predictor_gives_the_straight_line():
    found = cross_validate_pls(X[:, :1], Y[:, 0], range(12), 1)
    assert_allclose(found[0], np.polyval(np.polyfit(X[1:, 0], Y[1:, 0], 1), X[0, 0]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X[:, 0]}, r"X has shape \(12,\)"),
        ({"X": [["n.d."]] * 12}, "X must be a rectangular table of real numbers"),
        ({"X": X * 1j}, "complex"),
        ({"X": np.where(X[4, 2] == X, np.nan, X)}, r"X\[4, 2\] is nan"),
        ({"X": np.where(X[4, 2] == X, 1e200, X)}, r"X\[4, 2\] is 1e\+200"),
        ({"X": np.ones((12, 5))}, "rank 0. X must vary"),
        ({"X": X[:, [0, 1, 0, 1]]}, "Set max_components to at most 2"),
        ({"y": np.append(Y[1:, 0], np.inf)}, r"y\[11\] is inf"),
        ({"y": Y[1:]}, "X has 12 rows"),
        ({"folds": 10}, "one label"),
        ({"folds": LABELS[1:]}, "11 labels"),
        ({"folds": [0] * 12}, "single label"),
        ({"folds": [0] * 11 + [1]}, "rank 0"),
        ({"folds": np.append(np.arange(11), np.nan)}, "label nan"),
        ({"X": np.eye(12)[:, :5], "max_components": 6}, "Set max_components to at most 3"),
        ({"max_components": 0}, "at least 1"),
        ({"max_components": 2.5}, "whole number"),
        ({"max_components": 10**12}, "Set max_components to at most 5"),
    ],
)
def test_bad_input(change, message):
    with pytest.raises(InputError, match=message):
        cross_validate_pls(**{"X": X, "y": Y, "folds": LABELS, "max_components": 3} | change)


@pytest.mark.parametrize("scale", [False, True])
def test_leave_one_out_memory_is_a_small_multiple_of_the_data(scale):
    X, Y = spectra(8000, 150)
    tracemalloc.start()
    cross_validate_pls(X, Y, range(len(X)), 5, scale)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * X.nbytes
