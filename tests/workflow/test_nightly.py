"""A nightly job moves `accepted` only on a pass."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from calfold.base import atomic
from calfold.base.errors import InputError
from calfold.commands.verify import verify
from calfold.jobs.study_jobs import plan_study
from calfold.methods.study import load_study
from calfold.versions import latest
from calfold.versions.digests import WORKFLOW_ROOT, file_digest, tree_digests
from calfold.versions.latest import ACCEPTED, point_at
from manual import commands, fenced, run_as_shown
from simulated import config, spectra

TABLE = spectra(n=120)
STUDY = config(split={"method": "random"}, accept={"y": {"RMSEP": 0.4, "bias": 0.2}})
SPOILT = TABLE.assign(y=np.append(TABLE["y"][:90], TABLE["y"][90:][::-1]))  # out of step with their scans
NIGHTS = [TABLE[:60], TABLE[:90], SPOILT]


def refuse(*arguments, **options):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.fixture
def night(run_study, tmp_path, monkeypatch):
    """Run the workflow's jobs in this process, without figures or a report."""
    monkeypatch.setattr("calfold.figures.draw.draw_figures", lambda *arguments: None)
    monkeypatch.setattr("calfold.report.write.write_report", lambda *arguments: None)
    return lambda table, study=STUDY: run_study(study, {"data.csv": table}, "publish", tmp_path)


@pytest.mark.skipif(os.name != "posix", reason="the manual's commands are for a POSIX shell")
def test_after_the_manuals_three_nights_the_second_version_is_at_work(command, tmp_path):
    home = tmp_path / "results/meat"
    shutil.copytree(WORKFLOW_ROOT / "config", tmp_path / "config")
    (tmp_path / "study.yaml").write_text(fenced("service.md", "yaml")[0])

    versions = []
    for typed, pattern in commands("service.md"):
        run_as_shown(typed.replace("FIRST", versions[0].name) if versions else typed, pattern, tmp_path)
        if typed.startswith("calfold run"):
            versions.append((home / "latest").resolve())
    assert len(set(versions)) == 3 and (home / "accepted").resolve() == versions[1]
    assert "Acceptance of protein: failed" in (versions[2] / "report.html").read_text()
    assert not pd.read_excel(versions[2] / "tables.xlsx", "acceptance", engine="calamine")["passed"].all()
    assert pd.read_csv(home / "scorings.csv")["configurations_scored"].tolist() == [1, 1, 1]
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == 215
    assert command("snakemake", "--configfile", "study.yaml", folder=tmp_path).returncode == 3

    going_back = "head -n 101 config/tecator.csv > lab.csv; calfold run study.yaml"
    run_as_shown(going_back, "", tmp_path)
    assert (home / "accepted").resolve() == versions[0]
    (home / "accepted").unlink()
    run_as_shown(going_back, ".*Accepted: ", tmp_path)
    assert (home / "accepted").resolve() == versions[0]


def test_other_limits_fit_nothing_again(write_study, tmp_path):
    def outputs(study):
        path = write_study(study, {"data.csv": TABLE}, tmp_path)
        jobs = plan_study(load_study(path), path.name, tmp_path / "work").jobs.values()
        return {(job.rule, *job.outputs()) for job in jobs}

    changed = outputs(STUDY | {"accept": {"y": {"R2": 0.9}}}) - outputs(STUDY)
    assert {rule for rule, *_ in changed} == {"metrics", "tables", "figures", "report", "publish"}


def test_without_links_accepted_is_a_copy_that_only_a_pass_replaces(night, monkeypatch, capsys):
    monkeypatch.setattr(Path, "symlink_to", refuse)
    versions = [night(table) for table in NIGHTS]
    versions.append(night(NIGHTS[0], STUDY | {"accept": {"y": {"RMSEP": 0.01}}}))
    versions.append(night(NIGHTS[0], config(split={"method": "random"})))
    accepted = versions[0].with_name(ACCEPTED)
    assert not accepted.is_symlink() and tree_digests(accepted) == tree_digests(versions[1])
    index = pd.read_csv(accepted.with_name("index.csv"), dtype=str, keep_default_na=False)
    assert index["version"].tolist() == [version.name for version in versions]
    assert index["accepted"].tolist() == ["True", "True", "False", "False", ""]
    verify(accepted)
    assert "Verified" in capsys.readouterr().out

    def move_all_but_the_new_copy(source, target):
        if target == accepted and tree_digests(source) == tree_digests(versions[0]):
            raise InputError("it is open in another program")
        atomic.move(source, target)

    monkeypatch.setattr(latest, "move", move_all_but_the_new_copy)
    with pytest.raises(InputError):
        point_at(ACCEPTED, versions[0])
    assert tree_digests(accepted) == tree_digests(versions[1])


def test_samples_that_more_data_move_into_the_test_swayed_a_choice_only_if_one_was_made(night):
    def warned(table, **sections):
        version = night(table, config(split={"method": "tail", "size": 20}, **sections))
        return pd.read_csv(version / "notes.csv").query("topic == 'earlier calibration'")["warning"].item()

    night(TABLE[:60], config(split={"method": "tail", "size": 20}))
    assert not warned(TABLE[:70][::-1])
    assert warned(TABLE[:80][::-1], seed=1)
    assert warned(TABLE[:90][::-1], seed=1)


@pytest.mark.parametrize("release", [None, "99.0.0"])
def test_verify_finds_a_forged_figure_of_merit_or_pass(night, capsys, release):
    scans = pd.concat([TABLE[:40].assign(y=TABLE["y"][:40] - 2.5)] * 2)
    scans.iloc[:, 2:] += 0.003 * np.random.default_rng(0).normal(size=(80, 30))
    version = night(scans, config(accept={"y": {"LOD": 0.01, "repeatability": 1, "linearity": 0.001}}))
    manifest = json.loads((version / "manifest.json").read_text())
    manifest["calfold"] = release or manifest["calfold"]

    def verify_with(file, old, new):
        text = (version / file).read_text()
        (version / file).write_text(text.replace(old, new))
        files = manifest["files"] | {file: file_digest(version / file)}
        (version / "manifest.json").write_text(json.dumps(manifest | {"files": files}))
        try:
            verify(version)
        finally:
            (version / file).write_text(text)

    verify_with("metrics.csv", "", "")
    assert "LO" not in capsys.readouterr().out  # none is taken as stored
    forgeries = [
        ("metrics.csv", f",{metric},", f",{metric},1") for metric in ("repeatability", "linearity", "LOQ")
    ]
    for forgery in [*forgeries, ("acceptance.csv", "False", "True")]:
        with pytest.raises(InputError, match="does not come out the same"):
            verify_with(*forgery)
