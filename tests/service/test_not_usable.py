"""A model that its study found not usable says so wherever it predicts."""

import numpy as np
import pandas as pd
import pytest

import calfold
from simulated import spectra


def test_only_the_condemned_model_warns_and_its_file_does_too(tmp_path):
    X = spectra(n=60).set_index("sample")
    y = X.pop("y")
    result = calfold.calibrate(
        X,
        y.to_frame().assign(noise=np.random.default_rng(0).normal(10, 1, 60)),
        models={"pls": {"method": "pls", "components": 4}},
        checks={"permutations": 0},
    )
    assert result.verdicts["verdict"].tolist() == ["usable", "not usable"]
    assert "usable" not in result.models["y", "pls"].about

    result.models["noise", "pls"].save(tmp_path / "noise.json")
    with pytest.warns(UserWarning, match="the study found this model not usable"):
        predictions = calfold.load_model(tmp_path / "noise.json").predict(X)
    assert predictions["prediction"].notna().all()

    checks = X.assign(noise=10.0, date=pd.date_range("2025-01-06", periods=60))
    assert "not usable" in " ".join(calfold.monitor(tmp_path / "noise.json", checks, "date").notes)
