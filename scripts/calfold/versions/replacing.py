"""An output folder that a command writes again and again, as a scheduled job does."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from calfold.base.errors import InputError
from calfold.versions.atomic import PARTIAL


@contextmanager
def replacing(folder: Path, page: str) -> Iterator[Path]:
    """A folder to fill. Its files then take their places, each whole. Only the `page` marks ours."""
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / page).exists()):
        raise InputError(f"{folder} holds other things, and they are not overwritten. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch:
        yield Path(scratch)
        for file in sorted(Path(scratch).rglob("*.*"), key=lambda file: file.name != page):
            (target := folder / file.relative_to(scratch)).parent.mkdir(exist_ok=True)
            file.replace(target)
