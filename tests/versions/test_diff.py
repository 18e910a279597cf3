"""`diff` leads with a verdict, from the samples that neither version was fitted on."""

import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import calfold
from calfold.base.rounding import number, p_statement
from calfold.commands.diff import diff
from simulated import config, matrix, spectra

COLUMN = {"method": "column", "column": "set", "prediction": "test"}
TABLE = spectra(n=120)
# From row 40 on, a new season's samples have a band that the first lacked.
TABLE.iloc[40:, 2:] += np.outer(np.linspace(0.2, 0.6, 80), np.exp(-(((np.arange(30) - 4) / 3) ** 2)))


def marked(rows, test):
    """Take some rows of the table, and mark those of the prediction block."""
    table = TABLE.iloc[list(rows)]
    return table.assign(set=np.where(table.index.isin(test), "test", "train"))


@pytest.fixture(scope="module")
def version(run_study, tmp_path_factory):
    """Store a version of a table, without the figures and report, which `diff` does not read."""

    def store(table, data=None, split=COLUMN):
        study = config(
            {"pls": {"method": "pls", "components": 6}}, {"suspects": "keep"} | (data or {}), split=split
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("calfold.figures.draw.draw_figures", lambda *arguments: None)
            patch.setattr("calfold.report.write.write_report", lambda *arguments: None)
            return run_study(study, {"data.csv": table}, "publish")

    return store


@pytest.fixture(scope="module")
def old(version):
    return version(marked(range(40), range(25, 40)))


@pytest.fixture(scope="module")
def new(version):
    return version(marked(range(120), range(90, 120)))


@pytest.fixture
def verdict(capsys):
    def read(a, b):
        diff(a, b)
        return " ".join(capsys.readouterr().out.split("\n\n")[0].split()[3:])

    return read


def errors(version, table):
    model = calfold.load_model(version / "models/y/pls.json")
    return table["y"].to_numpy() - model.calibration.assess(matrix(table)).prediction


def test_a_recalibration_is_better_though_its_own_rmsep_is_higher(old, new, verdict, capsys):
    own = [pd.read_csv(each / "summary.csv")["RMSEP"].item() for each in (old, new)]
    assert own[1] > own[0]
    before, after = (errors(each, TABLE[90:]) ** 2 for each in (old, new))
    found = verdict(old, new)
    assert found.startswith("y: better. On the 30 samples that neither")
    assert f"from {number(before.mean() ** 0.5)} to {number(after.mean() ** 0.5)} %" in found
    assert p_statement(stats.ttest_rel(before, after).pvalue) in found
    assert verdict(new, old).startswith("y: worse. On the 30 samples")
    diff(old, new)
    assert "do not say which is better" in capsys.readouterr().out


def test_replicate_scans_count_once(old, version, verdict):
    def thrice(table):
        scans = pd.concat([table] * 3)
        scans.iloc[:, 2:-1] += 0.003 * np.random.default_rng(0).normal(size=(len(scans), 30))
        return scans

    assert "has 6." in verdict(old, version(thrice(marked(range(40), range(34, 40)))))
    table = thrice(marked(range(40), range(28, 40)))
    scanned = version(table)
    test = table[table["set"] == "test"]
    squares = [pd.Series(errors(each, test) ** 2).groupby(test.index).mean() for each in (old, scanned)]
    found = verdict(old, scanned)
    assert "12 samples (36 rows)" in found and p_statement(stats.ttest_rel(*squares).pvalue) in found


@pytest.mark.parametrize("disguise", ["none", "renamed", "rescanned", "no IDs", "renamed and rounded"])
def test_a_sample_that_calibrated_the_other_version_is_left_out(old, version, verdict, disguise):
    table = marked(range(60), [*range(10), *range(45, 60)])
    if "renamed" in disguise:
        table["sample"] = "new " + table["sample"]
    if "rounded" in disguise:
        table = table.round(6)
    if disguise == "rescanned":
        table.iloc[:, 2:-1] += 0.01
    data = {}
    if disguise == "no IDs":
        table = table.drop(columns="sample")
        data = {"id": None}
    assert "On the 15 samples" in verdict(old, version(table, data))


def test_the_old_block_counts_unless_the_new_version_excludes_it(old, version, verdict):
    assert "On the 15 samples" in verdict(old, version(marked(range(40, 80), []), split={"method": "none"}))
    excluding = version(marked(range(40), range(25, 40)), {"exclude": {"S030": "mislabelled"}})
    assert verdict(old, excluding).startswith("y: no change. On the 14 samples")


def test_a_sealed_block_is_not_scored_even_from_the_other_version(new, version, verdict):
    sealed = version(marked(range(120), range(90, 120)), split=COLUMN | {"sealed": True})
    for pair in ((new, sealed), (sealed, new)):
        found = verdict(*pair)
        assert "too few" in found and "has 0." in found and "sealed" in found and "RMSEP" not in found


def test_other_wavelengths_are_matched_or_refused(old, new, version, verdict):
    narrow = version(marked(range(40), range(25, 40)).drop(columns=["900", "904"]))
    assert verdict(narrow, new).startswith("y: better. On the 30 samples")
    assert re.search("not compared: the model of version .* takes other predictors", verdict(old, narrow))


def test_another_unit_or_response_is_not_compared(old, version, verdict):
    table = marked(range(40), range(25, 40)).assign(z=lambda table: 2 * table["y"])
    found = verdict(old, version(table, {"responses": {"y": "g/kg", "z": ""}}))
    assert "y: not compared: its unit changed from % to g/kg. z: not compared: only one" in found


@pytest.mark.parametrize("archive", ["format-1", "format-2"])
def test_a_version_of_an_earlier_format_is_compared(version, verdict, tmp_path, archive):
    with zipfile.ZipFile(Path(__file__).with_name(f"{archive}.zip")) as stored:
        stored.extractall(tmp_path)
    assert "has 5." in verdict(tmp_path, tmp_path)
    table = marked(range(40, 90), range(70, 90))
    winner = pd.read_csv(tmp_path / "summary.csv").query("winner")["model"].item()
    predicted = calfold.load_model(tmp_path / f"models/y/{winner}.json").predict(TABLE[70:90])["prediction"]
    before = np.sqrt(np.mean((TABLE["y"][70:90] - predicted) ** 2))
    expected = f"On the 20 samples that neither version was fitted on, RMSEP went from {number(before)} to"
    assert expected in verdict(tmp_path, version(table))
