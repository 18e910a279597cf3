"""What the Snakefile calls: find the study, plan it once, and report how the run ended."""

import os
import pickle
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from calfold import __version__
from calfold.base.console import write_utf8
from calfold.base.errors import InputError
from calfold.jobs.cache import discard_if_damaged
from calfold.jobs.job import leaves
from calfold.jobs.path_length import check_path_length
from calfold.jobs.plan import Plan, plan_study, work_folder
from calfold.methods.study import Study, load_study, study_from_mapping
from calfold.versions.atomic import write_file
from calfold.versions.digests import WORKFLOW_ROOT, digest
from calfold.versions.latest import is_latest

_locks: dict[Path, FileLock] = {}  # held until the process ends, however it ends


def open_plan(workflow: Any, config: Mapping[str, Any], release: str) -> Plan:
    """A cluster job parses the Snakefile again, after the data may have changed, so it is given the plan."""
    if release != __version__:
        sys.exit(
            f"error: this Snakefile is calfold {release}'s, and calfold {__version__} is installed. "
            "Install calfold from the URL and tag that the module names."
        )
    imported = workflow.modifier.base_snakefile is not None
    variable = "CALFOLD_PLAN_" + digest(str(config.get("study", config.get("name"))) if imported else "")[:8]
    if not workflow.is_main_process:
        return pickle.loads(Path(os.environ[variable]).read_bytes())
    write_utf8()
    try:
        study, source = _find_study(workflow, config, imported)
        _wait_for_turn(work_folder(study))
        plan = plan_study(study, source, work_folder(study))
        check_path_length(study, plan)
        os.environ[variable] = str(_hand_out(plan))
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename or Path.cwd()}: {error.strerror}. Put that right, and run again.")
    workflow.register_envvars(variable)
    if plan.receipt.exists() and not imported:  # with nothing to do, Snakemake calls no `onsuccess`
        print(f"up to date: {plan.home / plan.version / 'report.html'}", file=sys.stderr, flush=True)
    return plan


def _find_study(workflow: Any, config: Mapping[str, Any], imported: bool) -> tuple[Study, str]:
    files = [] if imported else list(workflow.overwrite_configfiles or ())
    overrides = {} if imported else workflow.config_settings.config
    if len(files) + ("study" in overrides) > 1 or set(overrides) - {"study"}:
        raise InputError("A study is one file. Put every setting in it, and name it once with --configfile.")
    if imported and config and "study" not in config:
        return study_from_mapping(config, _data_folder(workflow, config)), "config"
    path = Path(files[0] if files else str(config.get("study", WORKFLOW_ROOT / "config" / "config.yaml")))
    return load_study(path), path.name


def _data_folder(workflow: Any, config: Mapping[str, Any]) -> Path:
    """The working directory or, where the data lie beside a `configfile:`, that file's folder."""
    data = config.get("data")
    name = str(data.get("path") if isinstance(data, Mapping) else "")
    folders = [Path.cwd(), *(Path(file).parent for file in workflow.configfiles)]
    return next((folder for folder in folders if (folder / name).exists()), folders[0])


def _wait_for_turn(work: Path) -> None:
    """Unlike Snakemake's own lock, this one goes when its holder is killed."""
    work.mkdir(parents=True, exist_ok=True)
    lock = _locks.setdefault(work.resolve(), FileLock(work / "run.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print("waiting: another run of this study is using this folder.", file=sys.stderr, flush=True)
        lock.acquire()


def _hand_out(plan: Plan) -> Path:
    whole = all(path.exists() for path in (*leaves(plan.job("publish").inputs), plan.home / "index.csv"))
    if not (whole and plan.finished and is_latest(plan.home / plan.version)):
        plan.receipt.unlink(missing_ok=True)
    for job in plan.jobs.values():
        if not plan.receipt.exists():
            discard_if_damaged(job.outputs())
        write_file(job.file, pickle.dumps(job))
    write_file(plan.file, pickle.dumps(plan))
    return plan.file.resolve()


def start_run(workflow: Any, plan: Plan) -> None:
    # The limit spares a cluster's scheduler, and its timer delays the exit by a second.
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
    for job in plan.jobs.values():
        if not job.outputs()[-1].exists():  # an old failure must not be reported as this run's
            job.log.unlink(missing_ok=True)


def announce_success(plan: Plan) -> None:
    version = plan.home / plan.version
    if plan.receipt.exists():
        print((version / "summary.txt").read_text(encoding="utf-8"))
        print(f"Report: {version / 'report.html'}", flush=True)


def announce_failure(plan: Plan) -> None:
    """Bring the first job's own message out from under Snakemake's."""
    for job in plan.jobs.values():
        text = job.log.read_text(encoding="utf-8", errors="replace") if job.log.exists() else ""
        if "Traceback" in text:
            text += f"\nerror: the job '{job.name}' failed through a fault in calfold. See {job.log}."
        if error := re.search("^error: .*", text, re.MULTILINE | re.DOTALL):
            print(f"\n{error[0].rstrip()}\n", file=sys.stderr, flush=True)
            return
