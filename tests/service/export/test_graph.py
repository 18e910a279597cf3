"""ONNX Runtime gives the numbers of `predict`."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.engine import local
from calfold.methods.linear import Linear
from calfold.read.dataset import level_codes
from export_cases import EXPORTED, REFUSED
from simulated import matrix, spectra

ndonnx = pytest.importorskip("ndonnx", reason="the extra `export` is not installed")
onnxruntime = pytest.importorskip("onnxruntime", reason="the extra `export` is not installed")

OUTPUTS = ["prediction", "lower", "upper", "outside"]


def run(session, x):
    return dict(zip(OUTPUTS, session.run(None, {"x": np.ascontiguousarray(x, dtype=float)}), strict=True))


def as_x(session, table):
    """Lay a table out as the graph's metadata say."""
    about = session.get_modelmeta().custom_metadata_map
    levels = json.loads(about["levels"])
    table = table.assign(**{name: level_codes(table[name], labels) for name, labels in levels.items()})
    if json.loads(about["axis"]) is None and not levels:
        return table.to_numpy()
    return table[json.loads(about["inputs"])].to_numpy()


@pytest.mark.parametrize("name", EXPORTED)
def test_the_graph_gives_the_numbers_of_predict(cases, name, tmp_path):
    graph, vectors = calfold.export(cases[name].model, tmp_path / "m.onnx").files
    session = onnxruntime.InferenceSession(graph)
    x = as_x(session, cases[name].new)
    cases[name].assert_agrees(run(session, x))
    assert [values.shape for values in run(session, x[:1]).values()] == [(1,)] * 4
    assert [values.shape for values in run(session, x[:0]).values()] == [(0,)] * 4

    table = pd.read_csv(vectors, index_col="sample", float_precision="round_trip")
    assert {"outside-1", "failed-1"} <= set(table.index)
    assert "inside-1" in table.index or name == "surface"  # whose few terms say little of a whole spectrum
    found = run(session, table.iloc[:, 4:])
    for output in OUTPUTS:
        np.testing.assert_allclose(found[output], table[output], rtol=1e-7, atol=1e-6 * cases[name].sd)


@pytest.mark.parametrize(
    ("archive", "name"), [("1", "pls"), ("1", "surface"), ("2", "pls"), ("2", "surface"), ("2", "auto")]
)
def test_a_model_of_an_earlier_format_exports(archive, name, tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[2] / f"versions/format-{archive}.zip") as version:
        file = version.extract(f"models/y/{name}.json", tmp_path)
    graph, vectors = calfold.export(file, tmp_path / "m.onnx").files
    x = pd.read_csv(vectors).dropna(subset="prediction").iloc[:, 5:]
    expected = calfold.load_model(file).predict(x)
    assert len(expected) >= 2
    for output, values in run(onnxruntime.InferenceSession(graph), x).items():
        np.testing.assert_allclose(values, expected[output], rtol=1e-8)


@pytest.mark.parametrize("name", REFUSED)
@pytest.mark.parametrize("file", ["m.onnx", "m.xlsx"])
def test_what_cannot_be_traced_is_refused_by_name(cases, name, file, tmp_path):
    with pytest.raises(calfold.InputError, match=REFUSED[name]):
        calfold.export(cases[name].model, tmp_path / file)
    assert not list(tmp_path.iterdir())


def test_a_value_that_is_not_finite_or_no_level_fails_its_row(cases, tmp_path):
    graph, _ = calfold.export(cases["categorical surface"].model, tmp_path / "m.onnx").files
    x = [[20, 170, 1], [np.inf, 170, 1], [1e200, 170, 1], [20, 170, 0.5], [20, 170, 3], [20, 170, -1]]
    found = run(onnxruntime.InferenceSession(graph), x)
    assert found["outside"].tolist() == [False] + [True] * 5
    for name in OUTPUTS[:3]:
        assert np.isnan(found[name]).tolist() == [False] + [True] * 5


def test_the_metadata_describe_the_model(cases, tmp_path):
    model = cases["falling axis"].model
    model = replace(model, info=replace(model.info, unit="g/kg", usable=False))
    graph, _ = calfold.export(model, tmp_path / "m.onnx").files
    session = onnxruntime.InferenceSession(graph)
    about = session.get_modelmeta().custom_metadata_map
    assert json.loads(about["axis"]) == list(range(992, 896, -4))
    assert (about["unit"], about["verdict"]) == ("g/kg", "not usable")
    assert about["recoverable"].startswith("The file holds no single sample.")
    assert f"{model.info.error.value:.4g}" in about["error"]
    [x] = session.get_inputs()
    assert (x.name, x.type, x.shape) == ("x", "tensor(double)", ["rows", 24])
    assert [output.name for output in session.get_outputs()] == OUTPUTS
    assert "references" in calfold.export(cases["local"].model, tmp_path / "l.onnx").about["recoverable"]


@pytest.mark.parametrize("name", ["pls", "snv", "local"])
def test_no_test_vector_is_a_calibration_sample(cases, name, tmp_path):
    _, vectors = calfold.export(cases[name].model, tmp_path / "m.onnx").files
    x = matrix(pd.read_csv(vectors).dropna())
    samples = matrix(spectra(n=102, p=24))
    assert np.abs(x[:, None] - samples).max(axis=2).min() > 0.01  # the noise in a spectrum


def test_a_graph_that_differs_from_predict_is_not_written(cases, tmp_path, monkeypatch):
    right = Linear.predict
    error = 1e-6 * cases["pls"].sd
    monkeypatch.setattr(
        Linear, "predict", lambda self, X: right(self, X) + error * isinstance(X, ndonnx.Array)
    )
    with pytest.raises(calfold.InputError, match="would give prediction = "):
        calfold.export(cases["pls"].model, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_of_two_equal_spectra_the_first_is_the_neighbour():
    rng = np.random.default_rng(0)
    T = rng.normal(size=(30, 4))
    y = rng.normal(size=30)
    new = rng.normal(size=(20, 4))
    twice = np.vstack([T, T])
    nudged = np.vstack([T, np.nextafter(T, np.inf)])
    exact, rounded = (
        local.predict(scores, np.append(y, -y), new, 11, [3], [2]) for scores in (twice, nudged)
    )
    np.testing.assert_allclose(exact, rounded, atol=1e-9)
