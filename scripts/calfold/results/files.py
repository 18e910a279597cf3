"""Write the result tables and the stored models."""

from pathlib import Path
from typing import IO

import pandas as pd

from calfold.base.cells import as_text
from calfold.base.format import slugs
from calfold.calibration.stored import dump_model
from calfold.methods.study import Study
from calfold.results.results import Results

_ALWAYS = ("summary", "metrics", "predictions", "candidates", "samples", "notes")


def write_csv(table: pd.DataFrame, target: Path | IO[str]) -> None:
    """At full precision, with an apostrophe before any text that could become a formula."""
    table = table.rename(columns=as_text)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        risky = {cell: as_text(cell) for cell in table[name].unique() if as_text(cell) is not cell}
        if risky:
            table[name] = table[name].map(lambda cell, risky=risky: risky.get(cell, cell))
    table.to_csv(target, index=False, lineterminator="\n")


def write_tables(results: Results, folder: Path) -> None:
    for name, table in results.tables.by_name().items():
        if len(table) or name in _ALWAYS:
            write_csv(table, folder / f"{name}.csv")
    for (response, model), stored in results.models.items():
        path = folder / model_path(results.study, response, model)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dump_model(stored), encoding="utf-8", newline="\n")


def model_path(study: Study, response: str, model: str) -> str:
    return f"models/{slugs(study.data.responses)[response]}/{slugs(study.models)[model]}.json"
