"""tables.xlsx: the result tables in one workbook, at full precision."""

import math
from pathlib import Path
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from calfold.results.files import written_tables
from calfold.results.results import Results

MOST_CELLS = 500_000  # in a sheet; also keeps it under Excel's 1,048,576 rows
_WIDEST_COLUMN = 70  # characters
_CONTENTS = {
    "verdicts": "Whether each response's model is usable, and what to check",
    "acceptance": "Each limit under accept, with its value and whether it passed",
    "summary": "Each model at its chosen setting",
    "metrics": "Every metric, with its source, unit, n and 95% interval",
    "predictions": "Every fitted value and prediction",
    "metrics_by": "The metrics for each value of data.by",
    "learning": "The RMSECV with growing shares of the training samples",
    "candidates": "Every setting that was tried",
    "samples": "The block and fold of each row, or why it was left out",
    "suspects": "The samples that were set aside or named, and the likely cause",
    "notes": "Warnings and remarks",
    "blocks": "The reference values of each block",
    "scores": "Principal component scores of both blocks",
    "rules": "What each selection rule would choose",
    "stability": "The choices in the outer folds of double cross-validation",
    "permutations": "The RMSECV of each shuffle",
    "contributions": "The error without each spectrum and covariate",
    "members": "The candidates of a blend, with their RMSECV and weights",
    "comparisons": "Paired comparisons with the winner and with the mean",
    "diagnostics": "Leverage, T², Q and flags",
    "limits": "The limits of T² and Q",
    "coefficients": "Coefficients, their intervals, and VIP",
    "anova": "Analysis of variance",
    "optimum": "The stationary point",
    "path": "The paths of steepest ascent and descent",
    "effects": "The effects of a two-level design, and their margins",
    "aliases": "The terms that the design cannot tell apart",
    "screening": "The probability that each term is active",
    "adequacy": "Residual sd, C.V. and adequate precision",
    "boxcox": "The Box–Cox profile",
    "optimisation": "The best setting, and what to expect there",
    "alternatives": "Other local optima of the desirability",
    "scorings": "How often the prediction block has been scored",
}


def write_workbook(results: Results, path: Path) -> None:
    """Write a sheet of contents, and then one for each table of the version that is not too large."""
    tables = written_tables(results)
    if "scorings" in tables:  # the samples' fingerprints mean nothing to a reader, and can outgrow a cell
        tables["scorings"] = tables["scorings"].drop(columns="samples")
    sheets = {"contents": _contents(tables), **tables}
    try:
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "strings_to_urls": False}) as workbook:
            bold = workbook.add_format({"bold": True, "bottom": 1})
            for name, table in sheets.items():
                if table.size <= MOST_CELLS:
                    _fill_sheet(workbook.add_worksheet(name), table, bold)
    except FileCreateError as error:
        raise error.args[0] from None  # the OSError, such as a full disk


def _contents(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """List the tables, with what each holds."""
    rows = []
    for name, table in tables.items():
        note = f"Too large for a workbook: open {name}.csv" if table.size > MOST_CELLS else ""
        rows.append({"table": name, "rows": len(table), "holds": _CONTENTS[name], "note": note})
    return pd.DataFrame(rows)


def _fill_sheet(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    sheet.write_row(0, 0, table.columns, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for column, (name, values) in enumerate(table.items()):
        cells = values.tolist()
        sheet.set_column(column, column, _column_width(str(name), cells))
        _fill_column(sheet, column, cells)


def _column_width(name: str, cells: list[Any]) -> int:
    """Return a width, in characters, that fits the header and the texts among the first cells."""
    longest = max((len(cell) for cell in cells[:200] if isinstance(cell, str)), default=8)
    header = len(name) + 2  # with the filter's button
    return min(max(longest, header) + 2, _WIDEST_COLUMN)


def _fill_column(sheet: Any, column: int, cells: list[Any]) -> None:
    """Write each cell as its own type, so that text stays text. What is missing stays empty."""
    for row, cell in enumerate(cells, start=1):
        if isinstance(cell, str):
            if cell.startswith("<r>"):  # XlsxWriter would take this for its own markup
                sheet.write_rich_string(row, column, "<", "r", cell[2:])
            elif cell:
                sheet.write_string(row, column, cell)
        elif isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif cell is not None and cell is not pd.NA and math.isfinite(cell):
            sheet.write_number(row, column, cell)
