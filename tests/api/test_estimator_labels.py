"""The scikit-learn estimators match rows and columns by label, and hand labels on."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import GroupKFold, KFold, LeaveOneGroupOut, cross_val_predict, cross_validate
from sklearn.pipeline import make_pipeline

import calfold
from simulated import spectra

X = spectra(n=60).set_index("sample")
Y = X.pop("y")
GROUPS = pd.Series(np.arange(60) // 6, X.index)
PLS = {"method": "pls", "components": 3}


def calibrator(method=PLS):
    return calfold.Calibrator(method, folds={"method": "loo"})


def plain_rmsecv(X, y, groups):
    predictions = cross_val_predict(PLSRegression(3, scale=False), X, y, groups=groups, cv=LeaveOneGroupOut())
    return calfold.metrics.rmse(y, predictions)


def test_y_and_groups_are_matched_by_label():
    y = Y.sample(frac=1, random_state=0)
    fitted = calibrator().fit(X, y, GROUPS.sample(frac=1, random_state=1))
    assert fitted.rmsecv_ == pytest.approx(plain_rmsecv(X, Y, GROUPS))
    assert fitted.score(X, y) == fitted.score(X, Y.to_numpy())
    with pytest.raises(calfold.InputError, match="y lacks these labels of X: S003"):
        calibrator().fit(X, Y.rename({"S003": "other"}))
    with pytest.raises(calfold.InputError, match="different orders"):
        calibrator().fit(X.to_numpy(), y, GROUPS)


def test_rows_with_one_id_stay_in_one_fold():
    ids = [f"plant {group}" for group in GROUPS]
    y = Y.groupby(GROUPS).transform("mean")
    fitted = calibrator().fit(X.set_axis(ids), y.set_axis(ids))
    assert fitted.rmsecv_ == pytest.approx(plain_rmsecv(X, y, GROUPS))


@pytest.mark.parametrize("fitted_with", [str, int, float])
@pytest.mark.parametrize("given", [str, int, float])
def test_wavelengths_are_matched_whatever_their_type_and_order(fitted_with, given):
    fitted = calibrator().fit(X.rename(columns=fitted_with), Y)
    new = X.rename(columns=given)
    expected = PLSRegression(3, scale=False).fit(X, Y).predict(X)
    np.testing.assert_allclose(fitted.predict(new.iloc[:, ::-1]), expected)
    with pytest.raises(calfold.InputError, match="They differ in 900, 901"):
        fitted.predict(new.rename(columns={given(900): given(901)}))


@pytest.mark.parametrize("header", [str, int])
def test_wavelengths_survive_a_pipeline(header):
    frame = X.rename(columns=header).iloc[:, ::-1]
    keep = {"keep": [920, 980]}
    pipeline = make_pipeline(calfold.Preprocessor(["snv"]), calibrator(PLS | {"preprocessing": [[keep]]}))
    at_once = calibrator(PLS | {"preprocessing": [["snv", keep]]})
    np.testing.assert_allclose(pipeline.fit(frame, Y).predict(frame), at_once.fit(frame, Y).predict(frame))
    assert pipeline[-1].predictors_.axis == tuple(map(float, X.columns))


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_the_inner_folds(routing):
    pipeline = make_pipeline(calfold.Preprocessor(), calibrator())
    keywords = {"groups": GROUPS, "params": {"calibrator__groups": GROUPS}}
    if routing:
        keywords = {"params": {"groups": GROUPS}}
    with sklearn.config_context(enable_metadata_routing=routing):
        found = cross_validate(
            pipeline, X, Y, cv=GroupKFold(3), return_estimator=True, return_indices=True, **keywords
        )
    for fitted, rows in zip(found["estimator"], found["indices"]["train"], strict=True):
        assert fitted[-1].rmsecv_ == pytest.approx(
            plain_rmsecv(X.iloc[rows], Y.iloc[rows], GROUPS.iloc[rows])
        )


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (calfold.Calibrator("plss"), Y, '^method: "plss" is not a method'),
        (calfold.Calibrator({"method": "pls", "components": 0}), Y, "^method.components"),
        (calfold.Calibrator("pls", random_state="a"), Y, "^random_state"),
        (calfold.Calibrator("pls", folds={"method": "group"}), Y, "Give groups to fit"),
        (calfold.Calibrator({"method": "pls", "transform": "log"}), Y - Y.max(), "or drop its row"),
        (calfold.Calibrator("pls"), Y.where(Y.index != "S003", -999), "drop such rows"),
    ],
)
def test_errors_name_only_what_the_estimator_takes(estimator, y, message):
    with pytest.raises(calfold.InputError, match=message) as caught:
        estimator.fit(X, y)
    assert "data." not in str(caught.value)
    assert "model model" not in str(caught.value)


def test_rows_that_scikit_learn_picked_from_an_unlabelled_frame():
    frame = X.reset_index(drop=True)
    y = Y.reset_index(drop=True)
    folds = KFold(3, shuffle=True, random_state=0)
    expected = cross_val_predict(PLSRegression(3, scale=False), frame, y, cv=folds)
    assert cross_val_predict(calibrator(), frame, y, cv=folds) == pytest.approx(expected.ravel())
