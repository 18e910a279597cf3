"""Sealing, the record of scorings, `verify` and `diff`."""

import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import calfold
from calfold.base.errors import InputError
from calfold.base.format import slugs
from calfold.commands.diff import diff
from calfold.commands.verify import verify
from calfold.versions.digests import file_digest, visible_files
from simulated import config, spectra

TAIL = {"method": "tail", "size": 10}
TABLE = spectra()


def all_bytes(version):
    return b"".join(map(Path.read_bytes, visible_files(version)))


@pytest.fixture(scope="module")
def versions(run_study, tmp_path_factory):
    """Sealed; unsealed; then with a sample dropped, a reference corrected and other models."""
    folder = tmp_path_factory.mktemp("versions")
    edited = TABLE.copy()
    edited.loc[2, "y"] += 1
    studies = [
        (config(split=TAIL | {"sealed": True}, checks={"permutations": 9}), TABLE),
        (config(split=TAIL, checks={"permutations": 9}), TABLE),
        (
            config({"pls": {"method": "pls", "components": 2}}, {"exclude": {"S035": "odd"}}, split=TAIL),
            edited,
        ),
    ]
    return [run_study(study, {"data.csv": table}, "publish", folder) for study, table in studies]


def test_a_sealed_version_holds_no_held_out_reference(versions):
    sealed = all_bytes(versions[0])
    unsealed = all_bytes(versions[1])
    for value in TABLE["y"][30:]:
        assert repr(value)[:10].encode() in unsealed
        assert repr(value)[:10].encode() not in sealed and np.float64(value).tobytes() not in sealed
    assert "prediction" not in set(pd.read_csv(versions[0] / "metrics.csv")["source"])
    assert (versions[0] / "candidates.csv").read_text() == (versions[1] / "candidates.csv").read_text()


def test_scorings_are_counted_though_a_sample_was_dropped(versions):
    scorings = pd.read_csv(versions[0].parent / "scorings.csv", dtype={"version": str})
    assert scorings["version"].tolist() == [version.name for version in versions[1:]]
    assert scorings["configurations_scored"].tolist() == [1, 2]
    assert "2 configurations" in (versions[2] / "notes.csv").read_text()


@pytest.mark.parametrize("index", [0, 1])
def test_a_copied_version_verifies(versions, tmp_path, capsys, index):
    verify(shutil.copytree(versions[index], tmp_path / "copy"))
    assert "Verified" in capsys.readouterr().out


def test_verify_finds_an_edit_even_under_a_forged_digest(versions, tmp_path, capsys):
    copy = shutil.copytree(versions[1], tmp_path / "copy")
    table = pd.read_csv(copy / "predictions.csv", dtype=str)
    table.loc[3, "prediction"] = str(float(table.loc[3, "prediction"]) + 1e-4)
    table.to_csv(copy / "predictions.csv", index=False)
    with pytest.raises(InputError, match=r"predictions\.csv was changed"):
        verify(copy)
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["files"]["predictions.csv"] = file_digest(copy / "predictions.csv")
    manifest["libraries"]["numpy"] = "1.0"
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="does not come out the same"):
        verify(copy)
    printed = capsys.readouterr().out
    assert "numpy: 1.0 →" in printed and "source calibration, row 4" in printed


def test_diff_names_what_changed(versions, capsys):
    diff(versions[1], versions[2])
    printed = capsys.readouterr().out
    for line in (
        "samples with a change of y (1): S002",
        "samples with a change of block (1): S035",
        "models.pls.components: absent → 2",
        "Software: the same",
        "y, pls, prediction, RMSEP [%]: ",
    ):
        assert line in printed
    diff(versions[1], versions[1])
    assert capsys.readouterr().out.count("the same") == 5
    diff(versions[0], versions[1])
    assert "Data: the same\nConfig:\n  split.sealed: True → False" in capsys.readouterr().out


def test_unsafe_names_get_distinct_slugs():
    found = slugs(["fat", "a/b", "a_b", "..", "CO", "Co", "NUL", "µ", "x" * 300, "a\n"])
    assert (found["fat"], found["a_b"]) == ("fat", "a_b")
    assert len({slug.lower() for slug in found.values()}) == len(found)
    assert all(len(slug) < 60 and slug.replace("-", "").replace("_", "").isalnum() for slug in found.values())


@pytest.mark.parametrize(
    "archive", sorted(Path(__file__).parent.glob("format-*.zip")), ids=lambda path: path.stem
)
def test_a_version_of_every_format_still_opens(archive, versions, tmp_path, capsys, monkeypatch):
    """Each archive is a real version, less its figures, page and workbook, which nothing reads back."""
    monkeypatch.setattr("calfold.commands.verify.__version__", "99.0.0")  # a later release, to the newest too
    zipfile.ZipFile(archive).extractall(tmp_path)
    verify(tmp_path)
    diff(tmp_path, versions[1])
    assert "Verified" in capsys.readouterr().out
    copies = list(tmp_path.glob("data/*/*.csv"))
    if copies:
        data = pd.read_csv(copies[0])
    else:
        data = pd.DataFrame(np.load(tmp_path / "data/predictors.npy"), columns=900 + 4 * np.arange(20))
    expected = pd.read_csv(tmp_path / "predictions.csv").query("source == 'prediction'")
    assert expected["model"].nunique() == len(list(tmp_path.glob("models/y/*.json"))) >= 3
    for name, table in expected.groupby("model"):
        found = calfold.load_model(tmp_path / "models/y" / f"{name}.json").predict(
            data.iloc[table["row"] - 1]
        )
        np.testing.assert_allclose(found[["prediction", "upper"]], table[["prediction", "upper"]], rtol=1e-7)


@pytest.mark.parametrize("sealed", [False, True])
def test_a_version_holds_only_what_the_study_used(run_study, tmp_path, sealed):
    table = TABLE.assign(patient="Erika Mustermann", glucose=987654.25, ward=np.arange(40) // 2)
    study = config(data={"group": "ward", "predictors": {"to": 1000}}, split=TAIL | {"sealed": sealed})
    version = run_study(study, {"data.csv": table}, "publish", tmp_path)
    content = all_bytes(version)
    unused = table["1016"][0]
    for private in (b"Mustermann", b"987654", bytes(tmp_path), unused.tobytes(), str(unused).encode()):
        assert private not in content
    assert file_digest(tmp_path / "data.csv").encode() in content
    verify(version)


def test_a_versions_config_runs_it_again_but_reads_nothing_anew(versions, run_study):
    study = yaml.safe_load((versions[2] / "config.yaml").read_text())
    study["data"]["path"] = str(versions[2] / study["data"]["path"])
    again = run_study(study, until="publish")
    assert (again / "predictions.csv").read_text() == (versions[2] / "predictions.csv").read_text()
    study["data"]["exclude"] = {}
    with pytest.raises(InputError, match=r"data\.exclude cannot change"):
        run_study(study)


def _other_half_width(text):
    model = json.loads(text)
    model["interval"]["half_width"] *= 1.01
    del model["checksum"]
    return json.dumps(model)


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("models/y/pls.json", lambda text: "", "is no calfold model"),
        ("models/y/pls.json", _other_half_width, "not come out the same"),
        ("metrics.csv", lambda text: text[: text.rindex("\ny,") + 1], "not come out the same"),
        (
            "coefficients.csv",
            lambda text: text.replace("natural,0.", "natural,1.", 1),
            "not come out the same",
        ),
    ],
)
@pytest.mark.parametrize("index", [0, 1])
def test_verify_loads_the_models_and_compares_whole_tables(versions, tmp_path, index, name, edit, message):
    copy = shutil.copytree(versions[index], tmp_path / "copy")
    (copy / name).write_text(edit((copy / name).read_text()))
    manifest = json.loads((copy / "manifest.json").read_text())
    manifest["files"][name] = file_digest(copy / name)
    (copy / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=message):
        verify(copy)


def test_verify_names_a_method_that_this_installation_lacks(run_study):
    version = run_study(config(), {"data.csv": TABLE}, "publish")
    stated = version / "config.yaml"
    stated.write_text(stated.read_text().replace("method: pls", "method: nearest"))
    manifest = json.loads((version / "manifest.json").read_text())
    manifest["files"]["config.yaml"] = file_digest(stated)
    (version / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=r"config.yaml, models\.\w+: this installation of calfold cannot"):
        verify(version)


def test_verify_holds_r2_to_its_own_scale_whatever_the_responses_unit(run_study):
    version = run_study(config(), {"data.csv": TABLE.assign(y=1e6 * TABLE["y"])}, "publish")
    metrics = pd.read_csv(version / "metrics.csv", dtype=str)
    metrics.loc[metrics["metric"] == "R2", "value"] = "0.9"
    metrics.to_csv(version / "metrics.csv", index=False)
    manifest = json.loads((version / "manifest.json").read_text())
    manifest["files"]["metrics.csv"] = file_digest(version / "metrics.csv")
    (version / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="not come out the same"):
        verify(version)
