import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.utils.estimator_checks import parametrize_with_checks

import calfold
from calfold.commands.verify import verify
from calfold.config.data import Data
from calfold.read.study_data import read_dataset
from calfold.results.files import write_csv
from calfold.versions.digests import WORKFLOW_ROOT
from simulated import config, matrix, spectra

TABLE = spectra(n=60)
X = matrix(TABLE)
Y = TABLE["y"].to_numpy()
PLS = {"m": {"method": "pls", "max_components": 5}}


def test_calibrate_and_snakemake_give_the_same_tables(command, write_study, tmp_path):
    table = TABLE.assign(plot=np.arange(60) // 2, z=np.where(np.arange(60) % 7, Y**2, np.nan))
    models = {"pls": {"method": "pls", "preprocessing": [[], ["msc"]]}, "ridge": {"method": "ridge"}}
    data = {"responses": {"y": "%", "z": ""}, "group": "plot"}
    study = config(models, data, split={"method": "random"}, checks={"permutations": 19})
    done = command(
        "snakemake", "--configfile", write_study(study, {"data.csv": table}, tmp_path), folder=tmp_path
    )
    assert done.returncode == 0, done.stderr
    frame = table.set_index("sample")
    result = calfold.calibrate(frame.drop(columns=["y", "z"]), frame[["y", "z"]], **study | {"data": data})
    stored = [path for path in (tmp_path / "results/study/latest").glob("*.csv") if path.stem != "scorings"]
    assert len(stored) > 12
    for path in stored:
        write_csv(getattr(result, path.stem), tmp_path / "again.csv")
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / "again.csv"), pd.read_csv(path), rtol=1e-7, atol=1e-9
        )


def test_arrays_need_nothing_else_and_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = calfold.calibrate(X, Y)
    assert (result.summary["n_prediction"] == 15).all() and "RMSEP" in repr(result)
    assert result._repr_html_().count("<img") >= 2 and not list(tmp_path.iterdir())
    np.testing.assert_allclose(result.model.predict(X)["prediction"], Y, atol=1)
    verify(result.save("kept"))


def test_an_array_has_the_order_of_the_calibration_data(tmp_path):
    falling = TABLE.iloc[:, :1:-1]
    result = calfold.calibrate(falling, Y, models=PLS, checks={"permutations": 0})
    model = calfold.load_model(result.save(tmp_path / "kept") / "models/y/m.json")
    assert model.predict(falling.to_numpy())["prediction"].equals(model.predict(TABLE)["prediction"])
    with pytest.raises(calfold.InputError, match="rows of 30 values"):
        model.predict(X[:, 1:])


def test_an_array_goes_with_any_index():
    shuffled = pd.Series(Y, index=np.arange(60)[::-1])
    for y in (shuffled, {"y": shuffled}):
        result = calfold.calibrate(X, y, models=PLS, checks={"permutations": 0})
        np.testing.assert_array_equal(result.dataset.references["y"], Y)


def test_named_and_categorical_predictors():
    frame = pd.DataFrame({"temp": X[:, 0], "catalyst": list("abc") * 20})
    y = 3 * frame["temp"] + frame["catalyst"].map({"a": 0, "b": 5, "c": 1})
    result = calfold.calibrate(frame, y, models={"m": {"method": "ols"}})
    found = result.coefficients.set_index("term")["coefficient"]
    np.testing.assert_allclose(found[["temp", "catalyst[b]", "catalyst[c]"]], [3, 5, 1])
    np.testing.assert_allclose(result.model.predict(frame)["prediction"], y)


DESIGN = pd.DataFrame({"sample": [f"S{i}" for i in range(60)], "temp": X[:, 0], "kind": list("abc") * 20})
DESIGN["y"] = Y + DESIGN["kind"].map({"a": 0, "b": 5, "c": 1})


@pytest.mark.parametrize(
    ("changes", "data"),
    [
        ({"kind": ["A", " b", "C "]}, {}),
        ({"kind": ["spilt"]}, {"exclude": {"S0": "spilt"}}),
        ({"kind": [None]}, {"exclude": {"s0": "not noted"}}),
        ({"sample": ["unknown", "unknown", "-", None]}, {}),
        ({"y": [-999, "<0.05", None]}, {"missing": ["-999", "<0.05"]}),
        ({}, {"by": "kind"}),
    ],
)
def test_a_data_frame_is_read_as_its_file_is(tmp_path, changes, data):
    table = DESIGN.astype(dict.fromkeys(changes, object))
    for name, cells in changes.items():
        table.loc[: len(cells) - 1, name] = cells
    path = tmp_path / "table.csv"
    table.to_csv(path, index=False)
    data = data | {
        "id": "sample",
        "responses": {"y": ""},
        "predictors": ["temp", "kind"],
        "categorical": ["kind"],
    }
    expected = read_dataset(Data.model_validate(data | {"path": path}))
    found = calfold.calibrate(table, table["y"], data=data, models={"m": {"method": "ols"}}).dataset
    assert len(found.predictors.levels["kind"]) == 3
    np.testing.assert_equal(vars(found), vars(expected))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": Y[1:]}, "y has 59 rows"),
        ({"y": ["a", "b"] * 30}, "calfold does regression"),
        ({"X": np.where(X[3, 4] == X, np.nan, X), "data": {"exclude": {}}}, "row 4, column 5"),
        ({"y": [*Y[:-1], -999]}, "-999 in row 60 looks like a code for a missing value"),
        ({"y": [*Y[:-1], np.inf]}, 'row 60, column y: "inf"'),
        ({"X": X[0]}, "one row per sample"),
        ({"X": TABLE, "y": TABLE["y"].sample(frac=1, random_state=0)}, "different indexes"),
        ({"models": {"m": {"method": "plss"}}}, 'Did you mean "pls"'),
    ],
)
def test_bad_input_says_why(arguments, message):
    with pytest.raises(calfold.InputError, match=message):
        calfold.calibrate(**{"X": X, "y": Y} | arguments)


@parametrize_with_checks([calfold.Calibrator(), calfold.Calibrator("ridge"), calfold.Preprocessor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_calibrator_keeps_groups_whole():
    groups = np.arange(60) // 10
    pls = PLSRegression(3, scale=False)
    fitted = calfold.Calibrator({"method": "pls", "components": 3}, folds={"method": "loo"}).fit(X, Y, groups)
    assert fitted.rmsecv_ == pytest.approx(
        calfold.metrics.rmse(Y, cross_val_predict(pls, X, Y, groups=groups, cv=LeaveOneGroupOut()))
    )
    np.testing.assert_allclose(fitted.predict(X), pls.fit(X, Y).predict(X))


def test_steps_as_a_transformer():
    steps = calfold.Preprocessor(["snv", {"keep": [900, 908]}]).set_output(transform="pandas")
    found = steps.fit_transform(TABLE.iloc[:, 2:])
    assert list(found) == ["900", "904", "908"]
    np.testing.assert_allclose(found, ((X.T - X.mean(axis=1)) / X.std(axis=1, ddof=1)).T[:, :3])


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    shutil.copytree(WORKFLOW_ROOT / "config", tmp_path / "config")
    monkeypatch.chdir(tmp_path)
    names = {}
    for code in re.findall(
        r"```python\n(.*?)```", (WORKFLOW_ROOT / "docs/python.md").read_text("utf-8"), re.S
    ):
        exec(code, names)
    assert names["result"].summary["RMSEP"].item() < 3 and names["fitted"].rmsecv_ < 3


@pytest.mark.parametrize(
    ("module", "heavy"),
    [("calfold", {"numpy", "pydantic"}), ("calfold.jobs.launch", {"scipy", "pandas", "sklearn"})],
)
def test_importing_loads_little(module, heavy):
    words = [sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"]
    environment = os.environ | {"PYTHONPATH": str(WORKFLOW_ROOT / "scripts")}
    assert not heavy & set(subprocess.check_output(words, env=environment, text=True).split())


def test_the_version_option(command, tmp_path):
    assert command("calfold", "--version", folder=tmp_path).stdout == f"calfold {calfold.__version__}\n"


def test_an_array_is_predicted_with_or_without_the_columns_beside_its_spectrum():
    rng = np.random.default_rng(0)
    y = rng.uniform(size=30)
    spectrum = 1 + np.outer(y, np.sin(np.linspace(0, 3, 40))) + rng.normal(0, 0.002, (30, 40))
    X = np.column_stack([rng.normal(70, 5, 30), spectrum])
    pls = {"m": {"method": "pls", "components": 1}}
    model = calfold.calibrate(X, y, models=pls, checks={"permutations": 0}).model
    for new in (X, spectrum):
        assert model.predict(new)["prediction"].to_numpy() == pytest.approx(y, abs=0.01)
