"""Work files are reused only while they match the digest that was taken when they were made."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from calfold.versions.atomic import appearing, remove, write_file
from calfold.versions.digests import digest, file_digest, tree_digests


@contextmanager
def cached(target: Path) -> Iterator[Path]:
    with appearing(target) as partial:
        yield partial
        write_file(_record(target), _digest(partial))


def discard_if_damaged(outputs: Sequence[Path]) -> None:
    """One job's outputs. Snakemake then runs that job again."""
    present = (path for path in outputs if path.exists())
    if any(not _record(path).exists() or _record(path).read_bytes() != _digest(path) for path in present):
        for path in outputs:
            remove(path)


def _record(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")


def _digest(path: Path) -> bytes:
    if not path.is_dir():
        return file_digest(path).encode()
    files = (file for file in path.rglob("*") if file.is_file() and file.name != ".snakemake_timestamp")
    return digest(tree_digests(path, files)).encode()
