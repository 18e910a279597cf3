import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from threadpoolctl import threadpool_limits

from calfold.jobs.job import WorkFile
from calfold.jobs.run import run_job
from calfold.jobs.study_jobs import plan_study
from calfold.methods.study import load_study

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared():
    """Return the folder beside the checkout that holds real data and reference values from R."""
    folder = ROOT.parent / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("../shared, with the real data and reference values, is absent")
    return folder


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """Limit BLAS to one thread, as in a job. Test workers would otherwise fight over the cores."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def write_study(tmp_path_factory):
    """Write a config and its tables to a new folder, or to `folder`."""

    def write(config, tables=None, folder=None):
        folder = folder or tmp_path_factory.mktemp("study")
        for name, table in (tables or {}).items():
            table.to_csv(folder / name, index=False)
        text = yaml.safe_dump({"name": "study"} | config, sort_keys=False, allow_unicode=True)
        (folder / "study.yaml").write_text(text, encoding="utf-8")
        return folder / "study.yaml"

    return write


@pytest.fixture(scope="session")
def run_study(write_study):
    """Run the workflow's own jobs in this process. Return the `Results`, or with "publish" the version."""

    def run(config, tables=None, until="metrics", folder=None):
        path = write_study(config, tables, folder)
        plan = plan_study(load_study(path), path.name, path.parent / "work", path.parent / "results")
        jobs = list(plan.jobs.values())
        last = max(index for index, job in enumerate(jobs) if job.rule == until)
        for job in jobs[: last + 1]:
            run_job(job, job.inputs)
        if until == "publish":
            return plan.version_folder
        return WorkFile(jobs[last].subject, jobs[last].output()).load()

    return run


@pytest.fixture(scope="session")
def command():
    """Run `calfold` or `snakemake` as a user would, in a folder."""

    def run(program, *arguments, folder, root=ROOT, **options):
        if program == "snakemake":
            arguments = ("--snakefile", root / "Snakefile", "--cores", "2", *arguments)
        environment = os.environ | {"PYTHONPATH": str(root / "scripts")}
        words = [sys.executable, "-m", program, *map(str, arguments)]
        return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, **options)

    return run
