"""A response among the predictors, and laboratory columns beside a spectrum without a header."""

import re

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.cells.strays import confirm_strays
from calfold.read.survey import SurveyHints, survey

CONVERSIONS = {
    "itself": lambda y: y,
    "single precision": lambda y: (2.54 * y).astype(np.float32),
    "offset": lambda y: (1.8 * y + 32).round(1),
    "complement": lambda y: 100 - y,
    "whole numbers": np.round,
    "three digits": lambda y: np.array([float(f"{0.4536 * value:.3g}") for value in y]),
    "reciprocal": lambda y: (235.2 / y).round(2),
    "logarithm": lambda y: np.log10(y).round(3),
    "one mistyped": lambda y: 10 * y + 40 * (np.arange(len(y)) == 3),
}
QUICK = {"models": {"pls": {"method": "pls", "max_components": 2}}, "checks": {"permutations": 0}}


def samples(n=30, p=40):
    rng = np.random.default_rng(0)
    y = rng.uniform(10, 45, n).round(2)
    axis = np.linspace(0, 3, p)
    X = 0.4 + np.outer(y / 200, np.sin(axis)) + np.outer(rng.normal(0, 0.02, n), axis)
    return (X + rng.normal(0, 0.002, X.shape)).round(5), y


def as_csv(X, y):
    table = pd.DataFrame(X, columns=900 + 2 * np.arange(X.shape[1]))
    return table.assign(fat=y).to_csv(index=False)


@pytest.mark.parametrize("convert", CONVERSIONS.values(), ids=CONVERSIONS)
def test_a_copy_among_the_wavelengths_stops_the_study_and_shows_no_reference(read, convert):
    X, y = samples()
    X[:, 7] = convert(y)
    with pytest.raises(InputError, match='"914" is the response "fat"') as refusal:
        read(as_csv(X, y))
    assert re.findall(r"\d+", str(refusal.value)) == ["914"]
    assert read(as_csv(X, y), measured=["914"]).X.shape == (30, 40)


@pytest.mark.parametrize("place", [0, 20, 40])
def test_y_left_inside_an_array(place):
    X, y = samples()
    X = np.insert(X, place, y, axis=1)
    with pytest.raises(InputError, match=f"column {place + 1}.* is the response"):
        calfold.calibrate(X, y)
    with pytest.raises(InputError, match="is the response"):
        calfold.Calibrator("pls").fit(X, y)


def test_init_leaves_a_copy_out_of_an_ordinary_table_and_a_study_cannot_list_it(shared, read, write):
    cars = pd.read_csv(shared / "data/designs/mpg.csv").dropna()
    cars["litres"] = (235.2 / cars["mpg"]).round(1)
    path = write(cars.to_csv(index=False))
    assert survey(Source(path=path), SurveyHints(["mpg"])).left_out["litres"] == "it is mpg in other units"
    with pytest.raises(InputError, match='"litres" is the response'):
        read(path, "mpg", predictors=["weight", "litres"])
    with pytest.raises(InputError, match='"litres" is the response'):
        calfold.calibrate(cars[["weight", "litres"]], cars["mpg"])


@pytest.mark.parametrize(
    "standards", [np.arange(8) * 2.0, np.repeat([1, 2, 5, 10, 20, 50], 3), np.geomspace(1, 80, 9).round(2)]
)
@pytest.mark.parametrize(("noise", "predictors"), [(3e-4, ["signal"]), (2e-3, ["signal", "room"])])
def test_a_good_calibration_curve_is_no_copy(read, standards, noise, predictors):
    for seed in range(10):
        errors, room = np.random.default_rng(seed).normal(size=(2, len(standards)))
        signal = (0.004 + standards / standards.max() + noise * errors).round(4)
        table = pd.DataFrame({"fat": standards, "signal": signal, "room": room})
        assert len(read(table.to_csv(index=False), predictors=predictors).X) == len(standards)


def test_a_band_that_obeys_beers_law_exactly_is_no_copy(read):
    _, y = samples()
    assert read(as_csv(np.outer(y, np.hanning(40)), y)).X.shape == (30, 40)


def test_filip_is_no_copy(read, shared):
    assert len(read(shared / "data/filip.csv", "y", predictors=["x"]).X) == 82


def test_laboratory_columns_beside_a_headerless_spectrum(read, shared):
    dataset = read(shared / "cases/headerless-lab-columns.csv", "column 43")
    assert dataset.X.shape[1] == 40
    assert any("column 41, column 42" in note.replace(" and", ",") for note in dataset.notes)


@pytest.mark.parametrize(("left", "right"), [(0, 0), (1, 0), (0, 3), (2, 2)])
def test_laboratory_columns_at_either_end_of_an_array(left, right):
    X, y = samples()
    lab = np.random.default_rng(1).normal([0.9, 7, 380, 20], 0.05, (30, 4))
    wide = np.column_stack([lab[:, :left], X, lab[:, left : left + right]])
    result = calfold.calibrate(wide, y, **QUICK)
    np.testing.assert_array_equal(result.dataset.X, X)
    pd.testing.assert_frame_equal(result.model.predict(wide), result.model.predict(pd.DataFrame(X)))
    assert calfold.calibrate(wide, y, data={"predictors": {"from": 1}}, **QUICK).dataset.X.shape == wide.shape


def test_an_array_of_unlike_measurements_keeps_every_column():
    rng = np.random.default_rng(0)
    X = rng.normal(1, 0.1, (30, 30)) * [900, 50, *rng.choice([0.1, 0.1, 0.1, 3], 26), 400, 20]
    assert calfold.calibrate(X, rng.normal(size=30), **QUICK).dataset.X.shape == X.shape


@pytest.mark.parametrize("n_sound", [0, 1])
def test_no_stray_is_confirmed_without_an_axis_to_judge_by(n_sound):
    assert not confirm_strays(np.array([900.0, 902, 904, 906]), np.arange(4) >= n_sound).any()
