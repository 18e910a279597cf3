"""An output folder that a command writes again and again, as a scheduled job does."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from calfold.base.atomic import PARTIAL
from calfold.base.errors import InputError


@contextmanager
def replacing(folder: Path, page: str) -> Iterator[Path]:
    """Give a scratch folder to fill, then move its files into `folder`, each whole.

    A folder that has content is taken for an earlier output only if it holds a file named `page`.
    """
    holds_other_things = any(folder.glob("[!.]*")) and not (folder / page).exists()
    if folder.is_file() or holds_other_things:
        raise InputError(f"{folder} holds other things, and they are not overwritten. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch:
        yield Path(scratch)
        # The page goes first, so that an interrupted output is still known as one.
        for file in sorted(Path(scratch).rglob("*.*"), key=lambda file: file.name != page):
            target = folder / file.relative_to(scratch)
            target.parent.mkdir(exist_ok=True)
            file.replace(target)
