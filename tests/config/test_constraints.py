"""Linear constraints, as people write them."""

import numpy as np
import pytest
from pydantic import ValidationError

from calfold.base.constraints import parse_constraints
from calfold.base.errors import InputError
from calfold.config.data import Data

NAMES = ["Oil", "Wax", "Oil phase", "2-propanol", "Time (min)", "Metal"]


def parse(*texts):
    return parse_constraints(texts, NAMES, {"Wax": "g/L"}, ["Metal"])


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Oil + 2*Wax <= 60", [[1, 2, 0, 0, 0, 60]]),
        ("oil+2wax<60", [[1, 2, 0, 0, 0, 60]]),
        ("60 ≥ Oil + 2 × Wax (g/L)", [[1, 2, 0, 0, 0, 60]]),
        ("Oil  phase − Oil >= -1e1", [[1, 0, -1, 0, 0, 10]]),
        ("2-propanol-2*2-propanol <= 2-Oil", [[1, 0, 0, -1, 0, 2]]),
        ("Time (min)/2 + Time <= 3(Oil - .5)", [[-3, 0, 0, 0, 1.5, -1.5]]),
        ("10 ≤ Oil - Wax ≤ 30", [[-1, 1, 0, 0, 0, -10], [1, -1, 0, 0, 0, 30]]),
    ],
)
def test_a_constraint_is_read(text, rows):
    found = parse(text)
    assert np.column_stack([found.weights[:, :5], found.limits]).tolist() == rows
    assert found.texts == (text,) * len(rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Oil + Wx <= 60", '"Wx" is not a factor. Did you mean "Wax"'),
        ("Oils <= 60", '"Oils" is not a factor'),
        ("Oil * Wax <= 60", "not linear"),
        ("Oil / Wax <= 2", "not linear"),
        ("Oil^2 <= 2", "not linear"),
        ("Oil**2 <= 2", "not linear"),
        ("Oil + Wax", "needs <= or >="),
        ("1 <= Oil >= 2", "not both"),
        ("Oil + Wax = 60", "an equality"),
        ("Oil <= 0,5", "no factor or plain number"),
        ("Oil <= 1 000", "a sign is missing"),
        ("Oil Wax <= 1", "a sign is missing"),
        ("Oil <=", "is missing"),
        ("", "is missing"),
        ("(Oil <= 1", "not closed"),
        ("(" * 500 + "Oil <= 1", "too many brackets"),
        ("Oil/0 <= 1", "divides by zero"),
        ("Oil <= 1e999", "too large"),
        ("Oil - Oil <= 1", "bounds no factor"),
        ("Metal <= 1", "Metal has levels"),
    ],
)
def test_a_faulty_constraint_is_refused(text, message):
    with pytest.raises(InputError, match=f"^The constraint .*{message}"):
        parse(text)


def test_names_that_differ_only_in_case_stay_apart():
    assert parse_constraints(["Co - CO <= 0"], ["CO", "Co"]).weights.tolist() == [[-1, 1]]


def test_the_boundary_is_inside_despite_rounding():
    settings = np.array([[0.1, 0.2], [0.1, 0.2001]])
    assert parse_constraints(["A + B <= 0.3"], "AB").hold(settings).tolist() == [True, False]
    assert parse_constraints([], "AB").hold(settings).all()


def test_a_study_checks_its_constraints():
    keys = {"path": "runs.csv", "responses": {"y": ""}, "constraints": "Oil <= Wax"}
    data = Data(**keys, predictors=["Oil", "Wax"])
    assert data.parsed_constraints(["Wax", "Oil"]).weights.tolist() == [[-1, 1]]
    with pytest.raises(ValidationError, match="is not a factor"):
        Data(**keys, predictors=["Oil"])
    with pytest.raises(ValidationError, match="named factors"):
        Data(**keys)
