"""Write a file or folder so that it is whole or absent, whenever the process dies."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from calfold.base.errors import InputError

PARTIAL = ".partial-"


def partial_beside(target: Path) -> Path:
    """Return a new hidden path beside the target, on the same disk, at which to prepare it."""
    return target.with_name(f"{PARTIAL}{uuid.uuid4().hex[:12]}")


@contextmanager
def appearing(target: Path) -> Iterator[Path]:
    """Give a path to create, which takes the target's place if all goes well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_beside(target)
    try:
        yield partial
        if partial.is_dir() and target.is_dir():
            if any(target.iterdir()):  # it has the same key, and so the same content
                return
            target.rmdir()  # Windows renames nothing over a folder
        move(partial, target)
    finally:
        remove(partial)


def move(source: Path, target: Path) -> None:
    """Rename a file or folder, and try again for a few seconds if that is refused.

    Windows refuses while any file concerned is open, as a virus scanner has each new one for a moment.
    """
    for pause in (0.05, 0.2, 0.5, 2, 0):
        try:
            source.replace(target)
            return
        except PermissionError:
            time.sleep(pause)
    blocked = target if source.name.startswith(PARTIAL) else source
    raise InputError(
        f"{blocked} cannot be replaced: it is open in another program, or is not yours to change. "
        "Close it, and run the same command again."
    )


def remove(path: Path) -> None:
    """Delete a file, link or folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def write_file(target: Path, content: bytes) -> None:
    """Write a file that is never seen half written."""
    with appearing(target) as partial:
        partial.write_bytes(content)
