"""`calfold verify`: is a stored version intact, and does it come out the same today?"""

from pathlib import Path
from typing import Annotated

import typer

from calfold.base.errors import InputError


def verify(version_dir: Annotated[Path, typer.Argument(help="Such as results/NAME/latest.")]) -> None:
    """Check a version's files against its manifest, then compute it again and compare."""
    from calfold.api.procedure import run_procedure
    from calfold.results.scorings import Provenance
    from calfold.versions.compare import changes
    from calfold.versions.digests import code_digests, environment, library_versions
    from calfold.versions.recompute import TOLERANCE, largest_difference
    from calfold.versions.stored import describe_software, open_version

    version = open_version(version_dir)
    print(f"Files: all {len(version.manifest['files'])} match their digests.")
    now = environment() | {"libraries": library_versions(), "digests": {"code": code_digests()}}
    changed = list(changes(version.software(), describe_software(now)))
    print(
        "\n  ".join(["Environment: changed.", *changed]) if changed else "Environment: the same.", flush=True
    )
    split = version.split()
    results = run_procedure(version.study(), split, Provenance(version.manifest["version"], {}))
    difference = largest_difference(version, split, results)
    place = f", in {difference.place}" if difference.size else ""
    print(f"Recomputed the tables and models. Largest relative difference: {difference.size:.2g}{place}.")
    if difference.size > TOLERANCE:
        raise InputError(
            f"The version does not come out the same, to a relative {TOLERANCE:g}. "
            "Install the software that its manifest.json lists, and try again."
        )
    print("Verified.")
