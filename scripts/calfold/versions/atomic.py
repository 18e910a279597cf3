"""Write a file or folder so that it is whole or absent, whenever the process dies."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PARTIAL = ".partial-"


@contextmanager
def appearing(target: Path) -> Iterator[Path]:
    """A path to create, which takes the target's place if all goes well."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{PARTIAL}{uuid.uuid4().hex}")
    try:
        yield partial
        # A folder that is there already has the same key, and so the same content.
        if partial.is_symlink() or not (partial.is_dir() and target.is_dir() and any(target.iterdir())):
            partial.replace(target)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def write_file(target: Path, content: bytes) -> None:
    with appearing(target) as partial:
        partial.write_bytes(content)
