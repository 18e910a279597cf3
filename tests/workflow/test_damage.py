"""Damaged work files are made again, and so are a version's lost files."""

import json
import shutil

import pytest

import calfold
from calfold.commands.verify import verify
from calfold.versions import digests
from simulated import config, spectra


@pytest.fixture
def run(command, write_study, tmp_path):
    write_study(config(split={"method": "tail"}), {"data.csv": spectra()}, tmp_path)

    def run(*options, status=0):
        done = command("snakemake", *options, "--configfile", "study.yaml", folder=tmp_path)
        assert done.returncode == status, done.stderr

    return run


def test_damage_is_mended(run, tmp_path):
    run()
    latest = tmp_path / "results/study/latest"
    files = digests.tree_digests(latest)
    shutil.rmtree(tmp_path / "results")
    for pattern in ("pls.json", "*calibration*.pickle"):
        next((tmp_path / ".calfold").rglob(f"[!.]*/{pattern}")).write_bytes(b"")
    run()
    calfold.load_model(latest / "models/y/pls.json")
    assert digests.file_digest(latest / "predictions.csv") == files["predictions.csv"]

    created = json.loads((latest / "manifest.json").read_text())["created"]
    (latest / "report.html").unlink()
    (latest / "methods.md").write_text("my own words")
    shutil.rmtree(tmp_path / ".calfold")
    run()
    verify(latest)
    assert digests.file_digest(latest / "report.html") == files["report.html"]
    assert json.loads((latest / "manifest.json").read_text())["created"] == created
    assert next(latest.parent.glob("*.edited-*/methods.md")).read_text() == "my own words"


def test_a_dry_run_keeps_a_failed_jobs_log(run, write_study, tmp_path):
    write_study(config(folds={"method": "venetian", "k": 99}), folder=tmp_path)
    run(status=1)
    run("--dry-run")
    assert any("folds.k is 99" in log.read_text() for log in (tmp_path / ".calfold").rglob("*.log"))
