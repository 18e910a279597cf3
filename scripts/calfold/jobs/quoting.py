"""Snakemake writes a few paths into the shell command of each cluster job, and cannot quote them all.

The study's path is not among them, or is quoted properly. Find the others out before any job is submitted.
"""

import re
import sys
from pathlib import Path

from calfold.base.errors import InputError
from calfold.versions.digests import WORKFLOW_ROOT


def check_paths_for_cluster() -> None:
    """Refuse a working directory or an installation whose path would not reach a cluster's job intact."""
    if not _survives_quoting(str(Path.cwd())):
        raise InputError(
            f"Snakemake cannot pass the working directory {Path.cwd()} to a cluster, since its path has a "
            'backslash, or both an apostrophe and one of " $ `. Run the command in another folder. '
            "The study and its data may stay where they are."
        )
    if not _survives_quoting(str(WORKFLOW_ROOT)):
        raise InputError(_move_installation(WORKFLOW_ROOT))
    if re.search(r"""[\s'"$`\\&|;<>()]""", sys.executable):  # this one is not quoted at all
        raise InputError(_move_installation(Path(sys.executable)))


def _survives_quoting(path: str) -> bool:
    """Say whether a shell reads the path back from its `repr`, which is how Snakemake quotes it."""
    quoted = repr(path)
    if "\\" in quoted:
        return False
    return quoted.startswith("'") or not re.search("[$`]", path)


def _move_installation(path: Path) -> str:
    return (
        f"Snakemake cannot pass the path {path} to a cluster. Install it in a folder whose path has no "
        "spaces, quotes or other signs that mean something to a shell."
    )
