"""A linear model or a surface as a workbook of live formulas."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from calfold.base.wording import labelled, printable
from calfold.calibration.stored import ModelFile
from calfold.methods.fitted import regressors_of
from calfold.methods.linear import Linear
from calfold.methods.transforms import TRANSFORMS
from calfold.service.export.about import FOR_PROGRAMS
from calfold.service.export.check import check_outputs, tolerance
from calfold.service.export.coefficients import raw_equation, why_not_linear
from calfold.service.export.examples import Examples, make_examples
from calfold.service.export.formulas import FIRST_ROW, SAMPLE, Cells, Working, literal
from calfold.service.export.outputs import (
    OUTPUT_NAMES,
    NotExportable,
    Outputs,
    input_columns,
    input_names,
    trace_outputs,
)

_HEADERS = (*OUTPUT_NAMES, "note", "sample")  # the inputs follow, so that an ID can be pasted with them
_HEADER_ROW = 4  # as the spreadsheet counts
_MOST_INPUTS = 16_384 - len(_HEADERS) - 1  # a sheet's width, less a column that must stay empty
_MOST_CELLS = 1_000_000  # of one sample's formulas, and of the constants
_FORMULAS = 100_000  # for all samples together: more would make the workbook slow
_SAMPLES = (3, 100)  # the fewest and the most
_CHECKED_EXAMPLES = 2
_LAST_COLUMN = "XFD"


@dataclass(frozen=True)
class _Traced:
    """A sample's formulas on Working, of which the first take its inputs."""

    working: Working
    outputs: dict[str, str]  # the cell of each


def build_workbook(model: ModelFile, about: Mapping[str, str]) -> bytes:
    """Return the .xlsx file."""
    traced = _trace(model)
    examples = make_examples(model)
    samples = int(np.clip(_FORMULAS // len(traced.working.formulas), *_SAMPLES))
    file = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(file, options) as book:
        writer = _Writer(book, model, traced)
        writer.write_predict(samples, about)
        writer.write_about(about)
        if not why_not_linear(model.calibration):
            writer.write_coefficients(_checked_equation(model, examples))
        writer.write_check(examples)
        writer.write_working()
    return file.getvalue()


def _trace(model: ModelFile) -> _Traced:
    """Trace the model's predicting code to formulas."""
    if not all(isinstance(each.regression, Linear) for each in regressors_of(model.calibration.model)):
        raise NotExportable(
            f"The method {model.info.method} is none of calfold's linear ones, so a workbook cannot hold it."
        )
    p = len(input_names(model))
    if p > _MOST_INPUTS:
        raise NotExportable(f"The model takes {p:,} values, and a sheet has room for {_MOST_INPUTS:,}.")
    working = Working()
    x: Any = Cells(np.array([[f"input {index}" for index in range(p)]], dtype=object), working).placed()
    outputs = trace_outputs(model, x)
    cells = {name: getattr(outputs, name).placed().formulas.item() for name in OUTPUT_NAMES}
    size = max(len(working.formulas), sum(map(len, working.constants)))
    if size > _MOST_CELLS:
        raise NotExportable(f"A workbook would need {size:,} cells, and the limit is {_MOST_CELLS:,}.")
    return _Traced(working, cells)


def _checked_equation(model: ModelFile, examples: Examples) -> Linear:
    """Find the equation for the inputs, and refuse it unless it gives the examples' predictions."""
    expected = examples.outputs
    predicted = np.isfinite(expected.prediction)
    columns = input_columns(model)
    own = raw_equation(model.calibration, examples.x[predicted][:, np.argsort(columns)])
    equation = Linear(own.centre[columns], own.coefficients[columns], own.y_mean)
    z = equation.intercept + examples.x @ equation.coefficients
    prediction = np.where(predicted, TRANSFORMS[model.calibration.transform].inverse(z), np.nan)
    check_outputs(Outputs(prediction, expected.lower, expected.upper, expected.outside), model, examples)
    return equation


class _Writer:
    """Fills a workbook's sheets. Each sample of Predict or Check gets a column of Working.

    Formulas find a sample by its place under the header. They then stay right if rows are sorted, moved or
    deleted, where a plain reference would give one sample the result of another.
    """

    def __init__(self, book: Any, model: ModelFile, traced: _Traced) -> None:
        self.book = book
        self.model = model
        self.traced = traced
        self.names = input_names(model)
        self.levels = model.calibration.takes.levels
        self.samples: list[tuple[str, int]] = []  # the sheet and place of each so far
        self.bold = book.add_format({"bold": True})
        self.header = book.add_format({"bold": True, "bottom": 1})
        self.entry = book.add_format({"bg_color": "#FFF9E5"})
        self.text_entry = book.add_format({"bg_color": "#FFF9E5", "num_format": "@"})
        self.alarm = book.add_format({"bold": True, "font_color": "#B00020"})

    def write_predict(self, samples: int, about: Mapping[str, str]) -> None:
        """Write the sheet into which samples are pasted."""
        sheet = self._sheet_of_samples("Predict", "Paste or type one sample in each yellow row, whole.")
        condemned = about["verdict"] == "not usable"
        summary = f"{about['model']}: {about['error']}. Verdict: {about['verdict']}."
        sheet.write_string(2, 0, printable(summary), self.alarm if condemned else None)
        given = f"COUNTA(INDEX(${xl_col_to_name(len(_HEADERS))}:${_LAST_COLUMN},ROW(),0))"
        whole = f"{given}={len(self.names)}"
        self._write_results(sheet, samples, whole)
        for row in range(_HEADER_ROW + 1, _HEADER_ROW + 1 + samples):
            note = (
                f'IF({given}=0,"",IF(NOT({whole}),"needs {len(self.names)} values, in the yellow cells",'
                f'IF(A{row}="","failed: flat, or a value is unusable",'
                f'IF(D{row},"unlike the calibration: do not trust",""))))'
            )
            _write_formula(sheet, row, _HEADERS.index("note"), note)
            sheet.write_blank(row - 1, _HEADERS.index("sample"), None, self.text_entry)
            for column, name in enumerate(self.names, start=len(_HEADERS)):
                sheet.write_blank(
                    row - 1, column, None, self.text_entry if name in self.levels else self.entry
                )
        for column, name in enumerate(self.names, start=len(_HEADERS)):
            if name in self.levels:
                choice = {"validate": "list", "source": f"={self._range_of_levels(name)}"}
                sheet.data_validation(_HEADER_ROW, column, _HEADER_ROW + samples - 1, column, choice)
        outside = {"type": "formula", "criteria": f'=$E{_HEADER_ROW + 1}<>""', "format": self.alarm}
        sheet.conditional_format(_HEADER_ROW, 0, _HEADER_ROW + samples - 1, _HEADERS.index("note"), outside)
        sheet.write_string(_HEADER_ROW + samples, 0, "Rows below this line are not predicted.", self.bold)

    def write_about(self, about: Mapping[str, str]) -> None:
        """Write what the model is."""
        sheet = self.book.add_worksheet("About")
        sheet.set_column(0, 0, 20)
        lines = {key: value for key, value in about.items() if value and key not in FOR_PROGRAMS}
        if reason := why_not_linear(self.model.calibration):
            lines["coefficients"] = f"None for the raw values: {reason}."
        for row, (key, value) in enumerate(lines.items()):
            sheet.write_string(row, 0, key, self.bold)
            sheet.write_string(row, 1, printable(value))

    def write_coefficients(self, equation: Linear) -> None:
        """Write the intercept and the coefficients for the raw values."""
        sheet = self.book.add_worksheet("Coefficients")
        sheet.set_column(0, 1, 22)
        sheet.write_row(0, 0, ["term", "coefficient"], self.header)
        terms = zip(["intercept", *self.names], [equation.intercept, *equation.coefficients], strict=True)
        for row, (name, value) in enumerate(terms, start=1):
            sheet.write_string(row, 0, printable(name))
            sheet.write_number(row, 1, value)
        response = labelled(self.model.info.response, self.model.info.unit)
        result = TRANSFORMS[self.model.calibration.transform].words.format(response)
        sheet.write_string(0, 3, printable(f"{result} = intercept + sum of coefficient × raw value."))
        sheet.write_string(1, 3, "They are for other software. Editing them does not change Predict.")

    def write_check(self, examples: Examples) -> None:
        """Write made-up samples, with a formula that compares their results with those of `predict`."""
        sheet = self._sheet_of_samples("Check", "Made-up samples, to check this spreadsheet program by.")
        predictions = examples.outputs.prediction
        predicted = np.flatnonzero(np.isfinite(predictions))
        inside_first = np.argsort(examples.outputs.outside[predicted], kind="stable")
        chosen = predicted[inside_first[:_CHECKED_EXAMPLES]]
        self._write_results(sheet, len(chosen), "TRUE")
        for row, index in enumerate(chosen, start=_HEADER_ROW + 1):
            difference = f"ABS(A{row}-{literal(float(predictions[index]))})"
            agrees = f"IFERROR({difference}<={literal(tolerance(self.model, examples))},FALSE)"
            note = f'IF({agrees},"agrees with calfold","DIFFERS from calfold")'
            _write_formula(sheet, row, _HEADERS.index("note"), note)
            sheet.write_string(row - 1, _HEADERS.index("sample"), f"example {row - _HEADER_ROW}")
            for column, (name, value) in enumerate(zip(self.names, examples.x[index], strict=True)):
                if name in self.levels:
                    sheet.write_string(row - 1, len(_HEADERS) + column, self.levels[name][int(value)])
                else:
                    sheet.write_number(row - 1, len(_HEADERS) + column, value)

    def write_working(self) -> None:
        """Write each sample's column of formulas, and the constants and levels that they refer to."""
        sheet = self.book.add_worksheet("Working")
        sheet.set_column(0, len(self.samples), 14)
        sheet.write_string(0, 0, "The arithmetic, in a column for each sample. An empty row shows #N/A here.")
        sheet.freeze_panes(FIRST_ROW - 1, 1)
        sheet.write_column(FIRST_ROW - 1, 0, map(printable, self.names))
        for name, cell in self.traced.outputs.items():
            sheet.write_string(int(cell.removeprefix(SAMPLE)) - 1, 0, name)
        traced = self.traced.working.formulas[len(self.names) :]
        for column, (source, place) in enumerate(self.samples, start=1):
            sheet.write_string(FIRST_ROW - 2, column, f"{source} {place}", self.header)
            inputs = [self._input(source, place, index) for index in range(len(self.names))]
            letter = xl_col_to_name(column)
            for row, formula in enumerate([*inputs, *traced], start=FIRST_ROW):
                _write_formula(sheet, row, column, formula.replace(SAMPLE, letter))

        constants = self.book.add_worksheet("Constants")
        for column, values in enumerate(self.traced.working.constants):
            constants.write_column(0, column, values)
        if self.levels:
            levels = self.book.add_worksheet("Levels")
            for column, (name, labels) in enumerate(self.levels.items()):
                levels.write_string(0, column, printable(name), self.header)
                for row, label in enumerate(labels, start=1):
                    levels.write_string(row, column, label)

    def _sheet_of_samples(self, name: str, instruction: str) -> Any:
        """Add a sheet with the headers of the results and the inputs."""
        info = self.model.info
        sheet = self.book.add_worksheet(name)
        sheet.write_string(0, 0, printable(labelled(info.response, info.unit)), self.bold)
        sheet.write_string(1, 0, instruction)
        for column, header in enumerate([*_HEADERS, *self.names]):
            sheet.write_string(_HEADER_ROW - 1, column, printable(header), self.header)
        sheet.set_column(0, len(_HEADERS) + len(self.names) - 1, 11)
        sheet.set_column(_HEADERS.index("note"), _HEADERS.index("note"), 36)
        sheet.freeze_panes(_HEADER_ROW, len(_HEADERS))
        return sheet

    def _write_results(self, sheet: Any, samples: int, whole: str) -> None:
        """Give the sheet's samples their columns of Working, and show the results where `whole` holds."""
        first = xl_col_to_name(len(self.samples) + 1)
        self.samples += [(sheet.name, place) for place in range(1, samples + 1)]
        last = xl_col_to_name(len(self.samples))
        for column, (name, cell) in enumerate(self.traced.outputs.items()):
            results = f"Working!{cell.replace(SAMPLE, f'${first}$')}:{cell.replace(SAMPLE, f'${last}$')}"
            on_error = "TRUE" if name == "outside" else '""'
            result = f"IFERROR(INDEX({results},1,ROW()-ROW($F${_HEADER_ROW})),{on_error})"
            for place in range(1, samples + 1):
                _write_formula(sheet, _HEADER_ROW + place, column, f'IF({whole},{result},"")')

    def _input(self, source: str, place: int, index: int) -> str:
        """Return the formula that reads one value: a number, or else an error; or a level's code."""
        letter = xl_col_to_name(len(_HEADERS) + index)
        cell = f"INDEX({source}!{letter}:{letter},ROW({source}!$F${_HEADER_ROW})+{place})"
        if self.names[index] not in self.levels:
            return f"IF(ISNUMBER({cell}),{cell},NA())"
        # MATCH would take * and ? for wildcards. The first level is in row 2, and its code is 0.
        levels = self._range_of_levels(self.names[index])
        return f"SUMPRODUCT((LOWER(TRIM({levels}))=LOWER(TRIM({cell})))*ROW({levels}))-2"

    def _range_of_levels(self, name: str) -> str:
        letter = xl_col_to_name(list(self.levels).index(name))
        return f"Levels!${letter}$2:${letter}${len(self.levels[name]) + 1}"


def _write_formula(sheet: Any, row: int, column: int, formula: str) -> None:
    """Write a formula into a row as the spreadsheet counts it. It has no stored result, so it is computed."""
    sheet.write_formula(row - 1, column, f"={formula}", None, "")
