"""Tables that were once misread, from `init` to their results."""

import numpy as np
import pandas as pd
import pytest
import yaml
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter
from typer.testing import CliRunner

from calfold.base.errors import InputError
from calfold.commands.app import build_app
from calfold.config.data import Data
from calfold.read.study_data import read_dataset
from calfold.service.model import load_model


@pytest.fixture
def init(shared):
    def init(name, response):
        arguments = ["init", str(shared / name), "--response", response]
        text = CliRunner().invoke(build_app(("init", "check")), arguments, catch_exceptions=False).stdout
        return yaml.safe_load(text), text

    return init


@pytest.mark.parametrize(
    ("name", "response", "rows", "axis", "words"),
    [
        ("numeric-lab-header", "fat", 215, range(850, 1050, 2), "off the axis of 850 to 1048: 105"),
        ("suffixed-wavelengths", "y", 12, range(350, 430, 2), "40 wavelengths"),
        ("two-spectra-and-types", "Fat", 12, range(740, 752), "{prefix: spectrum}"),
    ],
)
def test_wavelengths(init, name, response, rows, axis, words):
    config, text = init(f"cases/{name}.csv", response)
    dataset = read_dataset(Data.model_validate(config["data"]))
    assert (len(dataset.X), dataset.predictors.axis) == (rows, tuple(axis))
    assert words in text


def test_an_empty_response(init):
    with pytest.raises(InputError, match="no sample has a reference"):
        init("cases/empty-response.csv", "fat")


def test_bookkeeping_columns(init):
    config, text = init("cases/bookkeeping-columns.csv", "Viscosity")
    assert config["data"]["predictors"] == ["Temp", "Agitation", "Rate"]
    assert "quadratic" in config["models"] and "Std (" in text and "Run (" in text


def test_units_in_words(init):
    config, text = init("cases/units-in-words.csv", "Yield")
    assert (config["data"]["predictors"], config["data"]["responses"]) == (
        ["A:Temp", "B:Time"],
        {"Yield": "%"},
    )
    assert "13 rows" in text and config["data"]["units"] == {"A:Temp": "deg C", "B:Time": "min"}


def test_a_text_factor(init, run_study, shared):
    table = pd.read_csv(shared / "cases/text-factor.csv")
    X = np.column_stack([np.ones(16), table.Temp, table.Time, table.Catalyst == "Pt"])
    hat = X @ np.linalg.pinv(X)
    errors = (table.Yield - hat @ table.Yield) / (1 - np.diag(hat))
    version = run_study(init("cases/text-factor.csv", "Yield")[0], until="publish")
    summary = pd.read_csv(version / "summary.csv").set_index("model")
    assert_allclose(summary.RMSECV["linear"], np.sqrt(np.square(errors).mean()))
    assert summary.RMSECV["linear"] < 0.5


def test_an_ordinary_table_runs(init, run_study, shared):
    config, text = init("data/designs/mpg.csv", "mpg")
    empty = np.flatnonzero(pd.read_csv(shared / "data/designs/mpg.csv").horsepower.isna()) + 1
    assert list(config["data"]["exclude"]) == list(map(str, empty))
    assert config["data"]["categorical"] == ["origin"] and "name (" in text
    config["checks"] = {"double_cv": False, "permutations": 0}
    assert pd.read_csv(run_study(config, until="publish") / "summary.csv").RMSEP.max() < 4.5


def test_each_detector_is_filtered_alone(init, run_study, shared):
    config, text = init("cases/overlapping-detectors.csv", "y")
    assert "2 detectors: 960 to 1011, 972.65 to 1098.05" in text
    chain = [{"savgol": {"window": 7, "order": 2, "derivative": 1}}]
    config["models"] = {"pls": {"method": "pls", "components": 2, "preprocessing": [chain]}}
    model = load_model(next(run_study(config, until="publish").rglob("pls.json")))
    table = pd.read_csv(shared / "cases/overlapping-detectors.csv")
    X = table.iloc[:, 2:].to_numpy()
    alone = [savgol_filter(x, 7, 2, 1, step) for x, step in ((X[:, :35], 1.5), (X[:, 35:], 3.8))]
    assert_allclose(model.calibration.preprocess(X), np.hstack(alone), atol=1e-10)
    shuffled = table.sample(frac=1, axis=1, random_state=0)
    assert_allclose(model.predict(shuffled).prediction, model.calibration.assess(X).prediction)
