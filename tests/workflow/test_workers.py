"""No process outlives the one that started it, and one that is killed gets a message."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from calfold.jobs import reading, workers
from calfold.jobs.study_jobs import plan_study
from calfold.methods.study import load_study
from calfold.versions.digests import WORKFLOW_ROOT
from simulated import config, spectra

WINE = Path(os.environ.get("CALFOLD_WINE", "absent"), "python").absolute()
PATIENCE = 120
# Each of its permutation jobs would take hours.
LONG_STUDY = config({"gp": {"method": "gp"}}, checks={"permutations": 99_999})
COMMANDS = {
    "calfold": ["calfold", "run", "study.yaml"],
    "verbose": ["calfold", "run", "study.yaml", "--verbose"],
    "snakemake": ["snakemake", "--snakefile", WORKFLOW_ROOT / "Snakefile", "--configfile", "study.yaml"],
}


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def is_permuting(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return any("/logs/permute/" in file.path for file in process.open_files())


@pytest.fixture
def start_long_run(write_study, tmp_path):
    """Start a run, and return it with all its processes once a worker is in a long job."""
    write_study(LONG_STUDY, {"data.csv": spectra(n=200)}, tmp_path)
    runs = []

    def start(command):
        run = psutil.Popen(
            [sys.executable, "-m", *COMMANDS[command], "--cores", "1"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(WORKFLOW_ROOT / "scripts")},
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as in a terminal
        )
        runs.append(run)
        wait_until(lambda: any(map(is_permuting, run.children(recursive=True))))
        return run, run.children(recursive=True)

    yield start
    for run in runs:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
        run.communicate()


@pytest.mark.parametrize("command", COMMANDS)
def test_nothing_outlives_a_killed_run(start_long_run, command):
    run, processes = start_long_run(command)
    run.kill()
    wait_until(lambda: all(map(has_ended, processes)))


def test_a_killed_snakemake_gets_a_message(start_long_run):
    run, processes = start_long_run("calfold")
    next(process for process in processes if process.ppid() == run.pid).kill()
    _, log = run.communicate(timeout=PATIENCE)
    assert run.returncode == 1
    assert log.endswith("error: Snakemake was killed (signal 9). The same command finishes the run.\n")


def test_ctrl_c_ends_every_process_without_a_traceback(start_long_run):
    run, processes = start_long_run("calfold")
    os.killpg(run.pid, signal.SIGINT)
    _, log = run.communicate(timeout=PATIENCE)
    assert run.returncode != 0 and "Traceback" not in log
    wait_until(lambda: all(map(has_ended, processes)))


@pytest.mark.parametrize("command", ["calfold", "snakemake"])
def test_a_killed_worker_gets_one_message(start_long_run, command):
    run, processes = start_long_run(command)
    next(filter(is_permuting, processes)).kill()
    _, log = run.communicate(timeout=PATIENCE)
    assert run.returncode == 1 and "Traceback" not in log and "fault in calfold" not in log
    assert re.findall("^error: .*", log, re.MULTILINE) == [
        "error: study.yaml (data: data.csv), model gp for y: the job permute was killed (signal 9), most "
        "likely for lack of memory. Give it more, or use fewer --cores, and the same command "
        "finishes the run."
    ]
    if command == "calfold":
        assert 'File "' not in log


def test_a_worker_that_is_killed_between_jobs_is_replaced(write_study, tmp_path):
    study = load_study(write_study(config(), {"data.csv": spectra()}, tmp_path))
    job = plan_study(study, "study.yaml", tmp_path / "work").job(reading.snapshot)
    job.log.parent.mkdir(parents=True)
    workers.run_in_worker(job, {})
    (killed,) = workers._idle
    killed.kill()
    killed.wait()
    workers.run_in_worker(job, {})
    assert killed not in workers._idle
    workers._end_idle_workers()


@pytest.mark.parametrize("victim", ["parent", "worker"])
@pytest.mark.parametrize("system", ["this", "windows"])
def test_a_kill_in_an_endless_job(tmp_path, system, victim):
    if system == "this":
        python = sys.executable
        drive = ""
    elif WINE.exists():
        python = WINE
        drive = "Z:"
    else:
        pytest.skip("CALFOLD_WINE names no folder that set-up-wine.sh has made")
    script = Path(__file__).with_name("kill_a_worker.py")
    environment = os.environ | {"PYTHONPATH": f"{drive}{WORKFLOW_ROOT / 'scripts'}"}
    words = [python, f"{drive}{script}", victim]
    done = subprocess.run(words, cwd=tmp_path, env=environment, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert ("error: study.yaml: the job endless was killed" in done.stdout) == (victim == "worker")


def test_a_worker_imports_little_before_its_first_job():
    stages = "calfold.jobs.reading, calfold.jobs.writing, calfold.procedure.stages"
    words = [sys.executable, "-c", f"import sys, calfold.jobs.serve, {stages}; print(*sys.modules)"]
    environment = os.environ | {"PYTHONPATH": str(WORKFLOW_ROOT / "scripts")}
    loaded = set(subprocess.check_output(words, env=environment, text=True).split())
    assert not loaded & {"scipy", "pandas", "sklearn", "matplotlib", "snakemake", "calfold.methods"}
