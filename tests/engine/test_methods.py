"""What PLS, PCR and ridge have in common, and their agreement with R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from calfold.engine import pcr, pls, ridge
from engine.oracles import (
    loop,
    nipals,
    penalised,
    principal,
    read,
    shortest_solution,
    spectra,
    uneven,
    venetian,
)

METHODS = pytest.mark.parametrize(
    ("method", "oracle", "setting"),
    [(pls, nipals, 6), (pcr, principal, 6), (ridge, penalised, [1e-6, 1e-2, 10])],
    ids=["pls", "pcr", "ridge"],
)
SCALE = pytest.mark.parametrize("scale", [False, True])
FOLDS = {
    "five": lambda n: venetian(n, 5),
    "single": lambda n: venetian(n, 5)[:1],
    "one-out": lambda n: venetian(n, n)[:12],
    "uneven": uneven,
}


@METHODS
@SCALE
@pytest.mark.parametrize("shape", [(40, 8), (150, 90), (60, 280)])
@pytest.mark.parametrize("scheme", FOLDS)
def test_cross_validation_matches_a_plain_loop(method, oracle, setting, scale, shape, scheme):
    X, Y = spectra(*shape, m=2 if shape[1] < 10 else 1)
    X[:, :2] = 0.3
    X[1, 1] = 0.4
    X = np.asfortranarray(X + 1e3)
    X.flags.writeable = Y.flags.writeable = False
    folds = FOLDS[scheme](len(X))
    found = method.cross_validate(X, Y, folds, setting, scale)
    assert_allclose(found, loop(oracle, X, Y, folds, setting, scale), rtol=0, atol=1e-7)


@METHODS
@SCALE
def test_an_outlier_does_not_spoil_its_own_fold(method, oracle, setting, scale):
    X, Y = spectra(40, 8)
    X[2] *= 1e7
    folds = venetian(40, 40)
    found = method.cross_validate(X, Y, folds, setting, scale)
    assert_allclose(found[2], loop(oracle, X, Y, folds[2:3], setting, scale)[2], rtol=1e-7)


@METHODS
@SCALE
def test_fit_matches_a_plain_fit(method, oracle, setting, scale):
    X, Y = spectra(40, 60)
    X[:, 0] = 0.3
    found = method.fit(X[5:], Y[5:, 0], setting, scale).predict(X[:5])
    assert_allclose(found, loop(oracle, X, Y, [np.arange(5)], setting, scale)[:5, 0], rtol=0, atol=1e-8)


@pytest.mark.parametrize("method", [pls, pcr])
@SCALE
@pytest.mark.parametrize("rank", [0, 1, 3])
def test_components_stop_at_the_rank(method, scale, rank):
    rng = np.random.default_rng(rank)
    X = 1e6 + rng.standard_normal((20, rank)) @ rng.standard_normal((rank, 9))
    y = rng.standard_normal(20)
    path = method.fit(X, y, 5, scale)
    assert path.coefficients.shape == path.rotations.T.shape == (rank, 9)
    assert (np.abs(path.coefficients) < 10).all()
    found = method.cross_validate(X, y[:, None], venetian(20, 20), 5, scale)
    assert np.isfinite(found[..., :rank]).all()
    assert np.isnan(found[..., rank:]).all()


def test_pcr_with_tied_eigenvalues_still_ends_at_least_squares():
    X = np.array([[a, b] for a in (-1.0, 0, 1) for b in (-1, 0, 1)])
    Y = np.random.default_rng(0).standard_normal((9, 1))
    folds = venetian(9, 9)
    found = pcr.cross_validate(X, Y, folds, 2, False)
    assert_allclose(found[..., 1:], loop(penalised, X, Y, folds, [0], False), atol=1e-12)


def test_pcr_leave_one_out_needs_one_decomposition(monkeypatch):
    monkeypatch.setattr("calfold.engine.fold_axes.quick_axes", None)
    X, Y = spectra(30, 50)
    found = pcr.cross_validate(X, Y, venetian(30, 30), 28, False)
    assert_allclose(found, loop(principal, X, Y, venetian(30, 30), 28, False), atol=1e-8)


@pytest.mark.parametrize("repeats", [0, 2])
def test_ridge_on_wide_data_with_a_vanishing_penalty(repeats):
    X, Y = spectra(20, 50)
    X[:repeats] = X[5]
    found = ridge.cross_validate(X, Y, venetian(20, 20), [1e-13], False)
    assert_allclose(found, loop(shortest_solution, X, Y, venetian(20, 20), None, False), atol=1e-7)


@pytest.mark.parametrize("shape", [(300, 80), (80, 300)])
def test_ridge_on_large_data_of_low_rank(shape):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((shape[0], 3)) @ rng.standard_normal((3, shape[1]))
    Y = rng.standard_normal((shape[0], 1))
    folds = venetian(shape[0], 3)
    found = ridge.cross_validate(X, Y, folds, [1e-3], True)
    assert_allclose(found, loop(penalised, X, Y, folds, [1e-3], True), atol=1e-7)


@pytest.mark.parametrize("shape", [(300, 80), (80, 300)])
def test_pcr_on_singular_values_that_span_seven_decades(shape):
    rng = np.random.default_rng(0)
    U, _, Vt = np.linalg.svd(rng.standard_normal(shape), full_matrices=False)
    X = U * 0.2 ** np.minimum(np.arange(80), 10) @ Vt
    Y = U[:, :10] @ rng.standard_normal((10, 1))
    folds = venetian(shape[0], 4)
    found = pcr.cross_validate(X, Y, folds, 10, False)
    assert_allclose(found, loop(principal, X, Y, folds, 10, False), rtol=0, atol=1e-7)


def small_folds(n):
    return [*venetian(n, n)[:5], np.array([7, 20, 11]), np.array([30, 9])]


@pytest.mark.parametrize("shape", [(150, 110), (110, 260), (45, 9)])
@pytest.mark.parametrize("noise", [1e-5, 1e-2])
def test_autoscaled_ridge_in_small_folds_needs_one_decomposition(shape, noise, monkeypatch):
    monkeypatch.setattr("calfold.engine.fold_axes.quick_axes", None)
    X, Y = spectra(*shape, m=2, noise=noise)
    X[:, 0] = 0.3
    folds = small_folds(len(X))
    penalties = [1e-8, 1e-4, 1, 1e4]
    found = ridge.cross_validate(X, Y, folds, penalties, True)
    assert_allclose(found, loop(penalised, X, Y, folds, penalties, True), rtol=0, atol=1e-8)


@SCALE
@pytest.mark.parametrize("shape", [(150, 110), (110, 260)])
@pytest.mark.parametrize("noise", [1e-5, 1e-2])
def test_pcr_in_small_folds_needs_no_decomposition_of_its_own(shape, noise, scale, monkeypatch):
    monkeypatch.setattr("calfold.engine.fold_axes.quick_axes", None)
    X, Y = spectra(*shape, m=2, noise=noise)
    X[:, 0] = 0.3
    folds = small_folds(len(X))[1:]
    found = pcr.cross_validate(X, Y, folds, 6, scale)
    assert_allclose(found, loop(principal, X, Y, folds, 6, scale), rtol=0, atol=1e-8)


@METHODS
@SCALE
@pytest.mark.parametrize("seed", range(8))
def test_small_folds_of_awkward_data(method, oracle, setting, scale, seed):
    rng = np.random.default_rng(seed)
    X, Y = spectra(*rng.integers(85, 140, 2), seed=seed, noise=10 ** rng.uniform(-4, 0.5))
    X[0] *= 10 ** rng.uniform(0, 3)
    X[1, 3] += 10 ** rng.uniform(-1, 3)
    X[:, 4] = np.arange(len(X)) == seed
    X[40:44] = X[1:5]
    folds = small_folds(len(X))
    found = method.cross_validate(X, Y, folds, setting, scale)
    assert_allclose(found, loop(oracle, X, Y, folds, setting, scale), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(
    ("method", "scale", "k", "rmsecv", "rmsec"),
    [
        (pcr, False, 10, [3.478504574, 2.737054593], [2.746394633, 1.983615464]),
        (pcr, False, 172, [3.09613807, 2.56278569], [2.746394633, 1.983615464]),
        (pcr, True, 10, [3.466795972, 2.71258214], [2.744102354, 1.961520099]),
        (pcr, True, 172, [3.090615466, 2.530547906], [2.744102354, 1.961520099]),
        (pls, False, 10, [3.367856106, 2.973438163], [2.483092897, 1.493244617]),
        (pls, False, 172, [2.898760851, 3.140348436], [2.483092897, 1.493244617]),
        (pls, True, 10, [3.318679569, 2.905754139], [2.483293653, 1.485432377]),
        (pls, True, 172, [2.88486415, 3.08043321], [2.483293653, 1.485432377]),
    ],
)
def test_tecator_matches_r(method, scale, k, rmsecv, rmsec):
    """R 4.2 with pls 2.8.1: fat in the first 172 rows, at 10 and 20 components, in k contiguous folds."""
    X, Y = read(Path(__file__).resolve().parents[2] / "config" / "tecator.csv", "fat", 172)
    errors = Y - method.cross_validate(X, Y, np.array_split(np.arange(172), k), 20, scale)[:, 0]
    residuals = Y - method.fit(X, Y[:, 0], 20, scale).predict(X)
    assert_allclose(np.sqrt(np.mean(errors**2, axis=0))[[9, 19]], rmsecv, rtol=1e-7)
    assert_allclose(np.sqrt(np.mean(residuals**2, axis=0))[[9, 19]], rmsec, rtol=1e-7)


@pytest.mark.parametrize(("name", "rows"), [("gasoline", 50), ("tecator", 172), ("soil", None)])
def test_reference_values_from_r(shared, name, rows):
    table = pd.read_csv(shared / "reference" / "latent.csv").query(
        "data == @name and preprocessing == 'none'"
    )
    X, Y = read(shared / "data" / f"{name}.csv", table["response"].iloc[0], rows)
    n = len(X)
    schemes = {
        "loo": venetian(n, n),
        "venetian-10": venetian(n, 10),
        "contiguous-10": np.array_split(range(n), 10),
    }
    for (label, scale, scheme), known in table.groupby(["method", "scale", "folds"]):
        method = {"pls": pls, "pcr": pcr}[label]
        count = len(known)
        errors = Y - method.cross_validate(X, Y, schemes[scheme], count, scale)[:, 0]
        residuals = Y - method.fit(X, Y[:, 0], count, scale).predict(X)
        assert_allclose(np.sqrt(np.mean(errors**2, axis=0)), known["RMSECV"], rtol=1e-7)
        assert_allclose(np.sqrt(np.mean(residuals**2, axis=0)), known["RMSEC"], rtol=1e-7)
