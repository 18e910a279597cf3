"""What `calfold export` writes, says and refuses."""

import errno
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

import calfold
from calfold.versions.digests import file_digest
from methods import MODELS
from simulated import config, matrix, spectra


@pytest.fixture(scope="module")
def version(run_study):
    """A version whose winner is not linear. Of its other models, the workbook can hold `few` and `good`."""
    table = spectra(n=60, p=24, noise=0.01)
    table["y"] = 0.2 * (table["y"] - 5) ** 2 + table["y"]
    models = {
        "few": {"method": "pls", "components": 1},
        "good": {"method": "pls", "components": 5},
        "curved": {"method": "gp", "kernels": "rbf"},
        "close": MODELS["gp"],
    }
    return run_study(config(models), {"data.csv": table}, until="publish")


def test_the_refusal_of_a_workbook_names_the_model_to_export(version, command, tmp_path):
    done = command("calfold", "export", version, "--output", "y.xlsx", folder=tmp_path)
    assert done.returncode == 1
    assert f"so a workbook cannot hold it. Export {version / 'models/y/good.json'}" in done.stderr
    assert not list(tmp_path.iterdir())
    exported = calfold.export(version / "models/y/good.json", tmp_path / "y.xlsx")
    assert exported.about["verdict"].startswith("not stated")  # the version's is on the winner


def test_the_command_states_the_verdict_and_what_the_file_holds(version, command, tmp_path):
    pytest.importorskip("ndonnx", reason="the extra `export` is not installed")
    done = command("calfold", "export", version, "-o", "y.onnx", folder=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    verdict = (version / "verdicts.csv").read_text().splitlines()[1]
    assert done.stdout.splitlines()[0].partition("Verdict: ")[2].rstrip(".") in verdict.split(",")
    assert "The file alone gives back" in done.stdout and "references" in done.stdout
    assert sorted(file.name for file in tmp_path.iterdir()) == ["y.onnx", "y.test-vectors.csv"]


def test_a_version_gives_its_model_for_service(run_study, tmp_path):
    study = config({"pls": {"method": "pls", "components": 3}}, split={"method": "tail", "size": 10})
    version = run_study(study, {"data.csv": spectra()}, until="publish")
    exported = calfold.export(version, tmp_path / "y.xlsx")
    assert exported.about["model_sha256"] == file_digest(version / "models/y.json")
    assert not exported.about["verdict"].startswith("not stated")
    _, *coefficients = pd.read_excel(tmp_path / "y.xlsx", "Coefficients", engine="calamine")["coefficient"]
    on_all_samples = PLSRegression(3, scale=False).fit(matrix(spectra()), spectra()["y"])
    np.testing.assert_allclose(coefficients, on_all_samples.coef_[0], rtol=1e-6)


@pytest.mark.parametrize(
    ("present", "output"), [("m.onnx", "m.onnx"), ("m.test-vectors.csv", "m.onnx"), ("m.xlsx", "m.xlsx")]
)
def test_nothing_is_overwritten(cases, present, output, tmp_path):
    (tmp_path / present).write_text("typed")
    with pytest.raises(calfold.InputError, match=rf"`output`: .*{present} is in use"):
        calfold.export(cases["pls"].model, tmp_path / output)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["typed"]


def test_a_full_disk_leaves_neither_file(cases, tmp_path, monkeypatch):
    pytest.importorskip("ndonnx", reason="the extra `export` is not installed")
    write = Path.write_bytes

    def write_until_full(path, content):
        write(path, content[:100])
        if content.startswith(b"sample,"):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    with pytest.raises(OSError, match="No space"):
        calfold.export(cases["pls"].model, tmp_path / "m.onnx")
    assert not list(tmp_path.iterdir())


def test_another_suffix_is_refused(cases, tmp_path):
    with pytest.raises(calfold.InputError, match=r"m\.csv is neither \.onnx nor \.xlsx"):
        calfold.export(cases["pls"].model, tmp_path / "m.csv")


def test_only_the_graph_needs_the_extra(cases, tmp_path):
    cases["snv"].model.save(tmp_path / "m.json")
    program = """
import sys
sys.path.insert(0, sys.argv[1])
sys.modules.update(dict.fromkeys(["ndonnx", "onnx", "onnxruntime", "spox"]))
import calfold
calfold.export("m.json", "m.xlsx")
calfold.export("m.json", "m.onnx")
"""
    scripts = Path(calfold.__file__).parents[1]
    done = subprocess.run(
        [sys.executable, "-c", program, scripts], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stderr.endswith(
        'needs ndonnx, which is not installed. In a clone, run: pip install ".[export]"\n'
    )
    assert sorted(file.name for file in tmp_path.iterdir()) == ["m.json", "m.xlsx"]
