"""A user's day on Windows, under Wine. set-up-wine.sh makes the folder that CALFOLD_WINE names."""

import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest
import yaml

from calfold.versions.digests import WORKFLOW_ROOT
from calfold.versions.stored import open_version
from simulated import spectra

PYTHON = Path(os.environ.get("CALFOLD_WINE", "absent"), "python").absolute()


@pytest.mark.skipif(not PYTHON.exists(), reason="CALFOLD_WINE names no folder that set-up-wine.sh has made")
def test_windows_gives_the_same_numbers(command, run_study, tmp_path):
    folder = tmp_path / "Jörg's lab & co"
    folder.mkdir()
    table = spectra().rename(columns={"y": "α oil"})
    table.to_csv(folder / "my data.csv", index=False)

    def calfold(*arguments):
        """Run calfold with its output redirected, and so by default in Windows-1252."""
        environment = os.environ | {"PYTHONPATH": f"Z:{WORKFLOW_ROOT / 'scripts'}", "LC_ALL": "C.UTF-8"}
        words = [PYTHON, "-m", "calfold", *arguments]
        done = subprocess.run(words, cwd=folder, env=environment, input=b"", capture_output=True, timeout=900)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode()

    study = yaml.safe_load(calfold("init", "my data.csv", "--response", "α oil"))
    study |= {"models": {"aux": {"method": "pls", "max_components": 5}}, "checks": {"permutations": 0}}
    home = folder / "results/my data"
    versions = []
    for change in ({}, {"selection": {"rule": "minimum"}}):
        (folder / "study.yaml").write_text(yaml.safe_dump(study | change), encoding="utf-8")
        assert "α oil: RMSE" in calfold("run", "study.yaml", "--cores", "2")
        versions.append(open_version(home / "latest").manifest["version"])
    assert pd.read_csv(home / "index.csv", dtype=str)["version"].tolist() == versions
    assert {path.name for path in home.iterdir() if path.is_dir()} == {*versions, "latest"}
    assert "Verified." in calfold("verify", r"results\my data\latest")
    assert "→ minimum" in calfold("diff", rf"results\my data\{versions[0]}", "results/my data/latest")

    study["data"]["path"] = "my data.csv"
    linux = run_study(study | change, {"my data.csv": table}, until="publish")
    assert open_version(home / "latest").manifest["platform"].startswith("Windows")
    for name in ("candidates.csv", "metrics.csv", "predictions.csv", "samples.csv"):
        assert_same(home / "latest" / name, linux / name)
    (model,) = (path.relative_to(linux) for path in linux.glob("models/*/*.json"))
    calfold("predict", f"results/my data/latest/{model}", "my data.csv", "--output", "windows.csv")
    command("calfold", "predict", linux / model, "my data.csv", "--output", "linux.csv", folder=folder)
    assert_same(folder / "windows.csv", folder / "linux.csv", but=["version"])
    assert "Verified." in command("calfold", "verify", home / "latest", folder=folder).stdout


def assert_same(*files, but=()):
    tables = (pd.read_csv(file).drop(columns=list(but), errors="ignore") for file in files)
    pd.testing.assert_frame_equal(*tables, rtol=1e-8, atol=1e-10)
