"""Work out a first study for a data file, with the alternatives that would run as well."""

from dataclasses import dataclass, replace

from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.designs.plan.proposal import propose
from calfold.read.survey import Survey, SurveyHints, survey
from calfold.validate.dry_run import Config, works

_MOST_GROUPS_TRIED = 3


@dataclass(frozen=True)
class FirstStudy:
    """What `calfold init` proposes."""

    config: Config
    survey: Survey
    other_groups: list[str]  # columns whose labels repeat, but for the one that the study is grouped by
    usable_group: str | None  # the first of those with which the study would run
    own_split: Config | None  # a section that splits as a column of the table does, if it would run


def propose_first_study(source: Source, hints: SurveyHints, name: str) -> FirstStudy:
    """Survey a table, and propose a study for it. Text factors give way where the rows are too few."""
    found = survey(source, hints)
    try:
        config = _propose(found, name)
    except InputError:
        predictors = found.dataset.predictors
        if not 0 < len(predictors.levels) < len(predictors.names):
            raise
        found = survey(source, replace(hints, text_factors=False))
        config = _propose(found, name)
    other_groups = [column for column in found.groups if column != found.data.get("group")]
    usable_group = _first_usable_group(config, found, other_groups)
    return FirstStudy(config, found, other_groups, usable_group, _own_split(config, found))


def _propose(found: Survey, name: str) -> Config:
    return propose({"name": name, "data": found.data}, found.dataset, found.block)


def _first_usable_group(config: Config, found: Survey, columns: list[str]) -> str | None:
    for column in columns[:_MOST_GROUPS_TRIED]:
        grouped = found.data | {"group": column}
        if works(config | {"data": grouped}, found.dataset):
            return column
    return None


def _own_split(config: Config, found: Survey) -> Config | None:
    if not found.split:
        return None
    column, mark = found.split
    section = {"method": "column", "column": column, "prediction": mark}
    return section if works(config | {"split": section}, found.dataset) else None
