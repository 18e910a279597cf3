import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.service.predict.wide import rounded
from simulated import config, spectra

NEW = spectra(n=6, p=24, seed=1).drop(columns="y")


@pytest.fixture(scope="module")
def version(run_study):
    table = spectra(n=50, p=24)
    responses = {"y": "%", "=z": "mg/kg"}
    study = config({"m": {"method": "pls", "components": 4}}, {"responses": responses})
    return run_study(study, {"data.csv": table.assign(**{"=z": -1000 * table["y"]})}, "publish")


def test_a_sample_has_one_row_with_the_mean_of_its_scans(version, command, tmp_path):
    day = NEW.assign(sample=["B", "5", "B", "=C", None, None], y="x", lot=["L1", "", "L2", "L1", "", ""])
    day.loc[3, "912"] = np.nan
    day.to_csv(tmp_path / "day.csv", index=False)
    done = command("calfold", "predict", version, "day.csv", "--wide", "-o", "wide.csv", folder=tmp_path)
    assert done.returncode == 0 and "=z (mg/kg): 5 predicted" in done.stderr
    with (tmp_path / "wide.csv").open(encoding="utf-8") as file:
        b, five, c, *unnamed = rows = list(csv.DictReader(file))
    assert list(b) == ["sample", "y", "'=z", "replicates", "outside", "reason", "fitted_on", "input_y", "lot"]
    assert [row["sample"] for row in rows] == ["B", "5", "'=C", "5", "6"]
    assert [row["replicates"] for row in (b, five, c, *unnamed)] == ["2", "1", "0", "1", "1"]
    assert (b["lot"], b["input_y"]) == ("L1; L2", "x")
    assert (c["y"], c["outside"]) == ("", "True") and c["reason"].count("column 912") == 1

    with pytest.warns(UserWarning, match="failed"):
        table = calfold.predict(version, tmp_path / "day.csv", wide=True)
    for response, header in {"y": "y", "=z": "'=z"}.items():
        model = calfold.load_model(version, response)
        mean = model.predict(NEW)["prediction"][[0, 2]].mean()
        assert float(b[header]) == pytest.approx(mean, abs=model.info.error.value / 10)
        assert len(b[header].strip("-0")) < 6
        pd.testing.assert_series_equal(
            table[response], pd.read_csv(tmp_path / "wide.csv")[header], check_names=False
        )


@pytest.mark.parametrize(
    ("value", "error", "transform", "text"),
    [
        (12.3456, 0.6, "none", "12.3"),
        (12.3001, 0.02, "none", "12.300"),
        (12345.6, 130, "none", "12350"),
        (-0.012, 0.6, "none", "0.0"),
        (0.01234, 0.6, "log", "0.012"),
        (0.001234567, 0, "none", "0.00123457"),
    ],
)
def test_a_result_has_the_digits_that_the_error_supports(model, value, error, transform, text):
    info = replace(model.info, error=replace(model.info.error, value=error))
    changed = replace(model, info=info, calibration=replace(model.calibration, transform=transform))
    assert rounded(value, changed) == text
