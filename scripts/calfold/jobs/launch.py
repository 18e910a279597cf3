"""What the Snakefile calls: plan the study once, and report how the run ended."""

import os
import pickle
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from calfold import __version__
from calfold.base.atomic import write_file
from calfold.base.console import write_utf8
from calfold.base.errors import InputError
from calfold.jobs import invocation, writing
from calfold.jobs.cache import discard_if_damaged
from calfold.jobs.job import input_files
from calfold.jobs.parent import STUDY_VARIABLE, listen_to_parent
from calfold.jobs.path_length import check_path_length
from calfold.jobs.plan import Plan
from calfold.jobs.quoting import check_paths_for_cluster
from calfold.jobs.study_jobs import plan_study, work_folder
from calfold.results.verdict.status import exit_status
from calfold.versions.digests import digest, find_damage
from calfold.versions.latest import describe_accepted, pointers_due, points_at

_locks: dict[Path, FileLock] = {}  # held until the process ends, however it ends


def open_plan(workflow: Any, config: Mapping[str, Any], release: str) -> Plan:
    """Plan the study that Snakemake was started for, or end the process with a message.

    A cluster's job parses the Snakefile again, after the data may have changed, so it reads the stored plan.
    """
    if release != __version__:
        sys.exit(
            f"error: this Snakefile is calfold {release}'s, and calfold {__version__} is installed. "
            "Install calfold from the URL and tag that the module names."
        )
    variable = plan_variable(workflow, config)
    if not invocation.is_main_process(workflow):
        return pickle.loads(Path(os.environ[variable]).read_bytes())
    write_utf8()
    if STUDY_VARIABLE in os.environ:
        listen_to_parent()
    try:
        plan = _make_plan(workflow, config)
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename or Path.cwd()}: {error.strerror}. Put that right, and run again.")
    os.environ[variable] = str(plan.file)  # relative, so that it needs no quotes
    # With nothing to do, Snakemake calls no `onsuccess`.
    if plan.receipt.exists() and not invocation.is_module(workflow):
        print(f"up to date: {plan.version_folder / 'report.html'}", file=sys.stderr, flush=True)
    return plan


def plan_variable(workflow: Any, config: Mapping[str, Any]) -> str:
    """Return the name of the environment variable that tells a cluster's jobs where the plan is."""
    if not invocation.is_module(workflow):
        return "CALFOLD_PLAN"
    study = str(config.get("study", config.get("name")))  # a workflow may load the module for several
    return f"CALFOLD_PLAN_{digest(study)[:8]}"


def _make_plan(workflow: Any, config: Mapping[str, Any]) -> Plan:
    """Take the study's lock, plan its jobs, and store the plan."""
    study, source = invocation.find_study(workflow, config)
    work = work_folder(study)
    _wait_for_turn(work)
    plan = plan_study(study, source, work)
    check_path_length(study, plan)
    # Only `onsuccess` can set Snakemake's exit status, and it needs a job. Publishing again changes nothing.
    must_fail = not invocation.is_module(workflow) and exit_status(plan.version_folder)
    if must_fail or not _is_up_to_date(plan):
        plan.receipt.unlink(missing_ok=True)
        for job in plan.jobs.values():
            discard_if_damaged(job.outputs())
    write_file(plan.file, pickle.dumps(plan))
    return plan


def _wait_for_turn(work: Path) -> None:
    """Take the work folder's lock. Unlike Snakemake's own, it goes when its holder is killed."""
    work.mkdir(parents=True, exist_ok=True)
    lock = _locks.setdefault(work.resolve(), FileLock(work / "run.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print("waiting: another run of this study is using this folder.", file=sys.stderr, flush=True)
        lock.acquire()


def _is_up_to_date(plan: Plan) -> bool:
    """Say whether the version is there, whole and pointed at, and its last jobs' outputs are there too."""
    version = plan.version_folder
    if not version.exists() or find_damage(version):
        return False
    needed = [plan.receipt, plan.home / "index.csv", *input_files(plan.job(writing.publish).inputs)]
    return all(path.exists() for path in needed) and all(
        points_at(name, version) for name in pointers_due(version)
    )


def start_run(workflow: Any, plan: Plan) -> None:
    """Make ready for the first job. Snakemake calls this only when there is work, and not in a dry run."""
    if invocation.submits_jobs(workflow):
        try:
            check_paths_for_cluster()
        except InputError as error:
            sys.exit(f"error: {error}")
    for job in plan.jobs.values():
        if not job.outputs()[-1].exists():  # an old failure must not be reported as this run's
            job.log.unlink(missing_ok=True)


def announce_success(workflow: Any, plan: Plan) -> None:
    """Print the summary and the report's path, and exit with 3 if a response is not usable."""
    if not plan.receipt.exists():  # the run stopped at an earlier target
        return
    print((plan.version_folder / "summary.txt").read_text(encoding="utf-8"))
    if accepted := describe_accepted(plan.version_folder):
        print(accepted)
    print(f"Report: {plan.version_folder / 'report.html'}", flush=True)
    status = exit_status(plan.version_folder)
    if status and not invocation.is_module(workflow):
        sys.exit(status)


def announce_failure(plan: Plan) -> None:
    """Print the first failed job's own message, which would else be buried under Snakemake's."""
    for job in plan.jobs.values():
        if not job.log.exists():
            continue
        text = job.log.read_text(encoding="utf-8", errors="replace")
        if "Traceback" in text:
            text += f"\nerror: the job '{job.name}' failed through a fault in calfold. See {job.log}."
        error = re.search("^error: .*", text, re.MULTILINE | re.DOTALL)
        if error:
            print(f"\n{error[0].rstrip()}\n", file=sys.stderr, flush=True)
            return
