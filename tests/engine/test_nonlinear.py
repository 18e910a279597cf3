"""Kernels, kriging, interval ridge, local PLS and stacking, each against an independent computation."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from sklearn.cross_decomposition import PLSRegression
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, Matern
from sklearn.linear_model import BayesianRidge

from calfold.engine import intervals, kernels, kriging, local
from calfold.engine.scores import pls_rotations
from calfold.engine.stacking import stack

THEIRS = {"rbf": RBF(), "matern32": Matern(nu=1.5), "matern52": Matern(nu=2.5)}


def curved(n, p=3, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X - X.mean(axis=0), 7 + np.sin(X[:, 0]) + X[:, 1] ** 2 / 2 + noise * rng.normal(size=n)


def process(kernel, noise):
    """A very wide prior on a constant stands for the free intercept."""
    return GaussianProcessRegressor(THEIRS[kernel] + ConstantKernel(1e6), alpha=noise, optimizer=None)


@pytest.mark.parametrize("kernel", THEIRS)
def test_a_kernel_fit_is_the_mean_of_a_gaussian_process(kernel):
    T, y = curved(40)
    new = curved(9, seed=1)[0]
    weights = np.linspace(0.2, 1, 40)
    points, B, intercepts = kernels.fit(kernel, T, y, np.array([0.01, 1]), 40, weights)
    expected = [process(kernel, penalty / weights).fit(T, y).predict(new) for penalty in (0.01, 1)]
    np.testing.assert_allclose((intercepts + kernels.combine(kernel, new, points, B)).T, expected, rtol=1e-5)


def test_the_posterior_deviation_is_that_of_ordinary_kriging():
    T, y = curved(30)
    new = curved(9, seed=1)[0]
    fitted = process("rbf", 0.01).fit(T, y)
    expected = fitted.predict(new, return_std=True)[1] * np.sqrt(y @ fitted.alpha_ / 29)
    B = kernels.fit("rbf", T, y, np.array([0.01]), 30)[1]
    np.testing.assert_allclose(kernels.posterior_sd("rbf", new, T, B[:, 0], 0.01), expected, rtol=1e-3)


def test_landmarks_come_close_to_the_exact_fit():
    T, y = curved(400)
    weights = np.linspace(0.2, 1, 400)
    exact = kernels.fit("rbf", T / 3, y, np.array([1e-3]), 400, weights)
    near = kernels.fit("rbf", T / 3, y, np.array([1e-3]), 150, weights)
    assert len(near[0]) == 100
    found = [intercept + kernels.combine("rbf", T / 3, points, B) for points, B, intercept in (exact, near)]
    assert np.std(found[0] - found[1]) < 0.005


@pytest.mark.parametrize("kernel", THEIRS)
def test_the_evidence_and_its_gradient(kernel):
    Z, y = curved(25)
    y = y - y.mean()
    points = np.log([[1, 2, 3, 0.1], [2, 0.7, 9, 0.01]])

    def theirs(logs):
        fitted = process(kernel, np.exp(logs[-1])).fit(Z / np.exp(logs[:-1]), y)
        return 12 * np.log(y @ fitted.alpha_) + np.log(fitted.L_.diagonal()).sum()

    def ours(logs):
        return kriging.negative_log_evidence(logs, kernel, Z, y)[0]

    assert ours(points[0]) - ours(points[1]) == pytest.approx(theirs(points[0]) - theirs(points[1]), abs=1e-4)
    gradient = kriging.negative_log_evidence(points[0], kernel, Z, y)[1]
    np.testing.assert_allclose(gradient, approx_fprime(points[0], ours, 1e-6), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_kriging_finds_the_idle_input_and_the_noise(seed):
    exact = kriging.length_scales("rbf", *curved(80, seed=seed, noise=0))
    noisy = kriging.length_scales("rbf", *curved(80, seed=seed, noise=0.3))
    assert exact[0][2] > 10 * exact[0][:2].max()
    assert exact[1] < 1e-7 and noisy[1] > 1e-5


@pytest.mark.parametrize("n", [5, 60])
def test_one_interval_is_bayesian_ridge(n):
    """With more columns than rows, the evidence leaves next to no noise, and the fit interpolates."""
    Z, y = curved(n, p=6, noise=0.3)
    y = y + Z @ np.arange(6)
    found = intervals.fit(Z, y, [1], 300, robust=False)
    # Their noise counts no degree of freedom for the intercept, so it gets the n − 1 contrasts.
    Q = np.linalg.qr(np.ones((n, 1)), mode="complete")[0][:, 1:]
    flat = dict.fromkeys(("alpha_1", "alpha_2", "lambda_1", "lambda_2"), 0)
    theirs = BayesianRidge(fit_intercept=False, tol=1e-12, **flat).fit(Q.T @ Z, Q.T @ y)
    np.testing.assert_allclose(found.on_columns(found.coefficients)[:, 0], theirs.coef_, atol=1e-4)


@pytest.mark.parametrize(("n", "p"), [(60, 131), (300, 131), (60, 1100)])
def test_intervals_find_a_local_signal_beside_a_wrong_reference(n, p):
    rng = np.random.default_rng(0)
    Z = rng.normal(size=(n, p))
    y = rng.normal(size=n)
    band = slice(p // 4, p // 4 + p // 32)
    Z[:, band] = y[:, None] + 0.05 * Z[:, band]
    Z = Z - Z.mean(axis=0)
    y[3] = y[3] + 1
    found = intervals.fit(Z, y, [4, 32], 8, robust=True)
    b = found.on_columns(found.coefficients)[:, 0]
    np.testing.assert_allclose(Z @ b, found.scores @ found.coefficients, atol=1e-9)
    assert b[band].sum() == pytest.approx(1, abs=0.05)
    assert found.weights.argmin() == 3 and found.weights[3] < 0.1


def test_rotations_are_those_of_scikit_learn_and_stop_at_the_rank():
    Z, y = curved(30, p=8)
    theirs = PLSRegression(5, scale=False).fit(Z, y).x_rotations_
    np.testing.assert_allclose(np.abs(pls_rotations(Z, y, 5)), np.abs(theirs), atol=1e-10)
    assert pls_rotations(Z[:, [0, 1, 0, 1]], y, 4).shape == (4, 2)
    assert not pls_rotations(Z, np.ones(30), 4).any()


def test_local_pls_equals_a_loop_of_weighted_fits():
    T, y = curved(70, p=6)
    new = curved(5, p=6, seed=1)[0]
    for x, found in zip(new, local.predict(T, y, new, 30, [2], [4]), strict=True):
        distances = np.linalg.norm((T - x) / T.std(axis=0), axis=1)
        near = np.argsort(distances)[:30]
        d = distances[near]
        w = np.exp(-d / (2 * 1.4826 * np.median(np.abs(d - np.median(d)))))
        centre = np.average(T[near], 0, w)
        level = np.average(y[near], 0, w)
        rows = np.column_stack([T[near] - centre, y[near] - level]) * np.sqrt(w)[:, None]
        rows = np.vstack([rows, -rows])  # so that scikit-learn's own centring changes nothing
        fits = (PLSRegression(a, scale=False).fit(rows[:, :-1], rows[:, -1]) for a in (3, 4))
        assert found.item() == pytest.approx(level + np.mean([fit.predict([x - centre]) for fit in fits]))


@pytest.mark.parametrize("seed", range(5))
def test_weights_come_close_to_the_best_convex_blend(seed):
    rng = np.random.default_rng(seed)
    errors = rng.normal(size=(500, 1)) / 2 + rng.normal(size=(500, 8)) * [1, 1, 1.1, 1.1, 1.2, 3, 5, 50]
    weights = stack(errors)
    simplex = {"type": "eq", "fun": lambda w: w.sum() - 1}
    best = minimize(lambda w: np.std(errors @ w), np.full(8, 1 / 8), bounds=[(0, 1)] * 8, constraints=simplex)
    assert weights.sum() == pytest.approx(1) and weights.min() == 0 and not weights[5:].any()
    assert np.std(errors @ weights) < 1.05 * best.fun
    np.testing.assert_allclose(stack(1e-9 * errors), weights)


def test_an_exact_member_takes_all_and_twins_share():
    e = np.random.default_rng(0).normal(size=20)
    np.testing.assert_array_equal(stack(np.column_stack([e, 0 * e])), [0, 1])
    np.testing.assert_allclose(stack(np.column_stack([e, e])), [0.5, 0.5])
