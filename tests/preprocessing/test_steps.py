import numpy as np
import pytest
from scipy import signal, stats
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from calfold.preprocessing.axis import axis_of
from calfold.preprocessing.chain import fit_chains
from calfold.preprocessing.step import Step
from calfold.read.dataset import Predictors
from simulated import config, matrix, predicted, spectra

TABLE = spectra(p=120)
X = matrix(TABLE)
Y = TABLE["y"].to_numpy()
EVEN = 900 + 4.0 * np.arange(120)
UNEVEN = np.sort(1e7 / np.linspace(4000, 10000, 120))


def run(X, positions, *steps):
    chain = tuple(Step(name, tuple(parameters.items())) for name, parameters in steps)
    axis = axis_of(Predictors(tuple(map(str, positions)), "wavelengths", tuple(positions)))
    return next(fit_chains([chain], X, axis, Y[: len(X)], np.arange(len(X)), False))[1]


def savgol(window=9, order=2, derivative=1):
    return "savgol", {"window": window, "order": order, "derivative": derivative}


@pytest.mark.parametrize(("window", "order", "derivative"), [(5, 2, 0), (11, 2, 1), (21, 3, 2), (1, 0, 0)])
def test_savgol_equals_scipy(window, order, derivative):
    expected = signal.savgol_filter(X, window, order, derivative, delta=4, mode="interp")
    np.testing.assert_allclose(run(X, EVEN, savgol(window, order, derivative)), expected, atol=1e-11)


def test_savgol_differentiates_a_parabola_on_an_uneven_axis():
    np.testing.assert_allclose(run(UNEVEN[None] ** 2, UNEVEN, savgol())[0], 2 * UNEVEN)


def test_no_derivative_crosses_a_gap():
    step = np.where(EVEN > 1100, 5.0, 0)[None]
    assert np.abs(run(step, EVEN, savgol())).max() > 0.1
    np.testing.assert_allclose(run(step, EVEN, ("drop", {"ranges": [[1100, 1100]]}), savgol()), 0, atol=1e-12)
    np.testing.assert_allclose(run(step, np.where(EVEN > 1100, EVEN + 40, EVEN), savgol()), 0, atol=1e-12)


def test_a_change_of_resolution_is_no_gap():
    positions = np.concatenate([np.arange(400, 430, 0.5), np.arange(430, 550, 2)])
    assert len(axis_of(Predictors(("",) * 120, "wavelengths", tuple(positions))).unbroken()) == 1


def test_a_falling_axis_gives_the_same_predictions(run_study):
    chain = [{"drop": [1000, 950]}, {"savgol": {"window": 7, "derivative": 1}}, "emsc", "ipls"]
    study = config({"m": {"method": "pls", "components": 3, "preprocessing": [chain]}})
    rising = run_study(study, {"data.csv": TABLE})
    falling = run_study(study, {"data.csv": TABLE.iloc[:, ::-1]})
    assert np.array_equal(predicted(rising, "cv"), predicted(falling, "cv"))


@pytest.mark.parametrize("order", [0, 2])
def test_emsc_and_detrend_equal_a_fit_to_each_row(order):
    powers = np.vander(UNEVEN / 1000, order + 1)
    fits = np.linalg.lstsq(np.column_stack([X.mean(axis=0), powers]), X.T)[0]
    expected = (X - (powers @ fits[1:]).T) / fits[0][:, None]
    np.testing.assert_allclose(run(X, UNEVEN, ("emsc", {"order": order})), expected, atol=1e-10)
    trend = (powers @ np.linalg.lstsq(powers, X.T)[0]).T
    np.testing.assert_allclose(run(X, UNEVEN, ("detrend", {"order": order})), X - trend, atol=1e-10)


def test_baseline_equals_a_dense_solution():
    D = np.diff(np.eye(120), 2, axis=0)
    weights = np.ones(120)
    for _ in range(10):
        z = np.linalg.solve(np.diag(weights) + 1e4 * D.T @ D, weights * X[0])
        weights = np.where(X[0] > z, 0.02, 0.98)
    step = "baseline", {"smoothness": 1e4, "asymmetry": 0.02}
    np.testing.assert_allclose(run(X, EVEN, step)[0], X[0] - z, atol=1e-8)
    np.testing.assert_allclose(run(UNEVEN[None] / 1000, UNEVEN, step), 0, atol=1e-7)


def test_intensity_steps():
    np.testing.assert_allclose(run(X, EVEN, ("snv", {})), stats.zscore(X, axis=1, ddof=1), atol=1e-12)
    np.testing.assert_allclose(run(100 * 10**-X, EVEN, ("absorbance", {"percent": True})), X)
    np.testing.assert_allclose(np.trapezoid(run(X, UNEVEN, ("normalize", {"norm": "area"})), UNEVEN), 1)
    np.testing.assert_allclose(np.square(run(X, EVEN, ("normalize", {"norm": "length"}))).sum(axis=1), 1)
    np.testing.assert_allclose(run(-X, EVEN, ("normalize", {"norm": "max"})).min(axis=1), -1)


def test_vip_keeps_what_scikit_learn_weights_say():
    pls = PLSRegression(3, scale=False).fit(X, Y)
    explained = (pls.x_scores_**2).sum(axis=0) * pls.y_loadings_[0] ** 2
    vip = np.sqrt(120 * pls.x_weights_**2 @ explained / explained.sum())
    assert np.array_equal(run(X, EVEN, ("vip", {"threshold": 1, "components": 3})), X[:, vip >= 1])


def test_ipls_keeps_the_intervals_that_predict_best():
    def press(part):
        folds = PredefinedSplit(np.arange(40) % 5)
        found = (cross_val_predict(PLSRegression(a, scale=False), part, Y, cv=folds) for a in (1, 2))
        return min(np.square(Y - y_hat).sum() for y_hat in found)

    parts = np.split(X, 6, axis=1)
    best = np.sort(np.argsort(list(map(press, parts)))[:2])
    kept = run(X, EVEN, ("ipls", {"intervals": 6, "keep": 2, "components": 2}))
    assert np.array_equal(kept, np.hstack([parts[i] for i in best]))
