"""`calfold verify`: is a stored version intact, and does it come out the same today?"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from calfold import __version__
from calfold.base.errors import InputError

if TYPE_CHECKING:
    from calfold.versions.difference import Difference
    from calfold.versions.stored import Version


def verify(version_dir: Annotated[Path, typer.Argument(help="Such as results/NAME/latest.")]) -> None:
    """Check a version's files against its manifest, then compute it again and compare.

    Of another release's version, check that its models give its predictions, and those its metrics.
    """
    from calfold.versions.compare import software_changes
    from calfold.versions.stored import installed_software, open_version

    version = open_version(version_dir)
    print(f"Files: all {len(version.manifest['files'])} match their digests.")
    changed = list(software_changes(version.software(), installed_software()))
    heading = "Environment: changed." if changed else "Environment: the same."
    print("\n  ".join([heading, *changed]), flush=True)
    if version.release != __version__:
        maker = f"calfold {version.release}"
        if version.release != version.manifest["calfold"]:
            maker += f", which calls itself {version.manifest['calfold']},"
        print(f"Another release made this version, so nothing is fitted: {maker} would compute it all again.")
        advice = (
            f"Restore it from a copy, or verify it with {maker} and the libraries that manifest.json lists."
        )
        _check_without_fitting(version, advice)
    elif "python" in set(version.table("summary")["method"]):
        print("A model was given as a Python object, which no file holds, so nothing is fitted.")
        _check_without_fitting(version, "Restore it from a copy.")
    else:
        _compute_again(version)
    print("Verified.")


def _compute_again(version: Version) -> None:
    """Run the whole procedure on the version's own blocks, and compare all that comes of it."""
    from calfold.procedure.in_memory import run_procedure
    from calfold.results.scorings import Provenance
    from calfold.versions.recompute import largest_difference

    split = version.split()
    results = run_procedure(version.study(), split, Provenance(version.manifest["version"], {}))
    difference = largest_difference(version, split, results)
    advice = "Install the software that its manifest.json lists, and try again."
    _conclude("Recomputed the tables and models", difference, advice)


def _check_without_fitting(version: Version, advice: str) -> None:
    """Check a version against itself, where this release cannot be sure to choose and fit as it did."""
    from calfold.versions.check_metrics import check_metrics
    from calfold.versions.check_predictions import error_differences, model_differences
    from calfold.versions.difference import largest

    split = version.split()
    difference = largest(model_differences(version, split))
    _conclude("Checked that the models give the stored predictions", difference, advice)
    difference = largest(error_differences(version, split))
    _conclude("Checked that the references and errors agree with the data", difference, advice)
    metrics = check_metrics(version, split)
    _conclude(
        f"Checked that {metrics.checked:,} metrics follow from the predictions", metrics.difference, advice
    )
    if metrics.unchecked:
        names = ["p (the number of parameters)" if name == "p" else name for name in metrics.unchecked]
        print(f"Metrics taken as stored: {', '.join(names)}.")
    print("Not checked: the choices, the fits within cross-validation, the limits and the other tables.")
    if any(name.count("/") == 1 and name.startswith("models/") for name in version.manifest["files"]):
        print("The models for service were checked by their digests alone.")


def _conclude(check: str, difference: Difference, advice: str) -> None:
    """Print what a check found, and fail if that is more than rounding error."""
    from calfold.versions.difference import TOLERANCE

    place = f", in {difference.place}" if difference.size else ""
    finding = f"{check}. Largest relative difference: {difference.size:.2g}{place}."
    if difference.size > TOLERANCE:
        print(f"FAILED: {finding}")
        raise InputError(f"The version does not come out the same, to a relative {TOLERANCE:g}. {advice}")
    print(finding)
