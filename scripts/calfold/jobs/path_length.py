"""Windows takes paths of 259 characters unless told otherwise. Find that out before the work, not after."""

import math
from pathlib import Path

from calfold.base.atomic import partial_beside, remove
from calfold.base.errors import InputError
from calfold.base.format import slugs
from calfold.jobs import reading, writing
from calfold.jobs.plan import Plan
from calfold.methods.study import Study
from calfold.versions.digests import files_in
from calfold.versions.inputs import input_paths

MAX_PATH = 259
_MARGIN = 24  # for a file's temporary name, and for the words in a figure's


def check_path_length(study: Study, plan: Plan) -> None:
    """Refuse a study that needs longer paths than this system allows."""
    length = max(len(str(path.absolute())) for path in _long_paths(study, plan)) + _MARGIN
    if length > MAX_PATH and not _system_allows(length, beside=plan.file):
        raise InputError(
            f"This study needs paths of about {length} characters, more than this system allows. Run it in a "
            "folder with a shorter path, shorten its names, or turn on Windows' long paths."
        )


def _long_paths(study: Study, plan: Plan) -> list[Path]:
    """List the paths among which is the longest that the run writes."""
    longest_response = max(slugs(study.data.responses).values(), key=len)
    longest_model = max(slugs(study.models).values(), key=len)
    figure = Path("figures", longest_response, longest_model)
    paths = plan.files()
    paths.append(partial_beside(plan.version_folder) / figure)
    paths.append(plan.job(writing.figures).output() / figure)
    snapshot = plan.job(reading.snapshot).output()
    for path in input_paths(study).values():
        paths.extend(snapshot / file.relative_to(path.parent) for file in files_in(path))
    return paths


def _system_allows(length: int, beside: Path) -> bool:
    """Try to make a folder with a path of this length."""
    trial = partial_beside(beside).absolute()
    depth = math.ceil((length - len(str(trial))) / 10)  # each level adds nine letters and a slash
    try:
        trial.joinpath(*["x" * 9] * depth).mkdir(parents=True)
    except OSError:
        return False
    finally:
        remove(trial)
    return True
