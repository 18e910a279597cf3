"""Each kind of model file says what it gives away, and here that is taken from it, with NumPy alone."""

import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import calfold
from calfold.calibration.disclosure import with_disclosure
from calfold.calibration.stored import dump_model
from calfold.methods.fitted import FittedBlend, Member
from simulated import NO_CHECKS, matrix, spectra

TABLE = spectra(n=30, p=40, noise=0.2)
X = matrix(TABLE)
Y = TABLE["y"].to_numpy()
GP = {"method": "gp", "kernels": "rbf"}
ALONE = "The file alone gives back"


def fitted(model, columns=slice(None)):
    sections = {"split": {"method": "none"}, "checks": NO_CHECKS, "data": {"suspects": "keep"}}
    return calfold.calibrate(TABLE.iloc[:, 2:].iloc[:, columns], Y, models={"m": model}, **sections).model


def file_of(model):
    return json.loads(dump_model(model))


def references_of_kernel(regression, noise=None):
    """Multiply out the system that gave the coefficients: y = intercept + (K + noise · I) c."""
    d = cdist(regression["points"], regression["points"])
    K = {"rbf": np.exp(-(d**2) / 2), "matern32": (1 + 3**0.5 * d) * np.exp(-(3**0.5) * d)}[
        regression["kernel"]
    ]
    noise = regression["noise"] if noise is None else noise
    return regression["intercept"] + (K + noise * np.eye(len(K))) @ regression["coefficients"]


@pytest.mark.parametrize("metric", ["euclidean", "ard"])
def test_a_kernel_gives_back_predictors_and_references(metric):
    file = file_of(fitted(GP | {"metric": metric}, slice(0, 40, 10)))
    regression = file["regression"]
    np.testing.assert_allclose(references_of_kernel(regression), Y, atol=1e-6)
    predictors = np.divide(regression["points"], regression["rotations"]) + regression["centre"]
    np.testing.assert_allclose(predictors, X[:, ::10])
    assert file["holds_of_samples"] == ["predictors", "references"] and ALONE in file["recoverable"]


def test_a_kernel_on_scores_gives_back_those_and_comes_close_to_the_references():
    file = file_of(fitted(GP | {"metric": "intervals", "length_scales": 2, "penalties": 0.01}))
    regression = file["regression"]
    np.testing.assert_allclose(regression["points"], (X - regression["centre"]) @ regression["rotations"])
    errors = references_of_kernel(regression, noise=0.01 / 2**2) - Y  # the file's `setting` has these two
    assert np.median(np.abs(errors)) < 0.02 * Y.std()
    assert file["holds_of_samples"] == ["references", "scores"]


def test_local_and_scikit_learn_models_list_them():
    local = file_of(fitted({"method": "local", "neighbours": 20, "bandwidths": 1, "components": 4}))
    assert local["regression"]["references"] == Y.tolist()
    assert local["holds_of_samples"] == ["references", "scores"]
    svr = file_of(fitted({"method": "sklearn", "estimator": "SVR"}))
    assert svr["regression"]["y"] == Y.tolist() and svr["regression"]["X"] == X.tolist()
    assert svr["holds_of_samples"] == ["predictors", "references"] and ALONE in svr["recoverable"]


def test_a_blend_gives_back_what_its_members_do():
    pls = fitted({"method": "pls", "components": 3})
    kernel = fitted(GP | {"length_scales": 2, "penalties": 0.01})
    members = tuple(Member("m", 0.5, each.calibration.model) for each in (pls, kernel))
    blend = replace(pls.calibration, model=FittedBlend(members))
    file = file_of(replace(pls, info=with_disclosure(pls.info, blend), calibration=blend))
    np.testing.assert_allclose(references_of_kernel(file["members"][1]["regression"]), Y, atol=1e-6)
    assert "references" in file["holds_of_samples"] and ALONE in file["recoverable"]


def test_a_wide_linear_model_gives_the_references_to_whoever_has_the_spectra():
    Z = X - X.mean(axis=0)
    ridge = file_of(fitted({"method": "ridge", "penalties": 0.1}))
    b = ridge["regression"]["coefficients"]
    residuals = ridge["penalty"] * np.linalg.lstsq(Z.T, b, rcond=1e-10)[0]  # since Zᵀe = penalty · b
    np.testing.assert_allclose(ridge["regression"]["y_mean"] + Z @ b + residuals, Y, atol=1e-6)

    pls = file_of(fitted({"method": "pls", "components": 3}))
    first_weights = np.array(pls["domain"]["projection"]["rotations"])[:, 0]  # a multiple of Zᵀy
    shape = np.linalg.lstsq(Z.T, first_weights, rcond=1e-10)[0]
    y_hat = Z @ pls["regression"]["coefficients"]
    np.testing.assert_allclose(pls["regression"]["y_mean"] + shape * (y_hat @ y_hat) / (shape @ y_hat), Y)
    for file in (ridge, pls):
        assert "holds_of_samples" not in file and "can work out their references" in file["recoverable"]


def test_replicate_scans_do_not_hide_the_references():
    sample = np.repeat(np.arange(30), 3)
    scans = X[sample] + np.random.default_rng(0).normal(0, 0.01, (90, 40))
    sections = {"split": {"method": "none"}, "checks": NO_CHECKS, "data": {"suspects": "keep"}}
    models = {"m": {"method": "pls", "components": 3}}
    file = file_of(calfold.calibrate(scans, Y[sample], groups=sample, models=models, **sections).model)
    sums = (scans - scans.mean(axis=0)).reshape(30, 3, 40).sum(axis=1)
    first_weights = np.array(file["domain"]["projection"]["rotations"])[:, 0]
    shape = np.linalg.lstsq(sums.T, first_weights, rcond=1e-10)[0]
    assert abs(np.corrcoef(shape, Y)[0, 1]) == pytest.approx(1)
    assert (file["n_fitted"], file["n_samples"]) == (90, 30)
    assert "can work out their references" in file["recoverable"]


def test_a_saturated_design_gives_the_references_at_its_settings():
    corners = np.array([[-1, -1], [1, -1], [-1, 1], [1, 1.0]])
    y = np.array([3.1, 4.7, 2.2, 9.9])
    runs = TABLE.iloc[:4, :0].assign(a=corners[:, 0], b=corners[:, 1])
    models = {"m": {"method": "surface", "degree": 1, "interactions": True}}
    model = calfold.calibrate(runs, y, models=models, checks=NO_CHECKS).models["y", "m"]
    np.testing.assert_allclose(model.calibration.assess(corners).prediction, y)
    assert "can work out their references" in model.info.recoverable


def test_a_narrow_linear_model_cannot_tell_two_sets_of_references_apart():
    narrow = np.column_stack([np.ones(30), X[:, ::10]])
    residuals = Y - narrow @ np.linalg.lstsq(narrow, Y)[0]
    model = fitted({"method": "ols"}, slice(0, 40, 10))
    other = calfold.calibrate(
        TABLE.iloc[:, 2::10], Y - 2 * residuals, models={"m": {"method": "ols"}}, split={"method": "none"}
    ).model
    np.testing.assert_allclose(
        model.calibration.model.regression.coefficients, other.calibration.model.regression.coefficients
    )
    assert model.info.holds_of_samples is None and "means and spreads" in model.info.recoverable


def test_an_adapted_model_gives_back_what_its_parent_did_whatever_that_said(tmp_path):
    parent = file_of(fitted(GP | {"length_scales": 2, "penalties": 0.01}))
    del parent["recoverable"]
    (tmp_path / "m.json").write_text(json.dumps(parent | {"holds_of_samples": ["predictors"]}))
    new = spectra(n=20, p=40, seed=1)
    file = file_of(calfold.adapt(tmp_path / "m.json", new.assign(y=new["y"] + 3)))
    np.testing.assert_allclose(references_of_kernel(file["regression"]), Y, atol=1e-6)
    assert file["holds_of_samples"] == ["predictors", "references"] and "adapted with" in file["recoverable"]
