import numpy as np
import pytest
from numpy.testing import assert_array_equal

from calfold.read.cells.numbers import Decimal, parse_cells, parse_number

ODD = [
    "",
    "1_0",
    "inf",
    "nan",
    "1e999",
    "1.234",
    "1,234",
    "1 234,5",
    "2\0003",
    "−1",
    " 7\n",
    "n.d.",
    2.5,
    "١٢",
]


@pytest.mark.parametrize("decimal", [Decimal(mark, declared) for mark in ".," for declared in (False, True)])
@pytest.mark.parametrize("odd", ["0", *ODD])
def test_a_row_reads_as_its_cells_do_one_by_one(decimal, odd):
    plain = [
        repr(value).replace(".", decimal.mark) for value in np.random.default_rng(0).normal(size=5).tolist()
    ]
    cells = [*plain[:2], odd, *plain[2:]]
    assert_array_equal(parse_cells(cells, decimal), [parse_number(cell, decimal) for cell in cells])


def test_no_cells():
    assert parse_cells([], Decimal(",")).shape == (0,)
