"""Snakemake writes a few paths into the shell command of each cluster job, and cannot quote them all.

The study's path is not among them, or is quoted properly. Check the others before any job is submitted.
"""

import re
import sys
from pathlib import Path

from calfold.base.errors import InputError
from calfold.versions.digests import WORKFLOW_ROOT

_SLURM_PATTERN = re.compile(r"%[\d%AaJjNnstux]")  # as in sbatch's --output, where the job's log goes
_SHELL_SIGN = re.compile(r"""[\s'"$`\\&|;<>()]""")
_RUN_ELSEWHERE = "Run the command in another folder. The study and its data may stay where they are."
_INSTALL_ELSEWHERE = (
    "Install it in a folder whose path has no spaces, quotes or other signs that a shell reads."
)


def check_paths_for_cluster() -> None:
    """Refuse a working directory or an installation whose path would not reach a cluster's job intact."""
    here = str(Path.cwd())
    if not _survives_quoting(here):
        raise InputError(
            f"Snakemake cannot pass the working directory {here} to a cluster, since its path has a "
            f'backslash, or both an apostrophe and one of " $ `. {_RUN_ELSEWHERE}'
        )
    pattern = _SLURM_PATTERN.search(here)
    if pattern:
        raise InputError(f"SLURM would read the {pattern[0]} in {here} as a pattern. {_RUN_ELSEWHERE}")
    if not _survives_quoting(str(WORKFLOW_ROOT)):
        raise InputError(f"Snakemake cannot pass the path {WORKFLOW_ROOT} to a cluster. {_INSTALL_ELSEWHERE}")
    if _SHELL_SIGN.search(sys.executable):  # this one is not quoted at all
        raise InputError(
            f"Snakemake cannot pass the path {sys.executable} to a cluster. {_INSTALL_ELSEWHERE}"
        )


def _survives_quoting(path: str) -> bool:
    """Say whether a shell reads the path back from its `repr`, which is how Snakemake quotes it."""
    quoted = repr(path)
    if "\\" in quoted:
        return False
    return quoted.startswith("'") or not re.search("[$`]", path)
