"""What a model file says of itself is kept as it was written, also by hand."""

import json

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.calibration.stored import dump_model
from simulated import NO_CHECKS

X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 2)), columns=["a", "b"])
Y = X["a"].to_numpy() + np.sin(np.arange(20)) / 10


@pytest.fixture(scope="module")
def model():
    return calfold.calibrate(X, Y, models={"m": {"method": "ols"}}, checks=NO_CHECKS).model


def load(document, folder):
    (folder / "m.json").write_text(json.dumps(document))
    return calfold.load_model(folder / "m.json")


@pytest.mark.parametrize(
    "edit",
    [
        {"approved_by": "Ann", "comment": None},
        {"unit": None, "setting": None, "date": None},
        {"version": 3},
        {"error": {"metric": "RMSEP", "value": 1, "source": "ring test", "n": 9, "laboratories": 4}},
    ],
)
def test_an_edited_description_is_read_and_saved_as_it_is(model, tmp_path, edit):
    document = json.loads(dump_model(model)) | edit
    loaded = load(document, tmp_path)
    assert loaded.about == model.about | edit
    assert json.loads(dump_model(loaded)) == document
    np.testing.assert_array_equal(loaded.predict(X)["prediction"], model.predict(X)["prediction"])


@pytest.mark.parametrize("key", ["model", "method", "preprocessing", "components", "setting", "error"])
def test_a_key_that_a_file_lacks_is_not_made_up(model, tmp_path, key):
    document = json.loads(dump_model(model))
    del document[key]
    assert key not in load(document, tmp_path).about


def test_an_adapted_model_keeps_added_keys_and_states_its_own_error(model, tmp_path):
    parent = load(json.loads(dump_model(model)) | {"approved_by": "Ann"}, tmp_path)
    about = calfold.adapt(parent, X, reference=Y + 1).about
    assert list(about) == [*parent.about, "date", "adaptation"]
    assert about["approved_by"] == "Ann"
    assert about["error"]["source"] == "adaptation"
