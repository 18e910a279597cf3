"""Whatever stops a run, no version is damaged, and the same command finishes the work."""

import contextlib
import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

from calfold.versions.digests import WORKFLOW_ROOT
from calfold.versions.stored import open_version
from simulated import config, spectra

STUDY = config(split={"method": "tail", "size": 10}, checks={"permutations": 9})
TABLES = ("summary", "metrics", "predictions", "candidates", "samples", "permutations")


@pytest.fixture(scope="module")
def expected(run_study):
    return open_version(run_study(STUDY, {"data.csv": spectra()}, until="publish"))


@pytest.fixture(scope="module")
def earlier(run_study):
    return run_study(config(), {"data.csv": spectra(seed=1)}, until="publish")


@pytest.fixture
def folder(tmp_path, write_study, earlier):
    shutil.copytree(earlier.parent, tmp_path / "results/study", symlinks=True)
    write_study(STUDY, {"data.csv": spectra()}, tmp_path)
    return tmp_path


def start(folder):
    words = ["-m", "snakemake", "-s", WORKFLOW_ROOT / "Snakefile", "-c", "2", "--configfile", "study.yaml"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, *words], cwd=folder, start_new_session=True, **pipes)


def assert_intact(folder):
    for version in (folder / "results/study").glob("[!.]*/"):  # `latest` is among them
        assert not open_version(version).damage()
    assert (folder / "results/study/latest/manifest.json").exists()


def assert_finishes(command, folder, expected):
    done = command("snakemake", "--configfile", "study.yaml", folder=folder)
    assert done.returncode == 0, done.stderr
    assert_intact(folder)
    latest = open_version(folder / "results/study/latest")
    for name in TABLES:
        pd.testing.assert_frame_equal(latest.table(name), expected.table(name))
    assert len(pd.read_csv(folder / "results/study/scorings.csv")) == 1
    assert len(pd.read_csv(folder / "results/study/index.csv")) == 2


@pytest.mark.parametrize("seed", range(20))
def test_a_killed_run_recovers(command, folder, expected, seed):
    """Moments follow the log, so that they cover every job on a machine of any speed."""
    rng = random.Random(seed)
    jobs = 0
    with start(folder) as run:
        for line in run.stderr:
            jobs += line.startswith(("rule ", "localrule "))
            if jobs > min(seed, 17):
                break
        with contextlib.suppress(subprocess.TimeoutExpired):
            run.wait(rng.uniform(0, 0.4))
        with contextlib.suppress(ProcessLookupError):  # it may have finished
            if seed % 2:
                os.kill(run.pid, signal.SIGKILL)  # Snakemake alone
            else:
                os.killpg(run.pid, signal.SIGKILL)
    assert jobs > min(seed, 17)
    assert_intact(folder)
    assert_finishes(command, folder, expected)


def test_an_opened_version_stays_when_latest_moves(folder, expected):
    latest = folder / "results/study/latest"
    opened = open_version(latest)
    latest.unlink()
    latest.symlink_to(expected.folder)
    assert opened.manifest != expected.manifest and not opened.damage()


def test_a_write_that_fails_as_on_a_full_disk(command, folder, expected):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    done = command("calfold", "run", "study.yaml", folder=folder, preexec_fn=limit)
    assert done.returncode == 1 and "File too large" in done.stderr and "Traceback" not in done.stderr
    assert_intact(folder)
    assert_finishes(command, folder, expected)


def test_two_runs_at_once(command, folder, expected):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: assert_finishes(command, folder, expected), range(2)))


@pytest.mark.parametrize("after", ["Building DAG", "rule split"])
def test_data_edited_during_a_run_never_reach_it(command, folder, expected, after):
    with start(folder) as run:
        next(line for line in run.stderr if after in line)
        spectra(seed=2).to_csv(folder / "data.csv", index=False)
        log = run.communicate()[1]
    assert run.returncode == 0 or "changed while the run was starting" in log
    assert_intact(folder)
    spectra().to_csv(folder / "data.csv", index=False)
    assert_finishes(command, folder, expected)
