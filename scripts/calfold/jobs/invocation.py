"""How Snakemake was started, and so which study is meant.

No directive tells a Snakefile these things, so this file, and no other, reads the `workflow` object.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from calfold.base.errors import InputError
from calfold.jobs.parent import STUDY_VARIABLE
from calfold.methods.study import Study, load_study, study_from_mapping
from calfold.versions.digests import WORKFLOW_ROOT

_EXAMPLE = WORKFLOW_ROOT / "config" / "config.yaml"


def is_main_process(workflow: Any) -> bool:
    """Say whether the user started this Snakemake, and not another Snakemake for one of its jobs."""
    return workflow.is_main_process


def is_module(workflow: Any) -> bool:
    """Say whether another workflow is loading this one as a module."""
    return not workflow.modifier.is_main_snakefile()


def submits_jobs(workflow: Any) -> bool:
    """Say whether the jobs go to a cluster. This is known only once the run starts."""
    return workflow.non_local_exec


def find_study(workflow: Any, config: Mapping[str, Any]) -> tuple[Study, str]:
    """Load the study that is meant. Return it with the name that messages give its source."""
    if not is_module(workflow):
        path = _study_on_command_line(workflow)
    elif config and "study" not in config:
        return study_from_mapping(config, _data_folder(workflow, config)), "config"
    else:
        path = Path(str(config.get("study", _EXAMPLE)))
    return load_study(path), path.name


def _study_on_command_line(workflow: Any) -> Path:
    """Return the one study file that was named, or else the example."""
    named = list(workflow.config_settings.configfiles or ())
    overrides = dict(workflow.config_settings.config)
    if "study" in overrides:
        named.append(str(overrides.pop("study")))
    if STUDY_VARIABLE in os.environ:
        named.append(os.environ[STUDY_VARIABLE])
    if len(named) > 1 or overrides:
        raise InputError("A study is one file. Put every setting in it, and name it once with --configfile.")
    return Path(named[0]) if named else _EXAMPLE


def _data_folder(workflow: Any, config: Mapping[str, Any]) -> Path:
    """Return the working directory or, where the data lie beside a `configfile:`, that file's folder."""
    data = config.get("data")
    name = str(data.get("path")) if isinstance(data, Mapping) else ""
    beside_config_files = [Path(file).parent for file in workflow.configfiles]
    for folder in [Path.cwd(), *beside_config_files]:
        if (folder / name).exists():
            return folder
    return Path.cwd()
