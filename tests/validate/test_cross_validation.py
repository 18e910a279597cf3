import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from calfold.base.errors import InputError
from calfold.procedure import effort
from simulated import config, matrix, metric, notes, predicted, rows, spectra

TABLE = spectra()
X = matrix(TABLE)
Y = TABLE["y"].to_numpy()
DATA = {"data.csv": TABLE}
CONTIGUOUS = {"method": "contiguous", "k": 5}


def test_textbook_protocol_equals_scikit_learn(run_study):
    rng = np.random.default_rng(3)
    table = pd.DataFrame(rng.normal(size=(41, 4)) * [1, 10, 100, 1], columns=list("abcy"))
    table["y"] += table["a"] + 0.1 * table["b"]
    data = {"id": None, "predictors": list("abc")}
    split = {"method": "tail", "size": 8}
    study = config({"m": {"method": "ols", "scale": True}}, data, split=split, folds=CONTIGUOUS)
    results = run_study(study, {"data.csv": table})
    model = make_pipeline(StandardScaler(), LinearRegression())
    X = table[list("abc")]
    y = table["y"]
    np.testing.assert_allclose(
        predicted(results, "cv"), cross_val_predict(model, X[:33], y[:33], cv=KFold(5))
    )
    np.testing.assert_allclose(predicted(results, "prediction"), model.fit(X[:33], y[:33]).predict(X[33:]))
    np.testing.assert_allclose(predicted(results, "calibration"), model.predict(X[:33]))


def test_grid_equals_a_plain_search(run_study):
    grid = {"C": [1, 10, 100], "epsilon": [0.01, 0.5]}
    results = run_study(
        config({"m": {"method": "sklearn", "estimator": "SVR", "grid": grid}}, folds=CONTIGUOUS), DATA
    )
    search = GridSearchCV(SVR(), grid, cv=KFold(5), scoring="neg_mean_squared_error").fit(X, Y)
    np.testing.assert_allclose(
        rows(results, "candidates")["RMSECV"] ** 2, -search.cv_results_["mean_test_score"]
    )
    np.testing.assert_allclose(predicted(results, "calibration"), search.predict(X))
    assert "no order of complexity" in notes(results)


def test_ridge_and_its_degrees_of_freedom(run_study):
    results = run_study(config({"m": {"method": "ridge", "penalties": [0.03]}}, folds=CONTIGUOUS), DATA)
    np.testing.assert_allclose(predicted(results, "cv"), cross_val_predict(Ridge(0.03), X, Y, cv=KFold(5)))
    hat = Ridge(0.03).fit(X, np.eye(len(X))).predict(X)
    assert metric(results, "calibration", "p") == pytest.approx(np.trace(hat))


def test_a_transform_is_fitted_and_undone(run_study):
    model = {"method": "pls", "components": 3, "transform": "log"}
    results = run_study(config({"m": model}, folds=CONTIGUOUS), DATA)
    expected = np.exp(cross_val_predict(PLSRegression(3, scale=False), X, np.log(Y), cv=KFold(5)))
    assert metric(results, "cv", "RMSECV") == pytest.approx(np.sqrt(np.mean((Y - expected) ** 2)))
    assert "log scale" in rows(results, "metrics", metric="AIC")["convention"].item()


def test_repeats_are_pooled_and_their_mse_averaged(run_study):
    results = run_study(config(folds={"method": "random", "k": 4, "repeats": 3}), DATA)
    table = rows(results, "predictions", source="cv")
    mse = (table["error"] ** 2).groupby(table["repeat"]).mean()
    assert mse.nunique() == 3
    assert metric(results, "cv", "RMSECV") == pytest.approx(np.sqrt(mse.mean()))
    assert metric(results, "cv", "RMSECV_sd") == pytest.approx(np.sqrt(mse).std())
    assert metric(results, "cv", "PRESS") == pytest.approx(40 * mse.mean())
    assert rows(results, "candidates", chosen=True)["RMSECV"].item() == pytest.approx(np.sqrt(mse.mean()))


def test_shared_beginnings_give_each_chain_its_own_numbers(run_study):
    chains = [
        ["msc", {"savgol": {"window": [5, 9], "derivative": [0, 1]}}],
        ["snv"],
        ["msc"],
        ["snv", "detrend"],
    ]
    alone = [["msc", {"savgol": {"window": w, "derivative": d}}] for w in (5, 9) for d in (0, 1)] + chains[1:]
    model = {"method": "pls", "max_components": 4}
    models = {"all": model | {"preprocessing": chains}}
    models |= {f"one {i}": model | {"preprocessing": [chain]} for i, chain in enumerate(alone)}
    candidates = run_study(config(models), DATA).tables.candidates
    together = candidates[:28]
    apart = candidates[28:]
    assert together["preprocessing"].tolist() == apart["preprocessing"].tolist()
    np.testing.assert_allclose(together[["RMSEC", "RMSECV"]], apart[["RMSEC", "RMSECV"]])


def test_work_in_parts_equals_work_in_one(run_study, monkeypatch):
    models = {
        "pls": {"method": "pls", "max_components": 4, "preprocessing": [[], ["snv"], ["msc"], ["detrend"]]},
        "svr": {"method": "sklearn", "estimator": "SVR", "grid": {"C": [1, 10, 100, 30]}},
    }
    found = []
    for count in (1, 3):
        monkeypatch.setattr(effort, "part_count", lambda seconds, most, count=count: min(count, most))
        found.append(run_study(config(models, checks={"permutations": 4}), DATA).tables.by_name())
    for name in ("candidates", "predictions", "permutations", "stability"):
        pd.testing.assert_frame_equal(found[0][name], found[1][name], rtol=1e-8)


def test_ties_go_to_the_earlier_entry(run_study):
    models = {"b": {"method": "ols", "scale": True}, "a": {"method": "ols"}}
    results = run_study(config(models), {"data.csv": spectra(p=6)})
    assert rows(results, "summary", winner=True)["model"].item() == "b"


def test_each_response_drops_its_own_missing_references(run_study):
    table = TABLE.assign(z=TABLE["y"].where(TABLE.index % 4 > 0))
    results = run_study(config(data={"responses": {"y": "%", "z": "g"}}), {"data.csv": table})
    assert rows(results, "summary")["n_calibration"].tolist() == [40, 30]
    assert rows(results, "samples", response="z", block="calibration")["fold"].tolist() == list("01234") * 6
    assert set(rows(results, "samples", response="z", block="excluded")["note"]) == {"no reference for z"}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"method": "pls", "max_components": 31}, "Lower max_components to 30"),
        ({"method": "pcr", "max_components": 30, "preprocessing": [["snv"]]}, "to 29 or fewer"),
        ({"method": "ols", "preprocessing": [["snv"]]}, "aliased.*1016.*pls"),
        ({"method": "sklearn", "estimator": "os.system"}, "no scikit-learn regressor"),
        ({"method": "sklearn", "estimator": "SVC"}, 'Did you mean "SVR"'),
        ({"method": "sklearn", "estimator": "StackingRegressor"}, "wraps other estimators"),
        ({"method": "sklearn", "estimator": "SVR", "grid": {"gama": 1}}, 'Did you mean "gamma"'),
        ({"method": "sklearn", "estimator": "SVR", "grid": {"C": -1}}, "refuses its grid"),
        ({"method": "pls", "preprocessing": [[{"keep": [1, 2]}]]}, "no wavelength lies between"),
        (
            {"method": "pls", "preprocessing": [["snv", "absorbance"]]},
            r"row 1 \(sample S000\).*no absorbance",
        ),
        ({"method": "pls", "preprocessing": [[{"savgol": {"window": 31}}]]}, "wider than the 30 points"),
        ({"method": "pls", "preprocessing": ["snv", "msc"]}, "list of chains"),
        ({"method": "pls", "preprocessing": [["vip", "snv"]]}, "last in its chain"),
    ],
)
def test_models_that_cannot_run_say_why(run_study, model, message):
    with pytest.raises(InputError, match=f"(?s)study.yaml.*{message}"):
        run_study(config({"m": model}), DATA)
