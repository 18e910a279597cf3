"""Assemble a version beside its place, rename it there, and move the pointers to it."""

import csv
import io
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from calfold.base.atomic import PARTIAL, appearing, move, remove, write_file
from calfold.base.format import FORMAT_VERSION, slugs
from calfold.calibration.stored import date_model
from calfold.methods.study import Study
from calfold.results.scorings import read_scorings
from calfold.results.verdict.status import is_accepted
from calfold.versions.calibrated import RECORD, record_with
from calfold.versions.digests import environment, file_digest, find_damage, tree_digests, visible_files
from calfold.versions.inputs import input_paths, with_paths
from calfold.versions.latest import copy_files, edited_folder, point_at, pointers_due, version_folders
from calfold.versions.release import release_of


def publish(
    study: Study, provenance: Mapping[str, Any], folders: Sequence[Path], home: Path, work: Path
) -> None:
    """Make a version of the files in `folders`, and bring the study's records and pointers up to date.

    `home` is results/<name>. Each step can be repeated, so the next run finishes one that died.
    """
    version = home / provenance["version"]
    with FileLock(work / "publish.lock"):
        for leftover in home.glob(f"{PARTIAL}*"):
            remove(leftover)
        if not version.exists():
            with appearing(version) as partial:
                assemble(partial, study, provenance, folders)
        elif damaged := find_damage(version):
            again = home / f"{PARTIAL}again"
            assemble(again, study, provenance, folders, _created(version))
            _restore(version, again, damaged)
            remove(again)
        for receipt in (work / "publish").glob("*"):
            receipt.unlink()
        _write_rows(home / RECORD, ["version", "sample"], record_with(home, version.name))
        _record_scorings(home, version)
        try:
            for name in pointers_due(version):
                point_at(name, version)
        finally:
            _write_index(home)


def _restore(version: Path, again: Path, damaged: Sequence[str]) -> None:
    """Replace a version's damaged files by those made `again`, and set the edited ones aside."""
    manifest = json.loads((version / "manifest.json").read_bytes())
    edited = edited_folder(version)
    for name in damaged:
        manifest["files"][name] = file_digest(again / name)  # a workbook holds the time of its making
        if (version / name).exists():
            _move_file(version / name, edited / name)
        _move_file(again / name, version / name)
    write_file(version / "manifest.json", _as_json(manifest))


def _move_file(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    move(source, target)


def _created(version: Path) -> str:
    """Return the time at which a version was made."""
    return json.loads((version / "manifest.json").read_bytes())["created"]


def _as_json(manifest: Mapping[str, Any]) -> bytes:
    return f"{json.dumps(manifest, indent=1)}\n".encode()


def assemble(
    version: Path, study: Study, provenance: Mapping[str, Any], folders: Sequence[Path], created: str = ""
) -> None:
    """Copy the files of `folders` into one, and add config.yaml and the manifest."""
    created = created or datetime.now(UTC).isoformat(timespec="milliseconds")
    for folder in folders:
        copy_files(folder, version, visible_files(folder))
    for model in version.glob("models/**/*.json"):  # only now, since work files outlast their day
        date_model(model, created[:10])
    names = {role: path.name for role, path in input_paths(study).items()}
    (version / "config.yaml").write_text(_config_text(study, names), encoding="utf-8", newline="\n")
    manifest = {
        "format_version": FORMAT_VERSION,
        "name": study.name,
        "created": created,
        **environment(),
        "seed": study.seed,
        "sealed": study.split.sealed,
        "inputs": names,
        **provenance,
        "slugs": {
            "name": slugs([study.name]),
            "responses": slugs(study.data.responses),
            "models": slugs(study.models),
        },
        "files": tree_digests(version),
    }
    (version / "manifest.json").write_bytes(_as_json(manifest))
    for file in visible_files(version):  # on the disk before the rename is, should the power fail
        with file.open("rb+") as opened:  # Windows syncs no file that is only open for reading
            os.fsync(opened.fileno())


def _config_text(study: Study, names: Mapping[str, str]) -> str:
    """Write the config that runs a version again. `names` are the input files' own, by role."""
    # A sealed version's data lack the held-out references, so only the originals can run it again.
    config = with_paths(study, names if study.split.sealed else dict.fromkeys(names, "data"))
    config["split"] = _method_first(config["split"])
    config["models"] = {name: _method_first(model) for name, model in config["models"].items()}
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None)


def _method_first(section: dict[str, Any]) -> dict[str, Any]:
    """Move the key `method` to the top of a section, where a reader expects it."""
    return {"method": section["method"], **section}


def _record_scorings(home: Path, version: Path) -> None:
    """Add a version's scorings to the study's record, unless they are there."""
    history = read_scorings(home / "scorings.csv")
    if any(row.get("version") == version.name for row in history):
        return
    created = _created(version)
    added = [{"created": created, **row} for row in read_scorings(version / "scorings.csv")]
    if added:
        _write_rows(home / "scorings.csv", list(added[0]), history + added)


def _write_index(home: Path) -> None:
    """Write index.csv from the manifests, so that it is true again after a crash or a deleted version."""
    rows = sorted(map(_index_row, version_folders(home)), key=lambda row: row["created"])
    columns = ["version", "created", "calfold", "sealed", "accepted", "data", "config", "code"]
    _write_rows(home / "index.csv", columns, rows)


def _index_row(version: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((version / "manifest.json").read_bytes())
        digests = manifest["digests"]
        return {
            "version": version.name,
            "created": manifest["created"],
            "calfold": release_of(manifest),
            "sealed": manifest["sealed"],
            "accepted": is_accepted(version) if "acceptance.csv" in manifest["files"] else "",
            "data": digests["inputs"]["data"][:12],
            "config": digests["config"][:12],
            "code": digests["code"]["all"][:12],
        }
    except (ValueError, KeyError):
        return {"version": version.name, "created": "damaged"}


def _write_rows(path: Path, columns: list[str], rows: Iterable[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_file(path, text.getvalue().encode())
