"""Which columns and runs of a run sheet count."""

import numpy as np
import pandas as pd
import pytest

from calfold.config.source import Source
from calfold.read.survey import SurveyHints, survey
from run_sheets import DESIGNS, factorial, ordinary_table, run_sheet, with_centre

BOX_BEHNKEN = with_centre(np.array([run for run in factorial(3, (-1, 0, 1)) if np.sum(run != 0) == 2]), 3)


@pytest.fixture
def surveyed(write):
    def run(table, response="y"):
        if isinstance(table, pd.DataFrame):
            table = table.to_csv(index=False)
        path = write(table) if isinstance(table, str) else table
        return survey(Source(path=path), SurveyHints([response]))

    return run


def sheet(**columns):
    a, b, c = BOX_BEHNKEN.T
    y = (70 + 3 * a - 2 * b**2 + np.random.default_rng(0).normal(size=15)).round(1)
    return pd.DataFrame({"Temp": 50 + 10 * a, "Time": 30 + 15 * b, "pH": 6 + c, "y": y} | columns)


@pytest.mark.parametrize(
    ("file", "response", "factors"),
    [
        ("cases/response-in-two-units.csv", "Yield_pct", "Volume Ratio"),
        ("cases/results-right-of-response.csv", "Yield", "Volume Ratio"),
        ("cases/three-row-header.csv", "Yield", "A:Temp B:Time"),
        ("cases/coded-and-natural.csv", "Yield", "Temp Time pH"),
        ("cases/excluded-run.csv", "Yield", "Temp Time"),
        *[
            ("data/designs/tyre.csv", response, "silica silane sulfur")
            for response in ("abrasion", "modulus", "elongation", "hardness")
        ],
        ("cases/botched-run.csv", "y", "A B C D"),
        ("cases/hartmann-60.csv", "y", "a b c d e f"),
        ("cases/branin-40.csv", "y", "a b"),
        ("cases/borehole-18.csv", "y", "a b c d e f g h"),
        ("cases/constrained-region.csv", "y", "x1 x2"),
        ("data/designs/mixture-process.csv", "y", "x1 x2 x3 z1 z2"),
        ("data/designs/burn-rate.csv", "y", "Course Fine Binder z"),
        ("data/longley.csv", "TOTEMP", "GNPDEFL GNP UNEMP ARMED POP YEAR"),
        (
            "data/designs/mpg.csv",
            "mpg",
            "cylinders displacement horsepower weight acceleration model_year origin",
        ),
    ],
)
def test_the_factors_of_known_tables(surveyed, shared, file, response, factors):
    assert surveyed(shared / file, response).data["predictors"] == factors.split()


@pytest.mark.parametrize("kind", [kind for kind in DESIGNS if kind != "random"])
def test_simulated_designs_keep_their_factors_and_lose_their_results(surveyed, kind):
    wrong = 0
    for seed in range(10):
        runs = run_sheet(kind, np.random.default_rng(seed), "lost" if seed == 0 else None)
        wrong += surveyed(runs).data["predictors"] != [name for name in runs if name.startswith("F")]
    assert wrong <= 2


def test_ordinary_tables_keep_their_measured_predictors(surveyed):
    tables = [ordinary_table(np.random.default_rng(seed)) for seed in range(40)]
    assert sum(len(surveyed(table).data["predictors"]) < table.shape[1] - 1 for table in tables) <= 1


def test_a_result_is_named_with_its_reason(surveyed):
    found = surveyed(sheet(Colour=np.random.default_rng(1).normal(30, 3, 15).round(1)))
    assert found.describe_left_out() == "Not predictors: Colour (it was not set by the design)."


def test_settings_that_were_read_off_a_dial_stay(surveyed):
    runs = sheet()
    runs["Temp"] += np.random.default_rng(1).uniform(-0.25, 0.25, 15).round(2)
    assert surveyed(runs).data["predictors"] == ["Temp", "Time", "pH"]


@pytest.mark.parametrize("centre", [0, 50])
def test_a_result_that_follows_one_factor_does_not_replace_it(surveyed, centre):
    a = BOX_BEHNKEN[:, 0]
    density = (8 + 2 * a + np.random.default_rng(1).normal(0, 0.02, 15)).round(3)
    assert surveyed(sheet(Density=density, Temp=centre + a)).data["predictors"] == ["Temp", "Time", "pH"]


@pytest.mark.parametrize(("effect", "predictors"), [(0.1, ["Dose"]), (0, ["Dose", "Height"])])
def test_one_factor_makes_a_run_sheet_if_it_explains_the_response(surveyed, effect, predictors):
    dose = np.repeat([0, 25, 50, 100], 4)
    y = effect * dose + np.random.default_rng(0).normal(size=16)
    height = y + np.random.default_rng(1).normal(size=16)
    assert surveyed(pd.DataFrame({"Dose": dose, "Height": height, "y": y})).data["predictors"] == predictors


def test_readings_of_designed_standards_stay(surveyed):
    runs = sheet().rename(columns={"y": "signal", "Temp": "y"})
    assert "signal" in surveyed(runs).data["predictors"]


def test_results_beyond_the_twentieth_column(surveyed):
    results = {
        f"peak {letter}": np.random.default_rng(ord(letter)).normal(size=15)
        for letter in "abcdefghijklmnopqrstuv"
    }
    assert surveyed(sheet(**results)).data["predictors"] == ["Temp", "Time", "pH"]


@pytest.mark.parametrize(
    "captions",
    [
        "Factor 1,Factor 2,Response 1,Response 2",
        "Component 1,Component 2,Response 1,Response 2",
        "Factors,,Responses,",
    ],
)
def test_a_row_above_the_names_gives_the_roles(surveyed, captions):
    table = pd.DataFrame(np.random.default_rng(0).random((12, 4)).round(2), columns=["A", "B", "y", "Haze"])
    assert surveyed(f"{captions}\n{table.to_csv(index=False)}").data["predictors"] == ["A", "B"]


A = BOX_BEHNKEN[:, 0].astype(int)


@pytest.mark.parametrize(
    "twin",
    [
        A,
        A + 2,
        A * 1.41,
        np.array(["low", "mid", "high"])[A + 1],
        np.array(["-", "0", "+"])[A + 1],
        323.15 + 10 * A,
    ],
    ids=["centred", "counted", "scaled", "words", "signs", "kelvin"],
)
def test_a_factor_counts_once(surveyed, twin):
    found = surveyed(sheet(Twin=twin))
    assert found.data["predictors"] == ["Temp", "Time", "pH"]
    assert "Temp" in found.left_out["Twin"]


@pytest.mark.parametrize(
    "natural", [10.0 ** (A + 2), np.array(["Pd", "Ni", "Cu"])[A + 1], 50 + 10 * A + 2 * (np.arange(15) == 1)]
)
def test_the_natural_column_stays_and_not_its_codes(surveyed, natural):
    assert surveyed(sheet(Temp=natural, x1=A)).data["predictors"] == ["Temp", "Time", "pH"]


def test_the_terms_of_a_model_are_no_factors_but_a_generated_factor_is(surveyed):
    a, b, c = factorial(3).T
    runs = pd.DataFrame(
        {"A": a, "B": b, "C": c, "AB": a * b, "A*C": a * c, "D": a * b * c, "y": np.arange(8) ** 1.5}
    )
    assert surveyed(runs).data["predictors"] == ["A", "B", "C", "D"]


def test_dashes_under_two_factors_are_units_and_no_run(surveyed):
    header, *runs = sheet().drop(columns="pH").to_csv(index=False).splitlines()
    assert len(surveyed("\n".join([header, "-,-,", *runs])).dataset.X) == 15


def third_run(mark, others):
    return [others, others, mark, *[others] * 12]


@pytest.mark.parametrize(
    ("header", "mark", "others"),
    [
        ("Incl/Excl", "Excl", "Incl"),
        ("Row Status", "Ignore", "Normal"),
        ("Row State", 6, 1),
        ("Status", "invalid", "valid"),
        ("Excluded", 1, 0),
        ("Exclude?", "x", ""),
        ("Omit", "TRUE", "FALSE"),
        ("Include in analysis", 0, 1),
        ("Use", "no", "yes"),
        ("Comment", "flask leaked - excluded", ""),
        ("Lab book", "Do not use!", "fine"),
    ],
)
def test_a_marked_run_is_left_out(surveyed, read, header, mark, others):
    runs = sheet(**{header: third_run(mark, others)})
    runs["y"] = runs["y"].where(runs.index != 2, "spilt")
    found = surveyed(runs)
    assert found.data["predictors"] == ["Temp", "Time", "pH"]
    assert found.data["exclude"] == {"3": f"marked under {header}: {mark}"}
    dataset = read(runs.to_csv(index=False), "y", predictors=["Temp", "Time"])
    assert list(dataset.excluded) == [2]
    assert any("sample 3" in note and header in note for note in dataset.notes)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Comment", third_run("not excluded", "")),
        ("Comment", third_run("oxygen excluded", "")),
        ("Comment", third_run("omitted the second wash", "")),
        ("Row State", third_run(4, 0)),
        ("Light", ["excluded", "admitted", "admitted"] * 5),
    ],
)
def test_what_marks_no_run(surveyed, header, cells):
    assert not surveyed(sheet(**{header: cells})).dataset.excluded


def test_a_marked_scan_costs_its_sample_no_other(surveyed):
    found = surveyed(sheet(ID=[f"S{row // 2}" for row in range(15)], Exclude=third_run("x", "")))
    assert list(found.dataset.excluded) == [2]
    assert "exclude" not in found.data


def test_a_mark_beside_the_references(read, write):
    runs = sheet(ID=[f"S{row}" for row in range(15)], Exclude=third_run("x", ""))
    lab = write(runs[["ID", "y", "Exclude"]][::-1].to_csv(index=False), "lab.csv")
    dataset = read(
        runs[["ID", "Temp"]].to_csv(index=False), "y", predictors=["Temp"], references={"path": lab}
    )
    assert list(dataset.excluded) == [2]


def test_settings_with_their_codes_in_brackets(surveyed):
    table = sheet(Colour=np.random.default_rng(1).normal(size=15).round(2))
    settings = table[["Temp", "Time", "pH"]].copy()
    for name, codes in zip(settings, BOX_BEHNKEN.T, strict=True):
        table[name] = [f"{value:g} ({code:g})" for value, code in zip(settings[name], codes, strict=True)]
    assert surveyed(table).dataset.X.tolist() == settings.to_numpy().tolist()


def test_numbered_scans_are_ids_and_no_settings(surveyed):
    ids = [f"{101 + row // 2} ({1 + row % 2})" for row in range(15)]
    assert surveyed(sheet().set_axis(ids).reset_index(names="Probe")).dataset.samples == tuple(ids)
