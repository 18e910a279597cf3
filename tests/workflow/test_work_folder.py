"""The work folder stays small, and its paths within what the system allows."""

import errno
import os
import random
from pathlib import Path

import pytest

from calfold.base.errors import InputError
from calfold.jobs.cache import cached, discard_if_damaged, trim
from calfold.jobs.path_length import MAX_PATH, check_path_length
from calfold.jobs.run import run_job
from calfold.jobs.study_jobs import plan_study
from calfold.methods.study import load_study
from simulated import config, spectra


@pytest.fixture
def planned(write_study, tmp_path):
    def plan(rows=40, work="work", **sections):
        study = load_study(write_study(config(**sections), {"data.csv": spectra(n=rows)}, tmp_path))
        return study, plan_study(study, "study.yaml", tmp_path / work, tmp_path / "results")

    return plan


def pretend(plan, finished=True):
    """Leave the files of a run, without its arithmetic."""
    for path in plan.files():
        with cached(path) as partial:
            partial.write_text(path.name)
    trim(plan.work, plan.data_digest, plan.files(), finished)


def is_whole(plan):
    discard_if_damaged(plan.files())
    return all(path.exists() for path in plan.files())


def files(folder):
    return {path for path in folder.rglob("[!.]*") if path.is_file() and path.name != "runs.json"}


def test_growing_data_leave_the_work_of_two_runs(planned):
    plans = [planned(rows)[1] for rows in range(30, 40)]
    for plan in plans:
        pretend(plan)
    assert files(plan.work) == {*plans[-1].files(), *plans[-2].files()}
    assert is_whole(plans[-1]) and is_whole(plans[-2])


def test_five_settings_on_the_same_data_are_kept(planned):
    plans = [planned(seed=seed)[1] for seed in range(7)]
    for plan in plans:
        pretend(plan)
    assert files(plan.work) == {path for plan in plans[2:] for path in plan.files()}


def test_failed_runs_neither_pile_up_nor_evict_the_last_finished_one(planned):
    rng = random.Random(0)
    plans = [planned(rows)[1] for rows in range(30, 38)]
    last = plans[0]
    pretend(last)
    for plan in rng.choices(plans, k=20):
        finished = rng.random() < 0.3
        pretend(plan, finished)
        assert is_whole(last) and is_whole(plan) and len(files(plan.work)) <= 2 * len(plan.files())
        last = plan if finished else last


def test_locks_and_files_in_the_making_are_left(planned):
    _, plan = planned()
    pretend(plan)
    lock = plan.work / "run.lock"
    new = plan.work / "read/.partial-1"
    old = plan.work / "read/.partial-2"
    for path in (lock, new, old):
        path.touch()
    os.utime(old, (0, 0))
    pretend(plan)
    assert lock.exists() and new.exists() and not old.exists()


def test_paths_too_long_for_the_system_are_refused_before_the_work(planned, monkeypatch, tmp_path):
    names = {"name": "n" * 60, "models": {"m" * 60: {"method": "pls", "max_components": 3}}}
    check_path_length(*planned(work="w" * 200, **names))  # this system has no such limit
    mkdir = os.mkdir
    written = []

    def limited(path, *arguments):
        if len(str(path)) > MAX_PATH:
            raise OSError(errno.ENAMETOOLONG, "File name too long")
        mkdir(path, *arguments)

    monkeypatch.setattr(os, "mkdir", limited)
    for length in range(200, 0, -1):
        try:
            study, plan = planned(work="w" * length, **names)
            check_path_length(study, plan)
            break
        except InputError as error:
            assert "folder with a shorter path" in str(error)
    replace = Path.replace

    def measured(source, target):
        written.extend([source, *source.rglob("*")])
        replace(source, target)
        written.extend([target, *target.rglob("*")])

    monkeypatch.setattr(Path, "replace", measured)
    for job in plan.jobs.values():
        run_job(job, job.inputs)
    assert MAX_PATH - 30 < max(len(str(path)) for path in written) <= MAX_PATH
