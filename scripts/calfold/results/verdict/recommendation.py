"""The best setting, which is recommended only if the verdicts say that its models predict."""

from collections.abc import Mapping
from dataclasses import replace

from calfold.base.names import find_name
from calfold.designs.optimise.best_setting import WinningModel, find_best_setting
from calfold.results.results import Results
from calfold.results.tables.builder import TableBuilder
from calfold.results.tables.records import records
from calfold.results.verdict.notes import note_rows, note_table
from calfold.results.verdict.status import Status
from calfold.results.verdict.verdict import with_verdicts


def unpredictable_goals(results: Results) -> dict[str, Status]:
    """Return the verdict of each response that has a goal, and no model that predicts it."""
    optimise = results.study.optimise
    verdicts = {row["response"]: Status(row["verdict"]) for row in records(results.tables.verdicts)}
    if optimise is None or not verdicts:
        return {}
    goals = [find_name(name, verdicts, "optimise.goals") for name in optimise.goals]
    return {name: verdicts[name] for name in goals if not verdicts[name].predicts}


def with_best_setting(results: Results, winners: Mapping[str, WinningModel]) -> Results:
    """Fill the tables of the best setting, once the models have their verdicts."""
    recommended = not unpredictable_goals(results)
    best = find_best_setting(results.study, results.predictors, winners, recommended)
    builder = TableBuilder()
    builder.add("optimisation", map(vars, best.rows), recommended=recommended)
    builder.add("alternatives", map(vars, best.alternatives))
    tables = replace(
        results.tables,
        optimisation=builder.table("optimisation"),
        alternatives=builder.table("alternatives"),
        notes=note_table([*records(results.tables.notes), *note_rows(best.notes)]),
    )
    return with_verdicts(replace(results, tables=tables))
