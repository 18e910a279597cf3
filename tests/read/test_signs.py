import math

import pytest

from calfold.base.errors import InputError
from calfold.read.cells.numbers import COMMA, POINT, parse_cells, parse_number
from calfold.read.dataset import Predictors
from calfold.read.new_samples import read_new_samples

FACTORS = Predictors(("A", "B"), "named")


@pytest.mark.parametrize(
    ("cell", "decimal", "value"),
    [
        ("–1.5", POINT, -1.5),
        ("−1,5e–3", COMMA, -0.0015),
        ("‑2", POINT, -2),
        ("67.4%", POINT, 67.4),
        ("40 (−1)", POINT, 40),
        ("–1,68(33,2)", COMMA, -1.68),
        ("–0,5\u00a0%", COMMA, -0.5),
        ("1,234.5 %", POINT, 1234.5),
    ],
)
def test_signs(cell, decimal, value):
    assert parse_number(cell, decimal) == value
    assert parse_cells(["1", cell], decimal).tolist() == [1, value]


@pytest.mark.parametrize(
    "cell", ["5–10", "–", "%", "5%%", "%5", "––1", "<5%", "1,234%", "40 (5)", "(1)", "1 (a)", "1 (2) (1)"]
)
def test_what_is_no_number(cell):
    assert math.isnan(parse_number(cell, POINT))
    assert math.isnan(parse_cells(["1", cell], POINT)[1])


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize(
    "rows",
    [
        "a,–1.5,20%,67.4%\nb,2,–3.5%,−1%\n",
        "a,−1.5,20,67.4 %\nb,2,−3.5,-1%\n",
        "a,-1.5,20,67.4\nb,2,-3.5,–1\n",
    ],
)
@pytest.mark.parametrize("european", [False, True])
def test_signs_in_predictors_and_responses(read, rows, european):
    text = "sample,900,910,fat\n" + rows
    dataset = read(text.replace(",", ";").replace(".", ",") if european else text)
    assert dataset.X.tolist() == [[-1.5, 20], [2, -3.5]]
    assert dataset.references["fat"].tolist() == [67.4, -1]


@pytest.mark.usefixtures("_either_parser")
@pytest.mark.parametrize(("usual", "odd"), [("67.4%", "0.674"), ("0.674", "67.4%")])
@pytest.mark.parametrize("at", [0, 5400])
def test_new_samples_that_mix_per_cent_and_fractions(write, usual, odd, at):
    cells = [usual] * 5401
    cells[at] = odd
    path = write("A,B\n" + "".join(f"{row % 7},{cell}\n" for row, cell in enumerate(cells)))
    [fault] = [fault for batch in read_new_samples(path, FACTORS) for fault in batch.faults.values()]
    assert f'row {at + 2}, column B: "{odd}" stands in a column with "{usual}"' in fault


def test_a_response_that_mixes_per_cent_and_fractions(read):
    text = "sample,900,910,fat\na,1,2,67.4%\nb,2,5,{}\nc,4,1,59%\n"
    with pytest.raises(InputError, match=r'row 3 \(sample b\), column fat: "0.713" stands in a column with'):
        read(text.format(0.713))
    assert read(text.format(71.3)).references["fat"].tolist() == [67.4, 71.3, 59]
