"""`calfold.augment`: choose an experiment's next runs, and add them to its sheet."""

import os
import shutil
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

import pandas as pd

from calfold.api.messages import naming_arguments
from calfold.base.arrays import Floats
from calfold.base.atomic import appearing
from calfold.base.errors import InputError
from calfold.base.names import suggest_name
from calfold.config.loading import read_document
from calfold.designs.augment.choice import choose_runs
from calfold.designs.augment.experiment import Experiment, Kind, experiment_of
from calfold.designs.augment.models import model_changes
from calfold.designs.augment.sheet import FORMAT_KEYS, read_sheet, with_runs
from calfold.designs.augment.study_file import Change, with_changes
from calfold.methods.study import Study, load_study
from calfold.report.augmenting import describe_edit, describe_reasons, describe_runs
from calfold.report.study_text import flow
from calfold.validate.dry_run import split_study

MOST_ADDED = 200


@dataclass(frozen=True, repr=False)
class Augmented:
    """What `augment` returns. It prints as the command does."""

    kind: str | None  # None where no runs are needed
    runs: pd.DataFrame  # the new runs' settings, a column for each factor
    sheet: Path  # the file that holds them
    confirmed: bool | None  # by the last runs, if they were confirmation runs
    lines: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join(self.lines)


@naming_arguments
def augment(
    study: str | Path, add: int | None = None, type: str | None = None, dry_run: bool = False
) -> Augmented:
    """Choose the next runs of the study in this file, and append them to its sheet, with empty responses.

    `add` is how many, by default what suits their kind, and `type` overrides the choice of kind.
    A model that needs a block or new terms gets them in the study file, where its old lines stay as comments.
    """
    return augment_study(Path(study), add, type, dry_run)


def augment_study(path: Path, add: int | None, kind: str | None, dry_run: bool) -> Augmented:
    """Do what `augment` describes. Errors name the command's options."""
    if add is not None and not (isinstance(add, Integral) and 1 <= add <= MOST_ADDED):
        raise InputError(f"--add is {add}. Give a whole number from 1 to {MOST_ADDED}.")
    if kind is not None and kind not in list(Kind):
        raise InputError(f'--type: there is no kind "{kind}". {suggest_name(kind, list(Kind))}')
    config = read_document(path).content
    written = path.read_bytes()
    study = load_study(path)
    sheet = read_sheet(study)
    _require_every_run(study)
    experiment = experiment_of(study, split_study(study, sheet.dataset).calibration)
    runs = choose_runs(experiment, add, None if kind is None else Kind(kind))
    settings = _as_frame(experiment, runs.settings)
    lines = describe_reasons(runs)
    if runs.kind is None:
        return Augmented(None, settings, study.data.path, runs.confirmed, tuple(lines))

    longer = with_runs(sheet, experiment, runs)
    changes = model_changes(config, experiment, runs)
    is_copy = longer.path != study.data.path
    if is_copy:
        new_path = Path(str(config["data"]["path"])).with_name(longer.path.name)
        changes.append(Change("data", "path", new_path.as_posix()))
        changes += [Change("data", key, None) for key in FORMAT_KEYS if key in config["data"]]
    lines += describe_runs(experiment, runs, longer)
    if dry_run:
        lines.append("Nothing was written.")
    else:
        _write(longer.path, None if is_copy else sheet.content, longer.content)
        is_edited = bool(changes) and _edit_study(path, written, changes)
        lines += describe_edit(path, study.data.path, longer.path, changes, is_edited)
    return Augmented(str(runs.kind), settings, longer.path, runs.confirmed, tuple(lines))


def _require_every_run(study: Study) -> None:
    """Refuse a study that holds runs out, since they must reach no choice, or that labels their folds."""
    if study.split.method != "none":
        raise InputError("The next runs are chosen from all the runs so far. Set split: {method: none}.")
    if study.label_columns():
        raise InputError("The new runs would have no fold in the study's column. Set folds: {method: loo}.")


def _as_frame(experiment: Experiment, settings: Floats) -> pd.DataFrame:
    frame = pd.DataFrame(settings, columns=list(experiment.names))
    for name, levels in experiment.runs.predictors.levels.items():
        frame[name] = [levels[int(code)] for code in frame[name]]
    return frame


def _edit_study(path: Path, written: bytes, changes: list[Change]) -> bool:
    """Make the changes in the study file, and tell whether that could be done."""
    changed = with_changes(written, changes, flow)
    if changed is None:
        return False
    try:
        _write(path, written, changed)
    except (InputError, OSError):  # the runs are in the sheet by now, so the user is given the edit
        return False
    return True


def _write(path: Path, before: bytes | None, content: bytes) -> None:
    """Replace a file whole, unless it is no longer as it was read. `before` is None for a new one."""
    target = path.resolve()  # a link goes on pointing to it
    if before is not None and not os.access(target, os.W_OK):
        raise InputError(f"{path} is read-only, so no runs were added. Make it writable, or use --dry-run.")
    for lock in (f"~${target.name}", f".~lock.{target.name}#"):  # Excel's and LibreOffice's
        if target.with_name(lock).exists():
            raise InputError(
                f"{path} is open in a spreadsheet, whose next save would undo the change, so no runs were "
                f"added. Save and close it. If it is closed, delete {lock}."
            )
    with appearing(target) as partial:
        partial.write_bytes(content)
        if (target.read_bytes() if target.exists() else None) != before:
            raise InputError(f"{path} changed while the runs were chosen. Run the same command again.")
        if before is not None:
            shutil.copymode(target, partial)
