"""An output folder that a command writes again and again, without harm to what a person typed there."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from calfold.base.atomic import PARTIAL, move, write_file
from calfold.base.errors import InputError
from calfold.versions.digests import file_digest

_WRITTEN = ".written"  # holds the digests of the last call's tables


@contextmanager
def replacing(folder: Path, page: str, rename_edited: bool = False) -> Iterator[Path]:
    """Give a scratch folder to fill, then move its files into `folder`, each whole.

    A folder that has content is taken for an earlier output only if it holds a file named `page`. A table
    that has changed since it was written is never lost. If it is in the way, the call fails, unless
    `rename_edited` lets it take another name.
    """
    holds_other_things = any(folder.glob("[!.]*")) and not (folder / page).exists()
    if folder.is_file() or holds_other_things:
        raise InputError(f"{folder} holds other things, and they are not overwritten. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=PARTIAL, dir=folder) as scratch:
        yield Path(scratch)
        tables = {table.name: file_digest(table) for table in Path(scratch).glob("*.csv")}
        unedited = _unedited_tables(folder)
        for name, digest in tables.items():
            old = folder / name
            if old.exists() and old not in unedited and file_digest(old) != digest:
                _make_way(old, rename_edited)

        # The page goes first, so that an interrupted output is still known as one.
        for file in sorted(Path(scratch).rglob("*.*"), key=lambda file: file.name != page):
            target = folder / file.relative_to(scratch)
            target.parent.mkdir(exist_ok=True)
            move(file, target)
    for old in unedited:
        if old.name not in tables:  # it would pass for this call's
            old.unlink()
    write_file(folder / _WRITTEN, "".join(f"{digest} {name}\n" for name, digest in tables.items()).encode())


def _unedited_tables(folder: Path) -> list[Path]:
    """List the tables that are still as the last call wrote them."""
    record = folder / _WRITTEN
    lines = record.read_text(encoding="utf-8", errors="replace").splitlines() if record.exists() else []
    return [table for table in folder.glob("*.csv") if f"{file_digest(table)} {table.name}" in lines]


def _make_way(edited: Path, rename: bool) -> None:
    """Give an edited table the first free name like monitor-edited-1.csv, or refuse to go on."""
    if not rename:
        raise InputError(
            f"{edited} may hold values that were typed into it, and is not overwritten. "
            "Name a new folder, or move that file away."
        )
    names = (edited.with_stem(f"{edited.stem}-edited-{number}") for number in count(1))
    move(edited, next(name for name in names if not name.exists()))
