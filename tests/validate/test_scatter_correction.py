"""MSC and EMSC learn a reference spectrum in each fold, and PLS still takes all those folds at once."""

import numpy as np
import pytest
from scipy.signal import savgol_filter

import calfold
from calfold.engine import pls
from engine.oracles import loop, nipals, uneven
from simulated import NO_CHECKS, matrix, spectra

COMPONENTS = 8


def corrected(X, train, order):
    """Each row regressed on the training rows' mean and a polynomial."""
    terms = np.vander(np.linspace(-1, 1, X.shape[1]), order + 1)
    b = np.linalg.lstsq(np.column_stack([X[train].mean(axis=0), terms]), X.T)[0]
    return (X - (terms @ b[1:]).T) / b[0][:, None]


def expected(X, y, labels, order, after, scale):
    predictions = np.empty((len(y), COMPONENTS))
    for label in set(labels):
        held = np.flatnonzero(labels == label)
        Z = after(corrected(X, labels != label, order))
        predictions[held] = loop(nipals, Z, y[:, None], [held], COMPONENTS, scale)[held, 0]
    return np.sqrt(np.square(y[:, None] - predictions).mean(axis=0))


def rmsecv(X, y, chain, scale, folds):
    model = {"method": "pls", "max_components": COMPONENTS, "scale": scale, "preprocessing": [chain]}
    result = calfold.calibrate(
        X, y, models={"m": model}, split={"method": "none"}, folds=folds, checks=NO_CHECKS
    )
    return result.candidates["RMSECV"]


@pytest.fixture
def own_fits(monkeypatch):
    """The folds that were cross-validated one at a time."""
    folds = []
    plain = pls.cross_validate
    monkeypatch.setattr(pls, "cross_validate", lambda *given: folds.extend(given[2]) or plain(*given))
    return folds


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("k", [5, 40])
@pytest.mark.parametrize(
    ("chain", "order", "after"),
    [
        (["msc"], 0, np.asarray),
        ([{"emsc": {"order": 2}}, {"keep": [3, 20]}], 2, lambda Z: Z[:, 2:20]),
        (["msc", {"savgol": {"window": 7, "derivative": 1}}], 0, lambda Z: savgol_filter(Z, 7, 2, 1)),
    ],
)
def test_all_folds_at_once_equal_a_loop(own_fits, chain, order, after, k, scale):
    table = spectra(seed=k)
    X = matrix(table)
    y = table["y"].to_numpy()
    found = rmsecv(X, y, chain, scale, {"method": "venetian", "k": k})
    np.testing.assert_allclose(found, expected(X, y, np.arange(40) % k, order, after, scale), rtol=1e-8)
    assert not own_fits


@pytest.mark.parametrize("scale", [False, True])
def test_a_row_that_sways_the_reference_spectrum_gets_a_fit_of_its_own(own_fits, scale):
    table = spectra()
    X = matrix(table).copy()
    y = table["y"].to_numpy()
    X[7] = 1e4 * np.linspace(1, 2, X.shape[1]) * X[7]
    found = rmsecv(X, y, ["msc"], scale, {"method": "loo"})
    np.testing.assert_allclose(found, expected(X, y, np.arange(40), 0, np.asarray, scale), rtol=1e-7)
    assert [7] in [held.tolist() for held in own_fits]


def test_a_step_that_is_not_linear_follows_in_each_fold():
    table = spectra()
    X = matrix(table)
    y = table["y"].to_numpy()
    found = rmsecv(X, y, ["msc", "absorbance"], False, {"method": "loo"})
    np.testing.assert_allclose(found, expected(X, y, np.arange(40), 0, np.log10, False), rtol=1e-8)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_any_factors_in_uneven_folds(seed, scale):
    rng = np.random.default_rng(seed)
    X = 1 + rng.normal(size=(60, 25))
    Y = rng.normal(size=(60, 2))
    folds = uneven(60)
    mixing = rng.normal(size=(60, 60)) / 100

    def factors(trains):
        return 1 + ~trains @ mixing

    found = pls.cross_validate_rescaled(X, Y, folds, 6, scale, factors)
    for held in folds:
        w = factors(~np.isin(np.arange(60), held))
        np.testing.assert_allclose(found[held], loop(nipals, X * w[:, None], Y, [held], 6, scale)[held])
    assert np.isnan(np.delete(found, np.concatenate(folds), axis=0)).all()
