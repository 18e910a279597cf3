"""results/<name>/latest: a link to a version or, where links cannot be made, a copy of it."""

import filecmp
import json
import os
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from calfold.base.atomic import move, partial_beside, remove
from calfold.versions.digests import damaged_files, visible_files

LATEST = "latest"


def version_folders(home: Path) -> list[Path]:
    """List the versions in results/<name>, without `latest`, links, and edited or partial folders."""
    folders = (path.parent for path in home.glob("*/manifest.json"))
    return [
        path for path in folders if path.name != LATEST and "." not in path.name and not path.is_symlink()
    ]


def edited_folder(version: Path) -> Path:
    """Name a folder for a version's changed files. They may hold someone's work, so none is deleted."""
    return version.with_name(f"{version.name}.edited-{datetime.now(UTC):%Y%m%dT%H%M%S}")


def is_latest(version: Path) -> bool:
    """Tell whether `latest` links to this version, or is an undamaged copy of it."""
    latest = version.with_name(LATEST)
    if latest.is_symlink():
        return latest.resolve() == version.resolve()
    manifest = _manifest(latest)
    return bool(manifest) and manifest == _manifest(version) and not damaged_files(latest, manifest["files"])


def make_latest(version: Path) -> None:
    """Point `latest` at a version. If that fails, `latest` stays as it was."""
    if is_latest(version):
        return
    latest = version.with_name(LATEST)
    new = partial_beside(latest)
    old = partial_beside(latest)
    try:
        with suppress(OSError):
            new.symlink_to(version.name, target_is_directory=True)
        if not new.is_dir():  # some shares make a link and then do not follow it
            remove(new)
            copy_files(version, new, visible_files(version))
        if latest.is_dir() and not latest.is_symlink():
            _keep_what_only_it_holds(latest)
        # Only a link takes another's place in one step, and not on Windows.
        in_one_step = new.is_symlink() and latest.is_symlink() and os.name == "posix"
        if os.path.lexists(latest) and not in_one_step:
            move(latest, old)
        move(new, latest)
    finally:
        remove(new)
        remove(old)


def copy_files(source: Path, target: Path, files: list[Path]) -> None:
    """Copy files from one folder to another: content alone, since a share may refuse modes and times."""
    for file in files:
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _keep_what_only_it_holds(copy: Path) -> None:
    """Save the edited and added files of a copied `latest`, or all of it if its version is gone."""
    name = _manifest(copy).get("version")
    version = copy.with_name(name) if isinstance(name, str) and name.isalnum() else None
    if version is None or not version.exists():
        move(copy, version or edited_folder(copy))
        return
    names = [str(file.relative_to(copy)) for file in copy.rglob("*") if file.is_file()]
    _, changed, added = filecmp.cmpfiles(copy, version, names, shallow=False)
    copy_files(copy, edited_folder(version), [copy / name for name in changed + added])


def _manifest(folder: Path) -> dict:
    """Read a folder's manifest. The result is empty if there is no readable one."""
    try:
        return dict(json.loads((folder / "manifest.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
