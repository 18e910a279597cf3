"""`monitor` is silent only if the latest checks were judged, and were good."""

import numpy as np
import pandas as pd
import pytest

import calfold


@pytest.fixture
def checks(table):
    return table[100:140].assign(day=pd.date_range("2024-01-20", periods=40, freq="3D")).copy()


def kill(checks, rows):
    checks.iloc[rows, 1:-1] = 0.5


def blank_a_wavelength(checks, rows):
    checks.iloc[rows, 7] = np.nan


def blank_the_date(checks, rows):
    checks.iloc[rows, -1] = pd.NaT


def blank_the_reference(checks, rows):
    checks.iloc[rows, 0] = np.nan


def a_year_back(checks, rows):
    checks.iloc[rows, -1] -= pd.Timedelta(days=366)


def a_month_back(checks, rows):
    checks.iloc[rows, -1] -= pd.Timedelta(days=31)


def a_century_on(checks, rows):
    checks.iloc[rows, -1] += pd.Timedelta(days=36500)


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize(
    ("spoil", "rows", "words"),
    [
        (kill, slice(30, 40), "a faulty scan"),
        (kill, [39], "S139 (a faulty scan)"),
        (kill, slice(30, 39), "a faulty scan"),
        (blank_a_wavelength, [39], "S139 (a faulty scan)"),
        (blank_the_date, [39], "S139 (no date)"),
        (blank_the_reference, slice(37, 40), "(no reference)"),
        (a_year_back, slice(37, 40), "The dates run backwards: sample S137"),
        (a_year_back, slice(28, 40), "The dates run backwards"),
        (a_year_back, [37], "The dates run backwards: sample S137"),
        (a_month_back, [39], "The dates run backwards: sample S139"),
        (a_century_on, [12], "in the future"),
    ],
)
def test_latest_checks_that_were_not_judged_are_no_comfort(model, checks, spoil, rows, words, newest_first):
    assert calfold.monitor(model, checks, "day").in_control
    spoil(checks, rows)
    found = calfold.monitor(model, checks[::-1] if newest_first else checks, "day")
    assert not found.in_control
    assert words in found.verdict


@pytest.mark.parametrize(
    ("spoil", "rows"),
    [(kill, slice(5, 15)), (kill, [37]), (blank_the_date, [20]), (blank_the_reference, [38, 39])],
)
def test_old_faults_and_awaited_references_are_only_noted(model, checks, spoil, rows):
    spoil(checks, rows)
    found = calfold.monitor(model, checks, "day")
    assert found.in_control and "Left out" in " ".join(found.notes)


def test_a_scan_that_was_repeated_that_day_is_judged(model, checks):
    repeated = pd.concat([checks, checks[-1:]])
    kill(repeated, [40])
    assert calfold.monitor(model, repeated, "day").in_control


def test_sound_tables_in_any_order_raise_no_doubt(model, checks):
    late_result = checks.iloc[[*range(36), 37, 38, 39, 36]]
    by_product = checks.assign(day=np.tile(checks["day"][:10], 4))
    shuffled = [checks.sample(frac=1, random_state=seed) for seed in range(20)]
    for table in (late_result, by_product, *shuffled):
        assert calfold.monitor(model, table, "day").doubt == ""


def test_a_signature_under_the_table_is_no_check(model, checks, tmp_path):
    (tmp_path / "c.csv").write_text(checks.to_csv() + "Checked by the shift lead" + "," * 62 + "\n")
    assert calfold.monitor(model, tmp_path / "c.csv", "day").in_control


@pytest.mark.parametrize(("case", "words"), [("wrong-year", "dates run backwards"), ("dead-scans", "faulty")])
def test_the_scheduled_job_hears_of_it(shared, command, tmp_path, case, words):
    files = [shared / "cases" / name for name in ("checks-model.json", f"checks-{case}.csv")]
    done = command("calfold", "monitor", *map(str, files), "--date", "date", "-o", "out", folder=tmp_path)
    assert done.returncode == 3
    assert words in " ".join(done.stdout.split())
    assert "In control" not in done.stdout
    assert words in (tmp_path / "out" / "monitor.html").read_text(encoding="utf-8")


def test_spectra_that_the_model_was_fitted_on_cannot_vouch_for_it(model, table):
    dated = table.assign(day=pd.date_range("2020-01-01", periods=len(table)))
    found = calfold.monitor(model, dated[90:140], "day")
    assert found.in_control and len(found.table) == 40
    assert "fitted on these very spectra" in " ".join(found.notes)

    for rows in (dated[60:100], pd.concat([dated[100:140], dated[:3].assign(day="2021-01-01")])):
        found = calfold.monitor(model, rows, "day")
        assert not found.in_control and "fitted on" in found.verdict


@pytest.mark.parametrize("rows", [[39], slice(35, 40)])
def test_scans_with_another_signal_are_no_comfort_even_if_they_agree(model, checks, rows):
    checks.iloc[rows, 1:-1] *= 100
    checks.iloc[rows, 0] = model.predict(checks.iloc[rows])["prediction"].to_numpy()
    found = calfold.monitor(model, checks, "day")
    assert found.state == "not judged" and "S139 (a signal of another size" in found.verdict
    assert len(found.table) == 40
