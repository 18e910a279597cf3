from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from calfold.base.errors import InputError
from calfold.engine import least_squares
from engine.oracles import loop, penalised, read, spectra, uneven, venetian


@pytest.mark.parametrize("folds", [venetian(60, 60), venetian(60, 4), uneven(60), [np.arange(9)]])
def test_matches_refits_whatever_the_units(folds):
    X, Y = spectra(60, 6, m=2)
    found = least_squares.cross_validate(X * np.logspace(-9, 9, 6), Y, folds)
    assert_allclose(found, loop(penalised, X, Y, folds, [0], True), rtol=0, atol=1e-10)


@pytest.mark.parametrize("k", [3, 10, 30])
def test_only_a_fold_that_loses_rank_is_nan(k):
    X, Y = spectra(30, 4)
    X[:, 2] = np.arange(30) == 0
    X[1, 0] = 30  # a leverage near 1, though no rank is lost
    folds = venetian(30, k)
    assert_allclose(least_squares.cross_validate(X, Y, folds), loop(penalised, X, Y, folds[1:], [0], True))


@pytest.mark.parametrize("axial", [2**0.5, 1.41421, 1.414, 1.41])
@pytest.mark.parametrize("folds", [venetian(9, 9), [np.array([8])], venetian(9, 8)[::3]])
def test_rounded_settings_do_not_hide_a_lost_dimension(axial, folds):
    """All runs of this design but the centre lie on a circle, where the squares add up to a constant."""
    runs = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1], *(axial * np.eye(2)), *(-axial * np.eye(2)), [0, 0]])
    X = np.column_stack([runs, runs**2, runs.prod(axis=1)])
    Y = np.random.default_rng(0).random((9, 1))
    found = least_squares.cross_validate(X, Y, folds)
    for held in folds:
        assert np.isnan(found[held]).any() == (8 in held)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("k", [4, 24])
def test_a_prediction_is_nan_just_where_it_magnifies_noise_a_hundredfold(k, seed):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((24, 3))
    folds = venetian(24, k)
    X[[0, 1, 2], [0, 1, 2]] = 10 ** rng.uniform(2, 3.3, 3)
    shares = loop(penalised, X, np.eye(24), folds, [0], True)[..., 0]  # of each reference in each prediction
    found = least_squares.cross_validate(X, rng.random((24, 1)), folds)
    assert (np.isnan(found[:, 0, 0]) == (1 + np.square(shares).sum(axis=1) > 100**2)).all()


def test_rank_deficiency_is_named_and_refused():
    X, Y = spectra(30, 7)
    assert least_squares.aliased_columns(X) == []
    X[:, 1] = 0.1
    X[:, 4] = 1e3 * (X[:, 0] - X[:, 3]) + 5
    assert least_squares.aliased_columns(X) == [1, 4]
    assert np.isnan(least_squares.cross_validate(X, Y, venetian(30, 5))).all()
    with pytest.raises(InputError, match="linearly dependent"):
        least_squares.fit(X, Y[:, 0])


def test_wide_data_are_aliased_past_the_number_of_rows():
    assert least_squares.aliased_columns(spectra(10, 40)[0]) == list(range(9, 40))


@pytest.mark.parametrize("name", ["longley", "filip"])
def test_reference_values(shared, name):
    table = pd.read_csv(shared / "reference" / "least-squares.csv")
    path = shared / "data" / f"{name}.csv"
    known = table[table["data"].str.startswith(name)].iloc[0]
    Y, X = np.hsplit(pd.read_csv(path).to_numpy(), [1])
    if name == "filip":
        X = ((2 * X - X.max() - X.min()) / np.ptp(X)) ** np.arange(1, 11)
    residuals = Y - least_squares.fit(X, Y[:, 0]).predict(X)
    errors = Y - least_squares.cross_validate(X, Y, venetian(len(X), len(X)))[..., 0]
    assert_allclose([np.sum(residuals**2), np.sum(errors**2)], [known["RSS"], known["PRESS"]], rtol=1e-7)


def test_tecator_matches_r():
    """R 4.2's lm of fat in the first 172 rows. One leverage is 0.998, and that row is still predicted."""
    X, Y = read(Path(__file__).resolve().parents[2] / "config" / "tecator.csv", "fat", 172)
    residuals = Y - least_squares.fit(X, Y[:, 0]).predict(X)
    errors = Y - least_squares.cross_validate(X, Y, venetian(172, 172))[..., 0]
    assert_allclose([np.sum(residuals**2), np.sum(errors**2)], [81.96439302, 2311.257505], rtol=1e-7)
