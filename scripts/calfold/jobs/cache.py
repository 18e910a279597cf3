"""Work files are reused only while they match their digests, and kept only for the last few runs."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from calfold.versions.atomic import PARTIAL, appearing, remove, write_file
from calfold.versions.digests import digest, file_digest, tree_digests

KEPT_RUNS = 2
KEPT_RUNS_OF_THE_SAME_DATA = 5  # they share most of their files, and settings are often tried and taken back
_DAY = 24 * 3600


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


def trim(work: Path, data: str, files: Sequence[Path], finished: bool) -> None:
    """Delete all but this run's `files` and those of the last finished runs, under the study's lock."""
    ledger, runs = work / "runs.json", []
    with suppress(FileNotFoundError, ValueError):
        runs = json.loads(ledger.read_bytes())
    this = {"data": data, "files": [path.relative_to(work).as_posix() for path in files]}
    runs = [this, *(run for run in runs if run != this)]  # the newest first
    older = runs[KEPT_RUNS:KEPT_RUNS_OF_THE_SAME_DATA]
    runs = runs[:KEPT_RUNS] + [run for run in older if run["data"] == data]
    if finished:
        write_file(ledger, json.dumps(runs).encode())
    kept = {work / name for run in runs for name in run["files"]}
    kept |= {*map(_record, kept), ledger, *work.glob("*.lock")}
    folders = {work} | {folder for path in kept for folder in path.parents if folder.is_relative_to(work)}
    for path in {path for folder in folders for path in folder.glob("*")} - kept - folders:
        with suppress(OSError):  # what is open on Windows goes next time
            # A job that outlived a killed run may still be writing, and must not be left with half.
            if not path.name.startswith(PARTIAL) or time.time() - path.stat().st_mtime > _DAY:
                remove(path)


def _record(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")


def _digest(path: Path) -> bytes:
    if not path.is_dir():
        return file_digest(path).encode()
    files = (file for file in path.rglob("*") if file.is_file() and file.name != ".snakemake_timestamp")
    return digest(tree_digests(path, files)).encode()
