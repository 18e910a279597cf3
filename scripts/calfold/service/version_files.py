"""Find a version's model files, and refuse any that its manifest does not vouch for."""

import csv
import hashlib
import io
import json
from pathlib import Path

from calfold.base.cells import as_text
from calfold.base.errors import InputError
from calfold.base.format import check_format, model_file, service_file
from calfold.methods.supplied import NOT_STORED

_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)


def files_for_service(folder: Path) -> list[Path]:
    """Return each response's model for service or, where the version has none, its winner."""
    version = folder.resolve()  # a run may move `latest` meanwhile
    try:
        manifest = json.loads((version / "manifest.json").read_bytes())
        check_format(manifest["format_version"], folder)
        digests = manifest["files"]
        summary = _intact(version, "summary.csv", digests["summary.csv"]).decode()
        # In summary.csv, a name that could pass for a formula has an apostrophe before it.
        responses = {as_text(name): slug for name, slug in manifest["slugs"]["responses"].items()}
        models = {as_text(name): slug for name, slug in manifest["slugs"]["models"].items()}
        names = []
        for row in csv.DictReader(io.StringIO(summary, newline="")):
            if row["winner"] == "True":
                if row["method"] == "python":
                    raise InputError(
                        f"{folder}: the winner for {row['response']}, {row['model']}, {NOT_STORED}. "
                        "Name a file in the models folder."
                    )
                response = responses[row["response"]]
                has_own = service_file(response) in digests
                names.append(
                    service_file(response) if has_own else model_file(response, models[row["model"]])
                )
    except InputError:
        raise
    except _UNREADABLE:
        raise InputError(
            f"{folder} is no version. Name a model file, or a folder such as results/NAME/latest."
        ) from None
    if not names:
        raise InputError(f"No model of {folder} could be cross-validated. Name a file in its models folder.")
    return [version / name for name in names]


def refuse_if_changed(file: Path) -> None:
    """Refuse a model file that lies in a version, and is not the one that the version's manifest lists."""
    file = file.resolve()
    for version in file.parents[1:3]:
        name = file.relative_to(version).as_posix()
        try:
            digest = json.loads((version / "manifest.json").read_bytes())["files"][name]
        except _UNREADABLE:
            continue
        _intact(version, name, digest)


def _intact(version: Path, name: str, digest: str) -> bytes:
    """Return the content of a version's file, or refuse it if it has another digest."""
    try:
        content = (version / name).read_bytes()
    except FileNotFoundError:
        fault = "is missing"
    else:
        if hashlib.sha256(content).hexdigest() == digest:
            return content
        fault = "was changed"
    raise InputError(f"{version} is damaged: {name} {fault}. Restore it from a copy, or run its study again.")
