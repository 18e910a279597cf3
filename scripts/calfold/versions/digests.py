"""Digests of data, settings and code. They, and never file times, decide what is run again."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from calfold import __version__
from calfold.base.errors import InputError

PACKAGE = Path(__file__).resolve().parents[1]
# The wheel carries the workflow inside the package; a clone has it at the top.
WORKFLOW_ROOT = PACKAGE / "bundle" if (PACKAGE / "bundle" / "Snakefile").exists() else PACKAGE.parents[1]

_PRESENTATION = {"commands", "figures", "report", "results", "api"}
NUMERICAL_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "python-calamine")
_DRAWING_LIBRARIES = ("matplotlib", "jinja2", "xlsxwriter")


def digest(value: Any) -> str:
    """Of anything that JSON can hold, config sections included. The order of keys counts."""
    text = json.dumps(value, default=lambda section: section.model_dump(mode="json"))
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def visible_files(folder: Path) -> list[Path]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return _ordered(path for path in files if not any(p[0] == "." for p in path.relative_to(folder).parts))


def files_in(path: Path) -> list[Path]:
    return visible_files(path) if path.is_dir() else [path]


def _ordered(files: Iterable[Path]) -> list[Path]:
    """The same on every system. Paths themselves compare without case on Windows."""
    return sorted(files, key=lambda path: path.parts)


def tree_digests(folder: Path, files: Iterable[Path] | None = None) -> dict[str, str]:
    files = visible_files(folder) if files is None else _ordered(files)
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


def damaged_files(folder: Path, digests: Mapping[str, str]) -> list[str]:
    """Those that are missing or changed."""
    found = tree_digests(folder, filter(Path.is_file, map(folder.joinpath, digests)))
    return [name for name, value in digests.items() if found.get(name) != value]


def find_damage(version: Path) -> list[str]:
    try:
        return damaged_files(version, json.loads((version / "manifest.json").read_bytes())["files"])
    except (FileNotFoundError, ValueError, LookupError):
        raise InputError(
            f"{version} has lost its manifest.json. Move that folder away, and run again."
        ) from None


def input_digest(path: Path) -> str:
    """A file's content, or a folder's names and contents."""
    return digest(tree_digests(path)) if path.is_dir() else file_digest(path)


def code_digests() -> dict[str, str]:
    """`numerical` covers all that comes before the tables; `all` adds presentation and the workflow."""
    sources = [*PACKAGE.rglob("[!.]*.py"), *PACKAGE.glob("report/templates/[!.]*")]
    package = tree_digests(PACKAGE, (path for path in sources if not path.is_relative_to(PACKAGE / "bundle")))
    workflow = ("Snakefile", "workflow/rules/*.smk", "scripts/stage.py")
    rules = [path for name in workflow for path in WORKFLOW_ROOT.glob(name)]
    numerical = {name: value for name, value in package.items() if name.split("/")[0] not in _PRESENTATION}
    return {"numerical": digest(numerical), "all": digest([package, tree_digests(WORKFLOW_ROOT, rules)])}


def library_versions() -> dict[str, str]:
    from importlib.metadata import version

    return {name: version(name) for name in (*NUMERICAL_LIBRARIES, *_DRAWING_LIBRARIES)}


def environment() -> dict[str, str]:
    """What a manifest records beside the digests, though no version depends on it."""
    import platform

    system = f"{platform.system()} {platform.machine()}"
    return {"calfold": __version__, "python": platform.python_version(), "platform": system}
