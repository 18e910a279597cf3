import itertools
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from threadpoolctl import threadpool_limits

from calfold.jobs.plan import plan_study
from calfold.jobs.run import load, run_job
from calfold.methods.study import load_study

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def shared():
    """The folder beside the checkout that holds real data and reference values from R."""
    folder = ROOT.parent / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("../shared, with the real data and reference values, is absent")
    return folder


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    """As in a job. Test workers would otherwise fight over the cores."""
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
    """Run the workflow's own jobs in this process. Gives the `Results`, or the version if until="publish"."""

    def run(config, tables=None, until="metrics", folder=None):
        path = write_study(config, tables, folder)
        plan = plan_study(load_study(path), path.name, path.parent / "work", path.parent / "results")
        jobs = list(plan.jobs.values())
        last = max(index for index, job in enumerate(jobs) if job.stage == until)
        for job in itertools.islice(jobs, last + 1):
            run_job(job)
        return plan.home / plan.version if until == "publish" else load(jobs[last].output())

    return run


@pytest.fixture(scope="session")
def command():
    """Run `calfold` or `snakemake` as a user would, in a folder."""

    def run(program, *arguments, folder, root=ROOT, **options):
        start = ["--snakefile", root / "Snakefile", "--cores", "2"] if program == "snakemake" else []
        environment = os.environ | {"PYTHONPATH": str(root / "scripts")}
        words = list(map(str, [sys.executable, "-m", program, *start, *arguments]))
        return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True, **options)

    return run
