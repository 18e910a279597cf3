import hashlib
import json

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.calibration.transfer import Transfer
from calfold.service.adapt.standardisation import _fit_local, _fit_pooled, standardise_piecewise


def second_instrument(table, axis=None):
    """Return the spectra shifted by 3 nm, with a gain and a baseline that vary along the axis."""
    old = table.columns[1:].astype(float)
    axis = old if axis is None else axis
    X = np.array([np.interp(axis + 3, old, x) for x in table.iloc[:, 1:].to_numpy()])
    X = X * (1.2 + 0.2 * np.sin(axis.to_numpy() / 30)) + axis.to_numpy() / 1000
    return pd.DataFrame(X, table.index, [f"{x:g}" for x in axis])


def tried(model, X, y):
    """Return RMSEP, the share that the intervals cover, and the share that is outside."""
    found = model.predict(X)
    rmsep = np.sqrt(np.mean((y - found["prediction"]) ** 2))
    return rmsep, y.between(found["lower"], found["upper"]).mean(), found["outside"].mean()


@pytest.mark.parametrize("axis", [None, pd.Index(np.arange(1133.0, 903, -3))])
def test_standards_carry_a_model_to_another_instrument(model, table, tmp_path, axis):
    second = second_instrument(table, axis)
    y = table["y"][100:]
    adapted = calfold.adapt(model, second[:12][::-1], table[:30])
    adapted.save(tmp_path / "m.json")
    loaded = calfold.load_model(tmp_path / "m.json")
    rmsep, covered, outside = tried(loaded, second[100:], y)
    assert loaded.about["adaptation"]["method"] == "piecewise direct standardisation"
    at_first = tried(model, table[100:], y)
    assert rmsep < 1.2 * at_first[0] and covered >= at_first[1] - 0.02 and outside < 0.05
    assert loaded.predict(100 * second[100:])["outside"].all()
    assert "only in the DataFrame: S012" in " ".join(loaded.about["adaptation"]["notes"])


def test_an_adapted_model_can_be_adapted_again(model, table):
    second = second_instrument(table, pd.Index(np.arange(900.0, 1137, 3)))
    y = 0.7 * table["y"] + 2
    twice = calfold.adapt(calfold.adapt(model, second[:12], table[:12]), second[20:40], reference=y[20:40])
    thrice = calfold.adapt(twice, second[40:60], reference=y[40:60] - 3)
    assert tried(twice, second[100:], y[100:])[0] < 0.13
    assert tried(thrice, second[100:], y[100:] - 3)[0] < 0.13


def test_wavenumbers_are_converted(table):
    X = table.iloc[:, 1:]
    sections = {"models": {"m": {"method": "pls"}}, "checks": {"permutations": 0}}
    model = calfold.calibrate(X[:60].add_suffix("nm"), table["y"][:60], **sections).model
    second = X.rename(columns=lambda nm: f"{1e7 / float(nm):.4f}cm-1")
    found = calfold.adapt(model, second[:5], X[:5]).predict(second)["prediction"]
    np.testing.assert_allclose(found, model.predict(X)["prediction"], atol=1e-3)


@pytest.mark.parametrize(("intercept", "slope", "noise"), [(0, 1, 0), (1, 1, 0), (2, 0.6, 0), (0, 1, 0.3)])
def test_a_season_gets_an_honest_error_and_interval(model, table, intercept, slope, noise):
    rng = np.random.default_rng(0)
    new = table[100:].assign(y=lambda rows: intercept + slope * rows["y"] + noise * rng.normal(size=600))
    results = []
    for start in range(0, 400, 10):
        adapted = calfold.adapt(model, new[start : start + 10])
        results.append([*tried(adapted, new[400:], new["y"][400:]), adapted.about["error"]["value"]])
    rmsep, covered, outside, stated = np.mean(results, axis=0)
    x = model.predict(new[400:])["prediction"]
    best = np.std(new["y"][400:] - np.polyval(np.polyfit(x, new["y"][400:], 1), x))
    assert rmsep < (1.2 if intercept else 1.05) * best
    assert covered > 0.92 and outside < 0.03 and stated == pytest.approx(rmsep, rel=0.15)


def test_left_out_errors_are_those_of_refitting():
    rng = np.random.default_rng(0)
    W = rng.normal(size=(30, 8, 3))
    d = rng.normal(size=(30, 8, 1))
    centred = [each - each.mean(axis=1, keepdims=True) for each in (W, d)]
    design = np.column_stack([np.ones(8), W[5]])
    refitted = d[5, 0] - design[0] @ np.linalg.lstsq(design[1:], d[5, 1:])[0]
    assert _fit_local(*centred).errors[5, 0, 0] == pytest.approx(refitted[0], rel=1e-4)
    pooled = _fit_pooled(*centred, np.arange(30.0) ** 2)
    assert np.square(pooled.errors).sum() > np.square(centred[1] - centred[0] @ pooled.coefficients).sum()


def test_equal_instruments_need_nothing(model, table):
    X = table.iloc[:10, 1:]
    np.testing.assert_allclose(standardise_piecewise(Transfer(None), X.values, X.values)[0](X.values), X)
    adapted = calfold.adapt(model, X, X)
    pd.testing.assert_frame_equal(adapted.predict(table), model.predict(table))


def test_the_command_names_its_sources_and_changes_none(model, table, command, tmp_path):
    model.save(tmp_path / "old.json")
    new = table[100:112].assign(y=lambda rows: rows["y"] + 1)
    new.iloc[0, 0] = new.iloc[1, 5] = np.nan
    new.to_csv(tmp_path / "new.csv", sep=";", decimal=",")
    digests = [hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() for name in ("old.json", "new.csv")]
    done = command("calfold", "adapt", "old.json", "new.csv", "--output", "new.json", folder=tmp_path)
    assert done.returncode == 0 and "S100" in done.stdout and "S101" in done.stdout, done.stderr
    stated = json.loads((tmp_path / "new.json").read_bytes())["adaptation"]
    assert [stated["parent"], stated["inputs"]["new"]["sha256"], stated["n"]] == [*digests, 10]
    again = command("calfold", "adapt", "old.json", "new.csv", "--output", "old.json", folder=tmp_path)
    assert again.returncode == 1 and calfold.load_model(tmp_path / "old.json").sha256 == digests[0]


def test_references_given_apart_are_read_as_a_column_is(model, table):
    X = table.iloc[100:120, 1:]
    y = table["y"][100:120]
    coded = [-999, *y[1:]]
    for reference, message in [(coded, "-999 in row 1"), (y.to_numpy()[1:], "19 rows")]:
        with pytest.raises(calfold.InputError, match=message):
            calfold.adapt(model, X, reference=reference)
    found = calfold.adapt(model, X, reference=coded, missing=[-999]).predict(X)
    pd.testing.assert_frame_equal(found, calfold.adapt(model, table[101:120]).predict(X))
    pd.testing.assert_frame_equal(found, calfold.adapt(model, X, reference=y[:0:-1]).predict(X))


def test_a_series_of_references_is_matched_to_a_files_ids(model, table, tmp_path):
    table.iloc[100:120, 1:].to_csv(tmp_path / "new.csv")
    found = calfold.adapt(model, tmp_path / "new.csv", reference=table["y"][120:99:-1]).about["adaptation"]
    assert found["after"] == pytest.approx(calfold.adapt(model, table[100:120]).about["adaptation"]["after"])
    assert "match no row of X (1): S120" in " ".join(found["notes"])


def test_refusals(model, table):
    for arguments, message in [
        ([table[100:102]], "Only 2 samples"),
        ([table[:9].drop(columns="y")], "`reference`"),
        ([table[:9], table[9:20]], "share no ID"),
        ([table.iloc[:9, :20], table[:9]], "overlap too little"),
    ]:
        with pytest.raises(calfold.InputError, match=message):
            calfold.adapt(model, *arguments)


@pytest.mark.parametrize("name", [None, "tin"])
@pytest.mark.parametrize("in_a_file", [False, True])
def test_standards_with_whole_numbers_as_ids_are_paired_by_them(model, table, tmp_path, name, in_a_file):
    expected = calfold.adapt(model, second_instrument(table)[:12], table[:12]).about["adaptation"]["after"]
    old = table[:12].set_axis(pd.Index(range(101, 113), name=name))
    new = second_instrument(old).sample(frac=1, random_state=0)
    if in_a_file:
        old.set_axis(old.index.astype(float)).to_csv(tmp_path / "old.csv", index_label="sample")
        old = tmp_path / "old.csv"
    assert calfold.adapt(model, new, old).about["adaptation"]["after"] == pytest.approx(expected)


def test_standards_whose_row_numbers_are_in_two_orders_are_refused(model, table):
    old = table[:12].reset_index(drop=True)
    with pytest.raises(calfold.InputError, match="different indexes"):
        calfold.adapt(model, second_instrument(old)[::-1], old)
