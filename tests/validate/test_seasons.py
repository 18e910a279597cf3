"""The error in a new season: which rows are left out, and which interval a sample gets."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict

import calfold
from calfold.read.columns.seasons import are_seen, name_seasons, seen_values
from simulated import matrix, spectra

PLS = {"models": {"pls": {"method": "pls", "max_components": 6}}, "checks": {"permutations": 0}}
WHOLE = PLS | {"split": {"method": "none"}}


def seasonal(n=120, shift=0.5, seed=0, sites="ABCD"):
    """Spectra from sites that each have a band of their own, and a bias in y."""
    table = spectra(n, seed=seed)
    site = np.arange(n) % len(sites)
    table.iloc[:, 2:] += 0.2 * np.eye(30)[3 * site]
    table["y"] += shift * np.array([1, -1, 0.5, -0.5, 0])[site % 5]
    return table.assign(site=np.array(list(sites))[site])


def study(table, **sections):
    return calfold.calibrate(table.drop(columns="y"), table["y"], **WHOLE | sections)


def source(result, name):
    return result.predictions.query("source == @name")


def half_widths(found):
    return (found["upper"] - found["prediction"]).to_numpy()


@pytest.fixture(scope="module")
def by_site():
    return study(seasonal())


def test_each_value_is_left_out_as_scikit_learn_does(by_site):
    table = seasonal()
    pls = PLSRegression(int(by_site.summary["components"].item()), scale=False)
    expected = cross_val_predict(pls, matrix(table), table["y"], groups=table["site"], cv=LeaveOneGroupOut())
    found = source(by_site, "cv-by")
    assert found["prediction"].to_numpy() == pytest.approx(expected)
    assert list(found["fold"]) == list(table["site"])
    error = by_site.metrics.query("source == 'cv-by' and metric == 'RMSECV'")["value"].item()
    assert error == pytest.approx(np.sqrt(np.mean((expected - table["y"]) ** 2)))
    assert by_site.model.info.new_season_error.value == pytest.approx(error)


def test_only_a_seen_value_gets_the_narrow_interval(by_site, tmp_path):
    by_site.model.save(tmp_path / "model.json")
    model = calfold.load_model(tmp_path / "model.json")
    added = json.loads((tmp_path / "model.json").read_text())["new_season"]["added"]
    new = seasonal(4, seed=1)
    narrow = half_widths(model.predict(new))
    wide = np.hypot(narrow, added)
    assert (wide > 2 * narrow).all()
    assert half_widths(model.predict(matrix(new))) == pytest.approx(wide)
    mixed = new.drop(columns="site").assign(SITE=["a", "E", None, " D "])
    mixed.to_csv(tmp_path / "new.csv", index=False)
    for data in (mixed, tmp_path / "new.csv"):
        assert half_widths(calfold.predict(model, data)) == pytest.approx([narrow[0], *wide[1:3], narrow[3]])


def test_the_first_screen_gives_both_errors(by_site):
    screen = " ".join(repr(by_site).split())
    stated = re.search(r"RMSECV is (\S+) when each site is left out .*?, and (\S+) for one that", screen)
    info = by_site.model.info
    assert list(map(float, stated.groups())) == pytest.approx(
        [info.new_season_error.value, info.error.value], rel=0.05
    )


def test_the_prediction_block_sways_nothing_and_gets_what_predict_gives():
    table = seasonal(150, sites="ABCDE")
    split = {"method": "column", "column": "set", "prediction": "test"}
    table["set"] = np.where((table["site"] == "E") | (table.index < 20), "test", "train")
    result = study(table, split=split)
    block = source(result, "prediction")
    [validated] = result.models.values()
    assert half_widths(block) == pytest.approx(half_widths(validated.predict(table.iloc[block["row"] - 1])))
    table.loc[table["set"] == "test", "y"] += 1
    [again] = study(table, split=split).models.values()
    assert again.calibration.new_season == validated.calibration.new_season


def test_seasons_that_do_not_differ_widen_nothing():
    for seed in range(5):
        result = study(spectra(90, seed=seed).assign(year=2020 + np.arange(90) % 3))
        assert len(source(result, "cv-by")) == 90
        assert result.model.calibration.new_season is None


def test_a_sample_on_two_instruments_is_never_on_both_sides():
    first = spectra(60).assign(instrument="old")
    second = first.assign(instrument="new")
    second.iloc[:, 2:-1] += 0.02
    table = pd.concat([first, second], ignore_index=True)
    options = {"models": {"pls": {"method": "pls", "components": 4}}, "data": {"suspects": "keep"}}
    before = source(study(table, **options), "cv-by")["prediction"].to_numpy()
    table.loc[[7, 67], "y"] += 1
    after = source(study(table, **options), "cv-by")["prediction"].to_numpy()
    assert after[[7, 67]] == pytest.approx(before[[7, 67]], abs=1e-9)
    assert after[8] != pytest.approx(before[8])


ROWS = np.arange(60)
HOURS = pd.Timestamp("2024-03-01") + pd.to_timedelta(2 * ROWS, "h")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"HarvestYear": 2019 + ROWS % 3}, "HarvestYear"),
        ({"measured": HOURS}, "measured"),
        ({"when": HOURS.strftime("%d/%m/%Y %H:%M")}, "when"),
        ({"Instrument no.": ROWS % 2}, "Instrument no."),
        ({"year": 2019 + ROWS % 2, "farm": ROWS % 5}, "farm"),
        ({"year": np.where(ROWS < 5, np.nan, 2019 + ROWS % 3)}, "year"),
        ({"year": np.where(ROWS < 30, np.nan, 2019 + ROWS % 3)}, None),
        ({"year": 2019}, None),
        ({"year": 2019 + (ROWS < 5)}, None),
        ({"site": ROWS}, None),
        ({"field capacity": ROWS % 4 + 0.5}, None),
        ({"variety": ROWS % 4, "lot": 40000 + ROWS % 4}, None),
    ],
)
def test_which_column_is_proposed(columns, expected):
    result = study(spectra(60).assign(**columns), checks={"permutations": 0, "double_cv": False})
    assert result.results.study.data.by == expected


def test_a_column_that_restates_the_split_is_not_proposed():
    table = spectra(60).assign(year=2019 + (ROWS >= 40))
    assert study(table, split={"method": "tail", "size": 20}).results.study.data.by is None


def test_a_stated_column_stands(by_site):
    assert not len(source(study(seasonal(), data={"by": None}), "cv-by"))
    lopsided = study(seasonal().assign(line=["x"] * 110 + ["y"] * 10), data={"by": "line"})
    assert 'too few calibration rows are left without "x"' in " ".join(lopsided.notes["text"])


@pytest.mark.parametrize(
    ("step", "first", "count"), [("6h", "2020-01-01", 30), ("2D", "2020-01", 8), ("9D", "2020", 3)]
)
def test_timestamps_go_by_day_month_or_year(step, first, count):
    cells = list(pd.date_range("2020-01-01", periods=120, freq=step).strftime("%d.%m.%Y %H:%M"))
    seasons = name_seasons("scanned", cells)
    assert seasons[0] == first
    assert len(set(seasons)) == count


def test_a_day_is_known_in_any_spelling_that_settles_it():
    seen = seen_values("day", ["23.05.2017 09:15", "03.04.2017 10:00", ""])
    cells = ["2017-05-23T18:00:00", "5/23/2017", "03.04.2017 23:59", "04/03/2017", "2017-05-24", "", "soon"]
    assert are_seen("day", cells, seen).tolist() == [True, True, True, False, False, False, False]


def test_monitor_sets_its_limits_by_the_checks_season(by_site):
    checks = seasonal(12, seed=2).assign(date=pd.date_range("2024-01-01", periods=12))
    info = by_site.model.info
    assert calfold.monitor(by_site.model, checks, date="date").basis.value == info.error.value
    elsewhere = calfold.monitor(by_site.model, checks.assign(site="E"), date="date")
    assert elsewhere.basis.value == info.new_season_error.value


def test_an_adapted_model_knows_the_season_that_it_was_adapted_to(by_site):
    new = seasonal(60, seed=3).query("site == 'A'").assign(site="E")
    new["y"] += 1
    adapted = calfold.adapt(by_site.model, new)
    assert adapted.calibration.new_season.seen == ("e",)
    assert (half_widths(adapted.predict(new)) < half_widths(adapted.predict(new.assign(site="F")))).all()
    unnamed = calfold.adapt(by_site.model, new.drop(columns="site"))
    assert "no column site" in " ".join(unnamed.info.adaptation.notes)


def test_runs_are_left_out_of_a_log_alone(shared):
    log = pd.read_csv(shared / "data/benchmark/soil-moisture.csv").drop(columns=["day", "set"])
    log = log.rename(columns={"moisture": "y"})
    result = study(log)
    assert source(result, "cv-runs")["fold"].nunique() == 5
    assert result.model.info.new_season_error.source == "cv-runs"
    triplicates = spectra(40).loc[np.arange(40).repeat(3)].reset_index(drop=True).drop(columns="sample")
    triplicates += np.random.default_rng(0).normal(0, 0.003, triplicates.shape)
    for table in (log.sort_values("y"), log.sample(frac=1, random_state=0), triplicates):
        assert not len(source(study(table), "cv-runs"))


@pytest.mark.parametrize(("name", "response"), [("soil-moisture", "moisture"), ("cassava", "carotene")])
def test_intervals_cover_a_real_new_season(shared, name, response):
    table = pd.read_csv(shared / f"data/benchmark/{name}.csv")
    old = table.query("set == 'calibration'")
    new = table.query("set == 'prediction'")
    models = {"pls": {"method": "pls", "max_components": 15}}
    model = calfold.calibrate(old.drop(columns=response), old[response], **WHOLE | {"models": models}).model
    found = model.predict(new)
    assert new[response].between(found["lower"], found["upper"]).mean() >= 0.85
