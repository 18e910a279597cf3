"""Write the result tables and the stored models."""

from pathlib import Path
from typing import IO

import pandas as pd

from calfold.base.cells import as_text
from calfold.base.format import model_file, service_file, slugs
from calfold.calibration.stored import dump_model
from calfold.methods.study import Study
from calfold.results.results import Results
from calfold.service.model import StoredModel

_WRITTEN_IF_EMPTY = ("summary", "metrics", "predictions", "candidates", "samples", "suspects", "notes")


def write_csv(table: pd.DataFrame, target: Path | IO[str]) -> None:
    """Write a table at full precision, with an apostrophe before any text that could become a formula."""
    table = table.rename(columns=as_text)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = _guard_formulas(table[name])
    table.to_csv(target, index=False, lineterminator="\n")


def _guard_formulas(column: pd.Series) -> pd.Series:
    """Put an apostrophe before each cell that a spreadsheet would take for a formula."""
    guarded = {cell: as_text(cell) for cell in column.unique() if as_text(cell) is not cell}
    if not guarded:
        return column
    return column.map(lambda cell: guarded.get(cell, cell))


def written_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Return the tables that a version holds, by name: those with rows, and a few that are always there."""
    tables = results.tables.by_name()
    return {name: table for name, table in tables.items() if len(table) or name in _WRITTEN_IF_EMPTY}


def write_tables(results: Results, folder: Path) -> None:
    """Write each table that has rows as a CSV file, and each model as a JSON file."""
    for name, table in written_tables(results).items():
        write_csv(table, folder / f"{name}.csv")
    for name, stored in models_by_path(results).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dump_model(stored), encoding="utf-8", newline="\n")


def models_by_path(results: Results) -> dict[str, StoredModel]:
    """Return the validated models and those for service, by the paths of their files within a version."""
    study = results.study
    models = {model_path(study, *key): model for key, model in results.models.items()}
    models |= {service_path(study, response): model for response, model in results.for_service.items()}
    return {path: model for path, model in models.items() if model.can_be_stored}


def service_path(study: Study, response: str) -> str:
    """Return the path of a response's model for service within a version."""
    return service_file(slugs(study.data.responses)[response])


def model_path(study: Study, response: str, model: str) -> str:
    """Return the path of a model's file within a version."""
    return model_file(slugs(study.data.responses)[response], slugs(study.models)[model])
