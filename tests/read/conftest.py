import pytest
import xlsxwriter

from calfold.config.data import Data
from calfold.read.cells import grid
from calfold.read.study_data import read_dataset


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        """Text, bytes, or {sheet: rows} for a workbook."""
        path = tmp_path / name
        if isinstance(content, dict):
            with xlsxwriter.Workbook(path) as workbook:
                for title, rows in content.items():
                    sheet = workbook.add_worksheet(title)
                    for number, row in enumerate(rows):
                        sheet.write_row(number, 0, row)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    def read(table, response="fat", prediction=None, prediction_sheet=None, reserved=(), **keys):
        path = write(table) if isinstance(table, str | bytes | dict) else table
        data = Data.model_validate({"path": path, "responses": {response: ""}, **keys})
        return read_dataset(data, prediction, prediction_sheet, reserved)

    return read


@pytest.fixture(params=[False, True], ids=["small", "large"])
def _either_parser(request, monkeypatch):
    monkeypatch.setattr(grid, "_LARGE_BYTES", 0 if request.param else 10**9)
