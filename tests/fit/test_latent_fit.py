import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA

from calfold.engine import pls
from calfold.methods.pls import Pls, _degrees_of_freedom
from calfold.metrics.inference import conformal_half_width
from simulated import config, matrix, metric, notes, rows, spectra


@pytest.mark.parametrize(("n", "p", "components"), [(25, 40, 3), (40, 12, 7), (30, 20, 12)])
def test_pls_degrees_of_freedom_are_the_trace_of_the_jacobian(run_study, n, p, components):
    table = spectra(n, p, noise=0.3)
    X = matrix(table)
    y = table["y"].to_numpy()

    def fitted(y):
        return PLSRegression(components, scale=False).fit(X, y).predict(X)

    trace = sum((fitted(y + step) - fitted(y - step)) @ step for step in 1e-5 * np.eye(n)) / 2e-10
    results = run_study(config({"m": {"method": "pls", "components": components}}), {"data.csv": table})
    assert metric(results, "calibration", "p") == pytest.approx(trace, rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_the_rows_moves_no_degree_of_freedom(seed):
    """Centring leaves wide data an axis that holds only rounding error, the more of it the less noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 80)) + 10.0 ** -(4 + seed / 2) * rng.normal(
        size=(60, 80)
    )
    y = X[:, 0] + rng.normal(size=60)
    orders = [rng.permutation(60) for _ in range(4)]
    found = [_degrees_of_freedom(X[rows], y[rows], pls.fit(X[rows], y[rows], 4, False)) for rows in orders]
    np.testing.assert_allclose(found, found[0], rtol=1e-9)


def test_jackknife_and_distances_equal_scikit_learn(run_study):
    table = spectra()
    X = matrix(table)
    y = table["y"].to_numpy()
    models = {name: {"method": name, "components": 3} for name in ("pls", "pcr")}
    results = run_study(config(models), {"data.csv": table})
    training = [np.arange(40) % 5 != fold for fold in range(5)]
    refits = np.array([PLSRegression(3, scale=False).fit(X[rows], y[rows]).coef_[0] for rows in training])
    errors = rows(results, "coefficients", model="pls")["standard_error"][1:]
    np.testing.assert_allclose(errors, np.sqrt(4 * refits.var(axis=0)))
    for name, model in {"pls": PLSRegression(3, scale=False).fit(X, y), "pcr": PCA(3).fit(X)}.items():
        scores = model.transform(X)
        found = rows(results, "diagnostics", model=name)
        np.testing.assert_allclose(found["T2"], (scores**2 / scores.var(axis=0, ddof=1)).sum(axis=1))
        np.testing.assert_allclose(found["Q"], np.square(X - model.inverse_transform(scores)).sum(axis=1))


def test_the_conformal_rank_counts_units():
    assert conformal_half_width(np.arange(18.0), np.arange(18)) is None
    assert conformal_half_width(-np.arange(1.0, 20), np.arange(19)) == 19
    assert conformal_half_width(np.arange(1.0, 100), np.arange(99)) == 95
    assert conformal_half_width(np.arange(1.0, 100).repeat(3), np.arange(99).repeat(3)) == 95
    assert conformal_half_width(np.arange(54.0), np.arange(18).repeat(3)) is None


def test_conformal_intervals_cover_new_samples(run_study):
    study = config(split={"method": "tail", "size": 1500}, checks={"permutations": 0})
    results = run_study(study, {"data.csv": spectra(n=1900, p=12)})
    assert 0.92 <= metric(results, "prediction", "coverage") <= 0.98
    few = run_study(study, {"data.csv": spectra(n=1518, p=12)})
    assert rows(few, "predictions", source="prediction")["lower"].isna().all()
    assert "19 independent samples, and there are 18" in notes(few)


def test_a_setting_is_named_by_its_count_in_plain_digits():
    settings = Pls(method="pls", max_components=1000).settings()
    assert [settings[i].label for i in (0, 1, -1)] == ["1 component", "2 components", "1000 components"]
