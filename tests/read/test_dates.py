import random
from datetime import datetime, timedelta

import pytest

import calfold
from calfold.read.cells.dates import possible_dates, read_dates


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-02-13"],
        ["2024/2/1", "20240213"],
        ["1.2.2024", "13.02.24"],
        ["01/02/24", "13/02/24"],
        ["2/1/2024", "Tue 2/13/2024 12:00 AM"],
        ["1 Feb 2024", "February 13th, 2024"],
        ["01-Feb-24", "2024-02-13T00:00:00+01:00"],
        ["45323", "45335.0"],
        ["010224", "130224"],
        ["10224", "130224"],
        ["240201", "240213"],
        ["02012024", "02132024"],
        ["24-02-01", "24-02-13"],
        ["24-Feb-01", "24-Feb-13"],
    ],
)
def test_dates_as_people_type_them(cells):
    assert read_dates([*cells, ""], str) == [datetime(2024, 2, 1), datetime(2024, 2, 13), None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024", "03/04/2024"], "--day-first or --month-first"),
        (["13/02/2024", "02/14/2024"], "cannot have the day first"),
        (["24/05/05", "25/01/05"], "24 May 2005 or 5 May 2024.*--day-first or --year-first"),
        (["040325", "050325"], "--day-first or --month-first or --year-first"),
        (["2025-03-04 10:00 IST", "2025-03-04 10:00 UTC"], "time zone"),
        *(([cell], "not a whole date") for cell in ("1 Feb", "Feb 2024", "7", "31.02.2024", "soon")),
    ],
)
def test_doubtful_dates_are_refused(cells, message):
    with pytest.raises(calfold.InputError, match=message):
        read_dates(cells, str)


@pytest.mark.parametrize(
    ("first", "date"), [("day", (2003, 2, 1)), ("month", (2003, 1, 2)), ("year", (2001, 2, 3))]
)
def test_the_order_can_be_given(first, date):
    assert read_dates(["01/02/03", "010203", "2001-04-05"], str, first) == [
        datetime(*date),
        datetime(*date),
        datetime(2001, 4, 5),
    ]


@pytest.mark.parametrize(
    "cells",
    [
        ["2025-03-04T12:00+02:00", "2025-03-04T11:00Z"],
        ["4 Mar 2025 12:00 CEST", "4 Mar 2025 12:00 CET"],
        ["2025-03-04 12:00 GMT+2", "2025-03-04 06:00 EST"],
        ["2025-03-04 12:00 IST", "2025-03-04 13:00 IST"],
    ],
)
def test_times_are_put_in_one_zone(cells):
    assert read_dates(cells, str) == [datetime(2025, 3, 4, 12), datetime(2025, 3, 4, 13)]


@pytest.mark.parametrize(
    "pattern", ["%d/%m/%y", "%m/%d/%y", "%y-%m-%d", "%d%m%y", "%y%m%d", "%d.%m.%Y %H:%M"]
)
def test_a_column_is_read_rightly_or_refused(pattern):
    generator = random.Random(0)
    n_read = 0
    for _ in range(40):
        start = datetime(2015, 1, 1) + timedelta(generator.randrange(4000))
        step = generator.choice([1, 3, 7, 30, 91])
        dates = [start + timedelta(step * index) for index in range(generator.randint(2, 20))]
        cells = [date.strftime(pattern) for date in dates]
        assert dates in possible_dates(cells)
        if len(possible_dates(cells)) == 1:
            assert read_dates(cells, str) == dates
            n_read += 1
    assert n_read >= 20


@pytest.mark.parametrize("cells", [["2019", "2020"], ["M1", "M2"], ["1.5", "12.25"], ["", "NA"], ["May"]])
def test_other_columns_hold_no_dates(cells):
    assert possible_dates(cells) == []
