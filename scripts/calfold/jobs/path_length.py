"""Windows takes paths of 259 characters unless told otherwise. Find that out before the work, not after."""

from pathlib import Path

from calfold.base.errors import InputError
from calfold.base.format import slugs
from calfold.jobs.plan import Plan
from calfold.methods.study import Study
from calfold.versions.atomic import partial_beside, remove
from calfold.versions.digests import files_in
from calfold.versions.inputs import input_paths

MAX_PATH = 259
_MARGIN = 24  # for a file's temporary name, and for the words in a figure's


def check_path_length(study: Study, plan: Plan) -> None:
    response, model = (max(slugs(names).values(), key=len) for names in (study.data.responses, study.models))
    figure = Path("figures", response, model)
    paths = [*plan.files(), partial_beside(plan.home / plan.version) / figure]
    paths.append(plan.job("figures").output() / figure)
    for path in input_paths(study).values():
        paths += [plan.job("snapshot").output() / file.relative_to(path.parent) for file in files_in(path)]
    length = max(len(str(path.absolute())) for path in paths) + _MARGIN
    if length <= MAX_PATH:
        return
    trial = partial_beside(plan.file).absolute()
    try:
        trial.joinpath(*["x" * 9] * -((len(str(trial)) - length) // 10)).mkdir(parents=True)
    except OSError:
        raise InputError(
            f"This study needs paths of about {length} characters, more than this system allows. Run it in a "
            "folder with a shorter path, shorten its names, or turn on Windows' long paths."
        ) from None
    finally:
        remove(trial)
