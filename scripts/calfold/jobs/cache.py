"""Work files are reused only while they match their digests, and kept only for the last few runs."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from calfold.base.atomic import PARTIAL, appearing, remove, write_file
from calfold.versions.digests import digest, file_digest, tree_digests

KEPT_RUNS = 2
KEPT_RUNS_OF_THE_SAME_DATA = 5  # they share most of their files, and settings are often tried and taken back
_DAY = 24 * 3600


@dataclass(frozen=True)
class _KeptRun:
    """An entry of runs.json."""

    data: str  # the digest of its data
    files: list[str]  # relative to the work folder


@contextmanager
def cached(target: Path) -> Iterator[Path]:
    """Give a path to write, which becomes `target` if all goes well. Its digest is recorded beside it."""
    with appearing(target) as partial:
        yield partial
        write_file(_digest_file(target), _content_digest(partial))


def discard_if_damaged(outputs: Sequence[Path]) -> None:
    """Delete all of one job's outputs if any has changed, so that Snakemake runs that job again."""
    if any(_is_damaged(path) for path in outputs if path.exists()):
        for path in outputs:
            remove(path)


def trim(work: Path, data: str, files: Sequence[Path], finished: bool) -> None:
    """Delete all but this run's `files` and those of the last finished runs, under the study's lock."""
    record = work / "runs.json"
    this_run = _KeptRun(data, [path.relative_to(work).as_posix() for path in files])
    runs = _runs_to_keep(this_run, _read_runs(record))
    if finished:
        write_file(record, json.dumps([asdict(run) for run in runs]).encode())
    kept = {record, *work.glob("*.lock")}
    for run in runs:
        for name in run.files:
            kept.update([work / name, _digest_file(work / name)])
    _delete_all_but(kept, work)


def _read_runs(record: Path) -> list[_KeptRun]:
    try:
        return [_KeptRun(run["data"], run["files"]) for run in json.loads(record.read_bytes())]
    except (FileNotFoundError, ValueError):
        return []


def _runs_to_keep(this_run: _KeptRun, earlier: list[_KeptRun]) -> list[_KeptRun]:
    """Return the runs whose files stay, the newest first."""
    runs = [this_run] + [run for run in earlier if run != this_run]
    older = runs[KEPT_RUNS:KEPT_RUNS_OF_THE_SAME_DATA]
    return runs[:KEPT_RUNS] + [run for run in older if run.data == this_run.data]


def _delete_all_but(kept: set[Path], work: Path) -> None:
    folders = {work}
    for path in kept:
        folders.update(folder for folder in path.parents if folder.is_relative_to(work))
    present = {path for folder in folders for path in folder.glob("*")}
    for path in present - kept - folders:
        with suppress(OSError):  # what is open on Windows goes next time
            if not _may_be_in_the_making(path):
                remove(path)


def _may_be_in_the_making(path: Path) -> bool:
    """Say whether a cluster's job that outlived a killed run may still be writing to this path."""
    return path.name.startswith(PARTIAL) and time.time() - path.stat().st_mtime <= _DAY


def _is_damaged(path: Path) -> bool:
    recorded = _digest_file(path)
    return not recorded.exists() or recorded.read_bytes() != _content_digest(path)


def _digest_file(path: Path) -> Path:
    return path.with_name(f".{path.name}.sha256")


def _content_digest(path: Path) -> bytes:
    if not path.is_dir():
        return file_digest(path).encode()
    files = (file for file in path.rglob("*") if file.is_file() and file.name != ".snakemake_timestamp")
    return digest(tree_digests(path, files)).encode()
