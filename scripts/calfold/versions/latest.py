"""The pointers `latest` and `accepted`: each a link to a version or, where none can be made, a copy."""

import filecmp
import json
import os
import shutil
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from calfold.base.atomic import move, partial_beside, remove
from calfold.results.verdict.status import is_accepted
from calfold.versions.digests import damaged_files, visible_files

LATEST = "latest"
ACCEPTED = "accepted"


def pointers_due(version: Path) -> list[str]:
    """Name the pointers that a run which ends with this version moves to it."""
    return [LATEST, ACCEPTED] if is_accepted(version) else [LATEST]


def version_folders(home: Path) -> list[Path]:
    """List the versions in results/<name>, without pointers, links, and edited or partial folders."""
    folders = (path.parent for path in home.glob("*/manifest.json"))
    named = (path for path in folders if path.name not in (LATEST, ACCEPTED) and "." not in path.name)
    return [path for path in named if not path.is_symlink()]


def edited_folder(version: Path) -> Path:
    """Name a folder for a version's changed files. They may hold someone's work, so none is deleted."""
    return version.with_name(f"{version.name}.edited-{datetime.now(UTC):%Y%m%dT%H%M%S}")


def describe_accepted(version: Path) -> str:
    """Say where `accepted` stands after a run that ended with this version, or "" if it plays no part."""
    pointer = version.with_name(ACCEPTED)
    if is_accepted(version):
        return f"Accepted: {pointer} is this version."
    has_limits = (version / "acceptance.csv").exists()
    outcome = "Not accepted" if has_limits else "The study has no limits under accept"
    if earlier := _manifest(pointer).get("version"):
        return f"{outcome}: {pointer} stays at version {earlier}."
    return f"{outcome}, and there is no {pointer}." if has_limits else ""


def points_at(name: str, version: Path) -> bool:
    """Tell whether the pointer of this name links to a version, or is an undamaged copy of it."""
    pointer = version.with_name(name)
    if pointer.is_symlink():
        return pointer.resolve() == version.resolve()
    manifest = _manifest(pointer)
    return bool(manifest) and manifest == _manifest(version) and not damaged_files(pointer, manifest["files"])


def point_at(name: str, version: Path) -> None:
    """Move the pointer of this name to a version. If that fails, it stays as it was."""
    if points_at(name, version):
        return
    pointer = version.with_name(name)
    new = partial_beside(pointer)
    old = partial_beside(pointer)
    try:
        with suppress(OSError):
            new.symlink_to(version.name, target_is_directory=True)
        if not new.is_dir():  # some shares make a link and then do not follow it
            remove(new)
            copy_files(version, new, visible_files(version))
        if pointer.is_dir() and not pointer.is_symlink():
            _keep_what_only_it_holds(pointer)
        # Only a link takes another's place in one step, and not on Windows.
        in_one_step = new.is_symlink() and pointer.is_symlink() and os.name == "posix"
        if os.path.lexists(pointer) and not in_one_step:
            move(pointer, old)
        move(new, pointer)
    finally:
        if os.path.lexists(old) and not os.path.lexists(pointer):
            move(old, pointer)
        remove(new)
        remove(old)


def copy_files(source: Path, target: Path, files: list[Path]) -> None:
    """Copy files from one folder to another: content alone, since a share may refuse modes and times."""
    for file in files:
        copy = target / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _keep_what_only_it_holds(copy: Path) -> None:
    """Save the edited and added files of a copied pointer, or all of it if its version is gone."""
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
