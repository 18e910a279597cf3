"""All that a version depends on: the data's content, the settings, the code and the libraries."""

from dataclasses import dataclass
from typing import Any

from calfold.base.errors import InputError
from calfold.methods.study import Study
from calfold.versions import digests
from calfold.versions.digests import NUMERICAL_LIBRARIES, digest, files_in
from calfold.versions.inputs import input_paths, with_paths


@dataclass(frozen=True)
class Origin:
    """What a run starts from. It holds no path, so a study that is moved keeps its version."""

    inputs: dict[str, str]  # the digest of each data file, by its role
    content: dict[str, list[str]]  # the same with the file's extension, which says how it is read
    config: dict[str, Any]  # the resolved study, with `content` in the place of the paths
    code: dict[str, str]
    libraries: dict[str, str]
    numerical: str  # a digest of the code and the libraries that bear on numbers
    version: str
    megabytes: float


def find_origin(study: Study) -> Origin:
    """Take the digests of a study's data files, of its settings and of the software."""
    paths = input_paths(study)
    try:
        inputs = {role: digests.input_digest(path) for role, path in paths.items()}
        size = sum(file.stat().st_size for path in paths.values() for file in files_in(path))
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. Name a file that can be read.") from None
    content = {role: [inputs[role], path.suffix.lower()] for role, path in paths.items()}
    config = with_paths(study, content)
    code = digests.code_digests()
    libraries = digests.library_versions()
    return Origin(
        inputs=inputs,
        content=content,
        config=config,
        code=code,
        libraries=libraries,
        numerical=digest([code["numerical"], [libraries[name] for name in NUMERICAL_LIBRARIES]]),
        version=digest([config, code, libraries])[:12],
        megabytes=size / 1e6,
    )
