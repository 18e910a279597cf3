import numpy as np
import pandas as pd
import pytest

from calfold.base.errors import InputError
from calfold.split.designed import DESIGNED
from simulated import config, notes, rows, spectra

FOLDS = [{"method": method, "k": 3} for method in ("contiguous", "venetian", "random")]
FOLDS += [{"method": "loo"}, {"method": "group"}, {"method": "column", "column": "day"}]
SMALL = {"m": {"method": "pls", "max_components": 2}}


def linked_table(seed):
    """Rows in random order, tied by group, by ID and by spectrum; `unit` is what that adds up to."""
    table = spectra(n=48, seed=seed).assign(
        plot=np.arange(48) // 2, unit=np.arange(48) // 2, day=np.arange(48) % 5
    )
    table.loc[2, "sample"] = table.loc[0, "sample"]
    table.iloc[4, 2:32] = table.iloc[3, 2:32]
    table.loc[:5, "unit"] = 0
    return table.sample(frac=1, random_state=seed).reset_index(drop=True)


@pytest.mark.parametrize(("method", "folds"), [*zip(DESIGNED, FOLDS, strict=False), ("random", FOLDS[-1])])
@pytest.mark.parametrize("seed", range(3))
def test_a_specimen_is_never_on_both_sides(run_study, method, folds, seed):
    table = linked_table(seed)
    study = config(SMALL, {"group": "plot"}, split={"method": method, "size": 11}, folds=folds, seed=seed)
    samples = run_study(study, {"data.csv": table}).tables.samples
    assert samples["sample"].tolist() == table["sample"].tolist()
    assert (samples.groupby(table["unit"])[["block", "fold"]].nunique() == 1).all(axis=None)
    assert 11 <= (samples["block"] == "prediction").sum() < 11 + 6


def test_folds_follow_the_order_of_first_rows(run_study):
    table = spectra(n=9).assign(plot=list("cacbdbefg"))
    for method, expected in {"venetian": "010202120", "contiguous": "000010122", "loo": "010232456"}.items():
        folds = {"method": method} | ({} if method == "loo" else {"k": 3})
        results = run_study(config(SMALL, {"group": "plot"}, folds=folds), {"data.csv": table})
        assert "".join(results.tables.samples["fold"]) == expected


@pytest.mark.parametrize(("size", "count"), [(0.07, 7), (0.071, 8), (12, 12)])
def test_a_fraction_rounds_up(run_study, size, count):
    results = run_study(config(split={"method": "tail", "size": size}), {"data.csv": spectra(n=100)})
    assert rows(results, "samples", block="prediction")["row"].tolist() == list(range(101 - count, 101))


def test_twins_in_a_fixed_block_are_excluded_by_name(run_study):
    table = spectra(n=20)
    table.loc[19, "sample"] = "s003"
    table.iloc[18, 2:] = table.iloc[5, 2:]
    study = config(data={"exclude": {"S017": "vial cracked"}}, split={"method": "tail", "size": 5})
    assert rows(run_study(study, {"data.csv": table}), "samples", block="excluded")["note"].tolist() == [
        "vial cracked",
        "has the same spectrum as calibration sample S005 (row 6)",
        "has the same ID as calibration sample S003 (row 4)",
    ]
    study["data"]["duplicates"] = "independent"
    assert rows(run_study(study, {"data.csv": table}), "summary")["n_prediction"].item() == 4


def test_equal_runs_of_named_predictors_are_separate(run_study):
    table = pd.DataFrame({"x": [1, 1, 2, 2, 3, 3], "y": [1, 1.1, 2, 2.2, 3, 2.9]})
    study = config({"m": {"method": "ols"}}, {"id": None, "predictors": ["x"]}, folds={"method": "loo"})
    assert run_study(study, {"data.csv": table}).tables.samples["fold"].nunique() == 6


def test_a_prediction_file_in_another_column_order(run_study):
    table = spectra()
    tail = run_study(config(split={"method": "tail", "size": 10}), {"data.csv": table})
    files = {"data.csv": table[:30], "new.csv": table[30:].iloc[:, ::-1]}
    apart = run_study(config(split={"method": "file", "path": "new.csv"}), files)
    pd.testing.assert_frame_equal(apart.tables.metrics, tail.tables.metrics)


def test_the_blocks_are_compared(run_study):
    table = spectra()
    table.loc[39, "y"] = 9.5
    study = config(data={"suspects": "keep"}, split={"method": "tail", "size": 10})
    results = run_study(study, {"data.csv": table})
    block = rows(results, "blocks", block="prediction").iloc[0]
    assert (block["outside_range"], block["maximum"], block["sd"]) == (
        1,
        9.5,
        pytest.approx(table["y"][30:].std()),
    )
    assert "outside the calibration range for 1 prediction sample." in notes(results)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"split": {"method": "tail", "size": 3}}, 'group "18" would be on both sides'),
        ({"split": {"method": "tail", "size": 40}}, "leaves nothing to fit"),
        ({"split": {"method": "duplex", "size": 39}}, "too few to fit"),
        ({"split": {"method": "column", "column": "set", "prediction": "tset"}}, 'Did you mean "test"'),
        ({"split": {"method": "column", "column": "set", "prediction": ["TEST", "cal"]}}, "too few to fit"),
    ],
)
def test_impossible_splits_say_why(run_study, sections, message):
    table = spectra().assign(plot=np.arange(40) // 2, set=["cal"] * 30 + ["test"] * 10)
    with pytest.raises(InputError, match=message):
        run_study(config(data={"group": "plot"}, **sections), {"data.csv": table})


@pytest.mark.parametrize(
    ("cells", "mark"), [(["0", "1.0"], 1), (["FALSE", "TRUE"], True), (["", "Test"], "test")]
)
def test_a_mark_matches_however_it_is_spelt(run_study, cells, mark):
    study = config(split={"method": "column", "column": "set", "prediction": mark})
    results = run_study(study, {"data.csv": spectra().assign(set=np.repeat(cells, [30, 10]))})
    assert rows(results, "summary")["n_prediction"].item() == 10
