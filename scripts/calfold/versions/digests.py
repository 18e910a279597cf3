"""Digests of data, settings, code and libraries. They, and never file times, decide what is run again."""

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

# The folders that no job uses before the tables are gathered. An edit in any other fits every model again.
_PRESENTATION = {"service", "results", "figures", "report", "api", "commands"}

# Each dependency belongs to one of the next three lists.

# These can sway what is read or fitted. They are in the key of every job, and in the version's digest.
NUMERICAL_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "statsmodels",
    "pydantic",
    "pydantic-core",
    "chardet",
    "chardetng-py",
    "python-calamine",
    "python-dateutil",
    "brukeropus",
    "h5py",
    "pyarrow",
    "rdata",
    "xarray",  # rdata gives its matrices
    "spectrochempy-omnic",
)
# These can sway only how results are drawn and written. They are in the version's digest, which is the key of
# every job from the tables on.
PRESENTATION_LIBRARIES = (
    "matplotlib",
    "contourpy",  # matplotlib's contours
    "fonttools",  # its fonts in a PDF
    "kiwisolver",  # its layout
    "pillow",
    "jinja2",
    "markupsafe",
    "xlsxwriter",
    "pyyaml",  # what it reads is digested as the resolved config
    "snakemake",  # the methods text states its release
)
# These cannot sway a version.
NEUTRAL_LIBRARIES = (
    "filelock",
    "gitpython",  # Snakemake fetches a module from a URL with it
    "joblib",
    "ndonnx",  # with onnx, onnxruntime and spox, it exports a stored model
    "onnx",
    "onnxruntime",
    "pydoe",  # it lays out a sheet of runs, which a study reads as data
    "requests",
    "snakemake-executor-plugin-slurm",
    "spox",
    "threadpoolctl",
    "tqdm",
    "typer",
)


def digest(value: Any) -> str:
    """Return the SHA-256 of anything that JSON can hold, config sections included. Key order counts."""
    text = json.dumps(value, default=lambda section: section.model_dump(mode="json"))
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def visible_files(folder: Path) -> list[Path]:
    """List the files at any depth in a folder, but for hidden ones and those in hidden folders."""
    files = []
    for path in folder.rglob("*"):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.is_file() and not hidden:
            files.append(path)
    return _ordered(files)


def files_in(path: Path) -> list[Path]:
    """List the files of an input, which is a folder or a single file."""
    return visible_files(path) if path.is_dir() else [path]


def _ordered(files: Iterable[Path]) -> list[Path]:
    """Sort paths alike on every system. Paths themselves compare without case on Windows."""
    return sorted(files, key=lambda path: path.parts)


def tree_digests(folder: Path, files: Iterable[Path] | None = None) -> dict[str, str]:
    """Return each file's digest, by its path within the folder. By default, take all the visible files."""
    files = visible_files(folder) if files is None else _ordered(files)
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


def damaged_files(folder: Path, digests: Mapping[str, str]) -> list[str]:
    """List the files that are missing from the folder, or no longer match their digests."""
    present = [folder / name for name in digests if (folder / name).is_file()]
    found = tree_digests(folder, present)
    return [name for name, expected in digests.items() if found.get(name) != expected]


def find_damage(version: Path) -> list[str]:
    """List the files of a version that are missing, or differ from what its manifest says."""
    try:
        manifest = json.loads((version / "manifest.json").read_bytes())
        return damaged_files(version, manifest["files"])
    except (FileNotFoundError, ValueError, LookupError):
        raise InputError(
            f"{version} has lost its manifest.json. Move that folder away, and run again."
        ) from None


def input_digest(path: Path) -> str:
    """Return the digest of a file's content, or of a folder's names and contents."""
    return digest(tree_digests(path)) if path.is_dir() else file_digest(path)


def code_digests() -> dict[str, str]:
    """Return two digests of calfold's own code.

    `numerical` covers all that comes before the tables. `all` adds presentation and the workflow.
    """
    package = {}
    # Every job calls this, so it goes by the paths' parts, which is quicker than `tree_digests`.
    for path in _ordered([*PACKAGE.rglob("[!.]*.py"), *PACKAGE.glob("report/templates/[!.]*")]):
        parts = path.parts[len(PACKAGE.parts) :]
        if parts[0] != "bundle":
            package["/".join(parts)] = hashlib.sha256(path.read_bytes()).hexdigest()
    numerical = {name: value for name, value in package.items() if name.split("/")[0] not in _PRESENTATION}

    patterns = ("Snakefile", "workflow/rules/*.smk", "scripts/stage.py")
    rules = [path for pattern in patterns for path in WORKFLOW_ROOT.glob(pattern)]
    workflow = tree_digests(WORKFLOW_ROOT, rules)
    return {"numerical": digest(numerical), "all": digest([package, workflow])}


def library_versions() -> dict[str, str]:
    """Return the installed release of each library that can sway a version, or "absent"."""
    from importlib import metadata

    releases = {}
    for name in (*NUMERICAL_LIBRARIES, *PRESENTATION_LIBRARIES):
        try:
            releases[name] = metadata.version(name)
        except metadata.PackageNotFoundError:  # the instruments' readers are optional
            releases[name] = "absent"
    return releases


def environment() -> dict[str, str]:
    """Return calfold's release, Python's and the platform, which a manifest records beside the digests."""
    import platform

    system = f"{platform.system()} {platform.machine()}"
    return {"calfold": __version__, "python": platform.python_version(), "platform": system}
