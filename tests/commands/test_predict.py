import io
import json

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.base.errors import InputError
from calfold.calibration.stored import dump_model
from methods import MODELS
from simulated import NO_CHECKS, config, matrix, rows, spectra

TABLE = spectra(n=70, p=24)
NEW = TABLE[50:].drop(columns="y")


@pytest.fixture(scope="module")
def stored(run_study, tmp_path_factory):
    study = config(MODELS, split={"method": "tail", "size": 20}, checks={"permutations": 0})
    results = run_study(study, {"data.csv": TABLE})
    folder = tmp_path_factory.mktemp("models")
    for (_, name), model in results.models.items():
        (folder / f"{name}.json").write_text(dump_model(model))
    return results, folder


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_reproduces_its_predictions_and_marks_noise(stored, name):
    results, folder = stored
    model = calfold.load_model(folder / f"{name}.json")
    found = model.predict(NEW.sample(frac=1, axis=1, random_state=0))
    expected = rows(results, "predictions", model=name, source="prediction")
    columns = ["prediction", "lower", "upper"]
    np.testing.assert_allclose(found[columns], expected[columns], rtol=0, atol=1e-10, equal_nan=False)
    assert found["sample"].tolist() == NEW["sample"].tolist() and found.index.equals(NEW.index)
    noise = np.random.default_rng(0).uniform(0.1, 9, matrix(NEW).shape)
    assert model.predict(pd.DataFrame(noise, columns=NEW.columns[1:].astype(int)))["outside"].all()
    assert found["outside"].mean() < 0.5


def test_the_command_reads_a_respelled_file(stored, command, tmp_path):
    results, folder = stored
    NEW.assign(sample=["=1+1", *NEW["sample"][1:]]).iloc[:, ::-1].to_csv(
        tmp_path / "new.csv", sep=";", decimal=",", index=False
    )
    done = command(
        "calfold", "predict", folder / "msc.json", "new.csv", "--output", "out.csv", folder=tmp_path
    )
    assert done.returncode == 0, done.stderr
    found = pd.read_csv(tmp_path / "out.csv")
    assert list(found)[:8] == ["sample", "prediction", "lower", "upper", "T2", "Q", "outside", "flag"]
    assert found["sample"][0] == "'=1+1"
    np.testing.assert_allclose(
        found["prediction"], rows(results, "predictions", model="msc", source="prediction")["prediction"]
    )


@pytest.mark.parametrize(
    ("output", "message"),
    [("out.csv", "--interpolate"), ("new.csv", "would overwrite"), ("out.xlsx", "such as out.csv")],
)
def test_a_refusal_loses_nothing(stored, command, tmp_path, output, message):
    NEW.drop(columns="904").to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "out.csv").write_text("earlier predictions")
    before = {path: path.read_text() for path in tmp_path.iterdir()}
    done = command(
        "calfold", "predict", stored[1] / "pls.json", "new.csv", "--output", output, folder=tmp_path
    )
    assert done.returncode == 1 and message in done.stderr and "Traceback" not in done.stderr
    assert {path: path.read_text() for path in tmp_path.iterdir()} == before


def test_a_surface_takes_its_block_and_knows_its_range(run_study, tmp_path):
    table = pd.read_csv(io.StringIO("day,x,y\na,0,1\na,1,3\na,2,5.1\nb,0,2\nb,1,4.1\nb,2,6\n"))
    model = {"method": "surface", "degree": 1, "block": "day"}
    study = config({"m": model}, {"id": None, "predictors": ["x"]}, folds={"method": "loo"})
    (tmp_path / "m.json").write_text(dump_model(run_study(study, {"data.csv": table}).models["y", "m"]))
    found = calfold.load_model(tmp_path / "m.json").predict(
        pd.DataFrame({"X": [1, 1, 2.2], "day": ["a", "b", "a"]})
    )
    assert found["prediction"][:2].tolist() == pytest.approx([9.1 / 3, 12.1 / 3])
    assert found["outside"].tolist() == [False, False, True]

    (tmp_path / "new.csv").write_text("x\n1\n2.2\n")
    for runs in (tmp_path / "new.csv", pd.DataFrame({"x": [1, 2.2]}), [[1], [2.2]]):
        with pytest.warns(UserWarning, match='no column "day", so the predictions are for day a'):
            without_block = calfold.predict(tmp_path / "m.json", runs)
        np.testing.assert_allclose(without_block["prediction"], found["prediction"][[0, 2]])


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("pls", {"format_version": 99}, "Upgrade calfold"),
        ("pls", {"transform": "eval"}, "damaged"),
        ("pls", {"regression": {"centre": [1], "coefficients": [1], "y_mean": 0}}, "damaged"),
        (
            "pls",
            {"steps": [{"name": "exec", "parameters": {}, "reference": None, "columns": None}]},
            "damaged",
        ),
        (
            "sklearn",
            {
                "regression": {
                    "kind": "scikit-learn",
                    "estimator": "subprocess.Popen",
                    "parameters": {},
                    "scale": False,
                    "seed": 0,
                    "X": [[1]],
                    "y": [1],
                }
            },
            "no scikit-learn regressor",
        ),
    ],
)
def test_a_changed_model_file_is_refused(stored, tmp_path, name, change, message):
    document = json.loads((stored[1] / f"{name}.json").read_text())
    del document["checksum"]  # which would refuse every change first
    (tmp_path / "m.json").write_text(json.dumps(document | change))
    with pytest.raises(InputError, match=message):
        calfold.load_model(tmp_path / "m.json").predict(NEW)


@pytest.mark.parametrize("name", MODELS)
def test_a_bad_row_fails_alone(stored, name):
    model = calfold.load_model(stored[1] / f"{name}.json")
    spoilt = NEW.copy()
    spoilt.loc[52, "912"] = np.nan
    spoilt.loc[[55, 60], "900":] = 0.5
    with pytest.warns(UserWarning, match="3 rows failed: S052, S055, S060"):
        found = model.predict(spoilt)
    assert "row 3 (sample S052), column 912" in found["reason"][52] and "spectrum" in found["reason"][60]
    expected = model.predict(NEW)["prediction"].drop([52, 55, 60])
    np.testing.assert_allclose(found["prediction"], expected.reindex(NEW.index))
    with pytest.warns(UserWarning, match="1 row failed"):
        assert model.predict(spoilt.loc[[52]])["flag"].tolist() == ["failed"]


def test_the_raw_signal_is_checked_behind_snv():
    models = {"m": {"method": "pls", "max_components": 4, "preprocessing": [["snv"]]}}
    model = calfold.calibrate(TABLE.iloc[:50, 2:], TABLE["y"][:50], models=models, checks=NO_CHECKS).model
    assert not model.predict(NEW)["flag"].str.contains("signal").any()
    for changed in (100 * matrix(NEW), matrix(NEW) / 10, matrix(NEW) + 5):
        assert model.predict(changed)["reason"].str.contains("raw signal").all()


def test_a_version_predicts_each_response_and_keeps_the_users_columns(command, tmp_path):
    y = pd.DataFrame({"y": TABLE["y"], "=z": -2 * TABLE["y"]})
    models = {"poor": {"method": "pls", "max_components": 1}, "good": {"method": "pls", "max_components": 5}}
    result = calfold.calibrate(TABLE.iloc[:, 2:], y, models=models, checks=NO_CHECKS)
    result.save(tmp_path / "version")
    day = NEW.assign(sample=list("ABCAB") * 3 + [None] * 5, mean="007", lot="L1")
    day.loc[50, "912"] = np.nan
    day.to_csv(tmp_path / "day.csv", index=False)
    done = command("calfold", "predict", "version", "day.csv", folder=tmp_path)
    assert done.returncode == 0 and "y: 19 predicted" in done.stderr and "1 row failed: A." in done.stderr
    found = pd.read_csv(io.StringIO(done.stdout), dtype={"input_mean": str})
    assert found["response"].tolist() == ["y", "'=z"] * 20
    assert set(found["input_mean"]) == {"007"} and set(found["lot"]) == {"L1"}
    own = found[::2]
    np.testing.assert_allclose(own["prediction"][1:], result.for_service["y"].predict(NEW)["prediction"][1:])
    groups = own.groupby("sample")["prediction"]
    for column, statistic in {"replicates": "count", "mean": "mean", "sd": "std"}.items():
        np.testing.assert_allclose(own[column], groups.transform(statistic))


def test_a_headerless_model_goes_by_position(run_study, tmp_path):
    np.savetxt(tmp_path / "x.txt", matrix(TABLE))
    np.savetxt(tmp_path / "y.txt", TABLE["y"])
    data = {"path": "x.txt", "id": None, "references": {"path": "y.txt"}, "predictors": {"from": 3, "to": 20}}
    results = run_study(config(data=data), folder=tmp_path)
    (tmp_path / "m.json").write_text(dump_model(results.models["y", "pls"]))
    found = calfold.load_model(tmp_path / "m.json").predict(pd.DataFrame(matrix(TABLE)))
    np.testing.assert_allclose(
        found["prediction"], rows(results, "predictions", source="calibration")["prediction"]
    )


@pytest.mark.parametrize(("step", "options"), [(0.2, ()), (None, ("--interpolate",))])
def test_interpolation_is_noted(stored, command, tmp_path, step, options):
    shifted = NEW.rename(columns={"904": str(904 + step)}) if step else NEW.drop(columns="904")
    shifted.to_csv(tmp_path / "new.csv", index=False)
    done = command("calfold", "predict", stored[1] / "pls.json", "new.csv", *options, folder=tmp_path)
    assert len(done.stdout.splitlines()) == len(NEW) + 1
    assert "Note: The spectra of new.csv were interpolated" in done.stderr
