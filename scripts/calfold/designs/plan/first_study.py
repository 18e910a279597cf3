"""Work out a first study for a table, with the alternatives that would run as well."""

from dataclasses import dataclass, replace

from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.designs.plan.proposal import propose
from calfold.methods.study import study_from_mapping
from calfold.read.data_keys.hints import SurveyHints
from calfold.read.survey import Survey, survey
from calfold.split.laboratory import laboratory_notes
from calfold.validate.dry_run import Config, split_study, works

_MOST_GROUPS_TRIED = 3


@dataclass(frozen=True)
class FirstStudy:
    """What `calfold init` proposes."""

    config: Config
    survey: Survey
    other_groups: list[str]  # columns whose labels repeat, but for the one that the study is grouped by
    usable_group: str | None  # the first of those with which the study would run
    own_split: Config | None  # a section that splits as a column of the table does, if it would run
    notes: tuple[str, ...]  # on the data


def propose_study(source: Source, hints: SurveyHints, given: Config) -> tuple[Config, Survey]:
    """Survey a table, and complete the `given` sections. Text factors give way where the rows are too few."""
    found = survey(source, hints)
    try:
        return _propose(found, given), found
    except InputError:
        predictors = found.dataset.predictors
        if "predictors" in hints.stated or not 0 < len(predictors.levels) < len(predictors.names):
            raise
    found = survey(source, replace(hints, text_factors=False))
    return _propose(found, given), found


def propose_first_study(source: Source, hints: SurveyHints, name: str) -> FirstStudy:
    """Propose a study for a table, and find the other groups and the split that it offers."""
    config, found = propose_study(source, hints, {"name": name})
    other_groups = [column for column in found.groups if column != found.data.get("group")]
    usable_group = _first_usable_group(config, found, other_groups)
    notes = found.dataset.notes
    if any(found.dataset.duplicates.values()):
        split = split_study(study_from_mapping(config, None), found.dataset)
        notes += tuple(note.text for note in laboratory_notes(split))
    return FirstStudy(config, found, other_groups, usable_group, _own_split(config, found), notes)


def _propose(found: Survey, given: Config) -> Config:
    return propose(given | {"data": found.data}, found.dataset, found.block)


def _first_usable_group(config: Config, found: Survey, columns: list[str]) -> str | None:
    for column in columns[:_MOST_GROUPS_TRIED]:
        grouped = config["data"] | {"group": column}
        if works(config | {"data": grouped}, found.dataset):
            return column
    return None


def _own_split(config: Config, found: Survey) -> Config | None:
    if not found.split:
        return None
    column, mark = found.split
    section = {"method": "column", "column": column, "prediction": mark}
    return section if works(config | {"split": section}, found.dataset) else None
