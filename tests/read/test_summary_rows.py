"""Summary rows, computed by pandas, leave the data as they were. No sample is taken for one."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

from calfold.base.notes import WARNING
from calfold.commands.app import build_app
from calfold.config.split import NoSplit
from calfold.read.cells.keys import Keys
from calfold.read.columns.rows import read_rows
from calfold.read.dataset import Predictors
from calfold.read.named_columns import read_columns
from calfold.read.new_samples import read_new_samples
from calfold.read.tables import batches
from calfold.read.tables.data_frame import frame_table
from calfold.results.verdict.findings import study_notes
from calfold.split.blocks import split_dataset
from simulated import config

STATISTICS = {
    "Total": lambda t: t.sum(),
    "Mittelwert": lambda t: t.mean(),
    "Médiane": lambda t: t.median(),
    "S.D.": lambda t: t.std(),
    "σ": lambda t: t.std(ddof=0),
    "SEM": lambda t: t.sem(),
    "Var": lambda t: t.var(),
    "最小": lambda t: t.min(),
    "Max": lambda t: t.max(),
    "Spannweite": lambda t: t.max() - t.min(),
    "CV %": lambda t: 100 * t.std() / t.mean(),
    "n": lambda t: t.count(),
    "Q3": lambda t: t.quantile(0.75),
    "UCL": lambda t: t.mean() + 3 * t.std(),
}


def spectra(rng, n, p=15):
    X = rng.normal(2, 0.3, (n, 1)) + rng.normal(0, 0.03, (n, p)).cumsum(axis=1)
    table = pd.DataFrame(X, [f"M{i:03}" for i in range(n)], [str(900 + 2 * j) for j in range(p)])
    table.insert(0, "fat", rng.gamma(3, 5, n))
    return table


def as_text(table, digits=5, ids=True):
    return table.to_csv(index=ids, index_label="sample", float_format=f"%.{digits}f")


def warnings(dataset):
    return " ".join(note for note in dataset.notes if note.startswith(WARNING))


def with_rows(table, rows):
    return pd.concat([table, pd.DataFrame(list(rows.values()), list(rows))])


@pytest.mark.parametrize("seed", range(60))
def test_random_summaries_change_nothing(read, write, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(batches, "_BATCH_CELLS", int(rng.choice([20, 300, 10**5])))
    table = spectra(rng, rng.integers(8, 90))
    digits = rng.integers(4, 8)
    table = table.round(digits) if seed % 2 else table  # a spreadsheet keeps more digits than it saves
    labels = list(rng.permutation(list(STATISTICS))[: rng.integers(1, 7)])
    whole = with_rows(table, {label: STATISTICS[label](table) for label in labels})
    style = seed % 5
    if style == 1:
        whole.index = [*table.index, *[""] * len(labels)]
    elif style == 2:
        whole.index = [*range(1001, 1001 + len(table)), *labels]
        table.index = whole.index[: len(table)]
    clean = read(as_text(table, digits, ids=style != 3))
    found = read(as_text(whole, digits, ids=style != 3))
    assert found.samples == clean.samples
    assert_array_equal(found.X, clean.X)
    assert_array_equal(found.references["fat"], clean.references["fat"])
    assert style not in (0, 4) or found.notes[0].endswith(f"{', '.join(labels)}.")
    streamed = read_new_samples(write(as_text(whole, digits, ids=style != 3)), clean.predictors)
    assert sum(len(batch.X) for batch in streamed) == len(whole)


@pytest.mark.parametrize("label", STATISTICS)
@pytest.mark.parametrize("name", ["M{:03}", "{}", "{:x}7-q"])
def test_a_row_labelled_like_the_samples_always_stays(read, label, name):
    table = spectra(np.random.default_rng(0), 20)
    whole = with_rows(table, {label: STATISTICS[label](table)}).set_axis(
        [name.format(97 * i) for i in range(21)]
    )
    dataset = read(as_text(whole))
    assert len(dataset.X) == 21 and not warnings(dataset)


def test_a_mean_under_names_with_nothing_in_common(read):
    table = spectra(np.random.default_rng(0), 6).set_axis(["ham", "salami", "beef", "lamb", "veal", "duck"])
    assert read(as_text(with_rows(table, {"mean": table.mean()}))).samples == tuple(table.index)


def test_each_set_of_samples_may_have_its_own_labels_and_mean(read):
    table = spectra(np.random.default_rng(0), 60).set_axis([f"{'cv'[i >= 20]}{i}" for i in range(60)])
    parts = [with_rows(part, {"Ø": part.mean()}) for part in (table[:20], table[20:])]
    dataset = read(as_text(pd.concat(parts)))
    assert dataset.samples == tuple(table.index) and not warnings(dataset)


@pytest.mark.parametrize("ids", [True, False])
def test_means_and_deviations_after_each_sample_s_scans(read, ids):
    table = spectra(np.random.default_rng(0), 60).round(5)
    table.insert(0, "scan", ["1", "2", "3"] * 20)
    table.index = [f"M{i // 3}" for i in range(60)]
    parts = []
    for name, scans in table.groupby(level=0, sort=False):
        summaries = scans.iloc[:, 1:].agg(["mean", "std"]).reset_index(names="scan")
        parts += [scans, summaries.set_axis([name] * 2)]
    whole = pd.concat(parts) if ids else pd.concat(parts).drop(columns="scan")
    assert_array_equal(read(as_text(whole, ids=ids)).references["fat"], table["fat"])


@pytest.mark.parametrize("label", STATISTICS)
@pytest.mark.parametrize("shown", ["{}", ""])
def test_two_rounded_columns_suffice(write, label, shown):
    rng = np.random.default_rng(1)
    lab = rng.gamma(3, 5, 14)
    nir = lab + rng.normal(size=14)
    table = pd.DataFrame({"Lab": lab, "NIR": nir}, [f"S{i}" for i in range(14)]).round(1)
    text = as_text(with_rows(table, {shown.format(label): STATISTICS[label](table)}), 2)
    assert read_columns(write(text), ["Lab", "NIR"]).samples == tuple(table.index)


@pytest.mark.parametrize("label", ["Mean", "Total", "SD", ""])
@pytest.mark.parametrize("before_summaries", [False, True])
def test_a_sample_survives_whatever_it_is_called(read, label, before_summaries):
    table = spectra(np.random.default_rng(0), 20).rename({"M019": label})
    rows = {"max": table.max(), "avg": table.mean()} if before_summaries else {}
    assert len(read(as_text(with_rows(table, rows))).X) == 20


@pytest.mark.parametrize("seed", range(20))
def test_a_second_scan_of_the_strongest_sample_survives(read, seed):
    table = spectra(np.random.default_rng(seed), 12)
    table.iloc[3] = table.max() + 1
    assert len(read(as_text(with_rows(table, {"M012": table.iloc[3]}))).X) == 13


@pytest.mark.parametrize(
    "runs",
    [
        [*product([130, 170], [40, 60]), (150, 50)],
        [*product([-1, 1], repeat=4), *[(0, 0, 0, 0)] * 3],
        [*product([0.125, 0.375], [1.25, 7.75], [11.5, 12.5])],
        [(1, 0, 0), (0, 1, 0), (0, 0, 1), (0.3333, 0.3333, 0.3333)],
        [(85, 175, 3), (95, 185, 5), (90, 180, 4)],
        [(1.25 * x, 0.125 * x) for x in (1, 2, 3, 4, 5, 3)],
    ],
)
@pytest.mark.parametrize("last", ["R99", "centre", ""])
def test_the_centre_and_corners_of_a_design_survive(write, runs, last):
    names = tuple("ABCD"[: len(runs[0])])
    table = pd.DataFrame(runs, [*(f"R{i}" for i in range(len(runs) - 1)), last], names)
    if len(runs) == 3:
        table.index = ["low", "high", "mid"]
    table["y"] = np.random.default_rng(0).normal(70, 5, len(runs)).round(1)
    assert len(read_columns(write(as_text(table)), [*names, "y"]).samples) == len(runs)


def test_a_design_loses_its_mean_but_not_its_centre(read):
    runs = "run,A,B,y\n1,130,40,75.3\n2,170,40,77.3\n3,130,60,76.1\n4,170,60,79.9\n5,150,50,80.4\n"
    assert len(read(runs + "Moyenne,150,50,77.8\nMax,170,60,80.4\n", "y", predictors=["A", "B"]).X) == 5


@pytest.mark.parametrize("size", [2, 3, 30])
def test_subtotals_are_left_out(read, size):
    table = spectra(np.random.default_rng(size), 4 * size).round(5)
    groups = [table.iloc[at : at + size] for at in range(0, len(table), size)]
    whole = pd.concat([with_rows(group, {f"lot {i} avg": group.mean()}) for i, group in enumerate(groups)])
    dataset = read(as_text(with_rows(whole, {"all": table.mean()})))
    assert dataset.samples == tuple(table.index)
    assert dataset.notes[0].endswith("lot 0 avg, lot 1 avg, lot 2 avg, lot 3 avg, all.")


@pytest.mark.parametrize("labels", [["Total"], ["Mittelwert", "S.D.", "Max"]])
def test_a_formula_may_take_in_the_wavelengths(read, labels):
    table = spectra(np.random.default_rng(0), 20)
    marked = with_rows(table, {"header": pd.to_numeric(table.columns.to_series(), errors="coerce")})
    whole = with_rows(table, {label: STATISTICS[label](marked) for label in labels})
    assert read(as_text(whole)).samples == tuple(table.index)


def test_samples_may_follow_a_summary(read):
    table = spectra(np.random.default_rng(0), 14)
    whole = pd.concat([with_rows(table[:12], {"Mean": table[:12].mean()}), table[12:]])
    assert read(as_text(whole)).samples == tuple(table.index)


@pytest.mark.parametrize("order", [["Skew", "Mean"], ["Mean", "Skew"], ["Mean", "Skew", "SD"]])
def test_an_unknown_statistic_among_summaries_is_named_in_a_warning(read, order):
    table = spectra(np.random.default_rng(0), 20)
    rows = {"Skew": table.skew(), "Mean": table.mean(), "SD": table.std()}
    dataset = read(as_text(with_rows(table, {label: rows[label] for label in order})))
    assert dataset.samples == tuple(table.index)
    assert ": Skew." in warnings(dataset)


@pytest.mark.parametrize("labels", [["Total"], ["Mittelwert"], ["Mittelwert", "SEM"]])
def test_summaries_that_are_out_of_date_are_left_out_with_a_warning(read, labels):
    table = spectra(np.random.default_rng(0), 30)
    dataset = read(
        as_text(with_rows(table, {label: STATISTICS[label](table) for label in labels}).drop("M007"))
    )
    assert len(dataset.X) == 29
    assert f": {', '.join(labels)}." in warnings(dataset)


def test_a_row_that_comes_close_in_a_few_columns_stays_with_a_warning(read):
    runs = "run,A,B,y\n1,130,40,75.3\n2,170,40,77.3\n3,130,60,76.1\n4,170,60,79.9\n5,130,40,75\n6,170,60,80\n"
    outdated = read(runs + "Mean,152.86,48.57,77.31\n", "y", predictors=["A", "B"])
    assert len(outdated.X) == 7 and "Kept in table.csv" in warnings(outdated)
    centre = read(runs + "centre,150,50,77.5\n", "y", predictors=["A", "B"])
    assert len(centre.X) == 7 and not warnings(centre)


@pytest.mark.parametrize("ids", [True, False])
def test_summaries_above_the_samples_are_left_out(read, ids):
    table = spectra(np.random.default_rng(0), 20).round(5)
    whole = pd.concat([pd.DataFrame([table.mean(), table.std()], ["Mean", "SD"]), table])
    assert_array_equal(read(as_text(whole, ids=ids)).references["fat"], table["fat"])


@pytest.mark.parametrize("name", ["reaction", "emissions", "longley", "designs/resin", "designs/mpg"])
def test_real_rows_in_any_order_all_survive(shared, write, name):
    table = pd.read_csv(shared / f"data/{name}.csv").select_dtypes("number")
    rng = np.random.default_rng(0)
    for seed in range(15):
        part = table.sample(rng.integers(4, min(len(table), 40)), random_state=seed).dropna()
        names = list(rng.permutation(table.columns)[: rng.integers(1, 5)])
        assert len(read_columns(write(part[names].to_csv(index=False)), names).samples) == len(part)


def test_the_shared_cases(shared, read):
    dataset = read(shared / "cases/summary-rows.csv")
    assert len(dataset.X) == 30
    assert dataset.notes[0].endswith("Mean, SD, SEM.")
    columns = read_columns(shared / "cases/sum-row.csv", ["Lab", "NIR"])
    errors = columns.numbers["Lab"] - columns.numbers["NIR"]
    assert (len(errors), round(np.sqrt(np.mean(errors**2)), 2)) == (14, 0.84)
    assert columns.notes[0].endswith("row 16.")


@pytest.mark.parametrize("joined", [False, True])
def test_means_after_each_block_go_though_a_scan_was_pasted_twice(shared, read, joined):
    keys = {"references": {"path": shared / "cases/block-means-lab.csv"}} if joined else {}
    dataset = read(shared / f"cases/block-means{'-spectra' * joined}.csv", "sugar", **keys)
    assert dataset.samples == tuple(f"M{i}-{scan}" for i in range(1, 13) for scan in (1, 2, 3))
    assert not warnings(dataset)
    notes = split_dataset(dataset, NoSplit(method="none"), None, "together", 0).roster.notes
    assert any(note.warning and "M3-1 (row 7) with 10.6 and M4-1" in note.text for note in notes)


def test_a_title_goes_with_its_summaries(read):
    table = spectra(np.random.default_rng(0), 20)
    dataset = read(as_text(with_rows(table, {"Statistics": table.mean() * np.nan, "Mean": table.mean()})))
    assert dataset.notes[0].endswith("Statistics, Mean.") and not warnings(dataset)


def test_init_check_and_the_report_warn_of_an_outdated_average(shared, tmp_path, run_study):
    path = shared / "cases/stale-average.csv"
    app = build_app(("init", "check"))
    proposed = CliRunner().invoke(app, ["init", str(path), "--response", "fat"])
    assert proposed.stdout.startswith("# 58 rows")
    assert proposed.stderr.startswith("Warning: Left out of stale-average.csv")
    (tmp_path / "study.yaml").write_text(proposed.stdout, encoding="utf-8")
    assert (
        "warning      Left out of" in CliRunner().invoke(app, ["check", str(tmp_path / "study.yaml")]).stdout
    )
    results = run_study(config({"m": {"method": "pls"}}, {"path": str(path), "responses": {"fat": ""}}))
    assert any(": Average." in note["text"] for note in study_notes(results, worrying=True))


def test_predict_keeps_a_midpoint(shared):
    factors = Predictors(("Time", "Temp", "Conc"), "named")
    [batch] = read_new_samples(shared / "cases/settings-with-midpoint.csv", factors)
    assert batch.samples == ("R1", "R2", "R3", "R4", "current")


def test_a_data_frame_loses_only_summaries_that_are_labelled():
    table = spectra(np.random.default_rng(0), 20)
    whole = with_rows(table, {"mean": table.mean()})
    for frame, id_column, n in ((whole, 0, 20), (whole.reset_index(drop=True), None, 21)):
        opened = frame_table(frame, False, Keys(""))
        assert len(read_rows(opened, id_column, opened.columns[-15:], [])) == n


@pytest.mark.parametrize(("row", "value"), [(0, 0), (6, 3), (11, 0), (11, 3)])
def test_a_dead_scan_is_no_summary(write, row, value):
    offsets = np.random.default_rng(0).normal(1.5, 0.1, (12, 1))
    X = offsets + np.random.default_rng(1).normal(0, 0.01, (12, 30))
    X[row] = value
    names = tuple(str(900 + 2 * j) for j in range(30))
    text = pd.DataFrame(X, [f"M{i}" for i in range(12)], names).to_csv(index=False)
    assert len(read_columns(write(text), names).samples) == 12


@pytest.mark.parametrize(
    "names", [["{}-1", "{}-2", "Mean"], ["{}", "{}", "{} avg"], ["{} a", "{} b", ""], ["{}", "", ""]]
)
def test_the_mean_of_each_two_scans_goes_however_they_are_named(read, names):
    meats = ["ham", "salami", "beef", "lamb", "veal", "duck", "goose", "hare"]
    table = spectra(np.random.default_rng(0), 16).round(5)
    whole = pd.concat(
        [with_rows(table[at : at + 2], {"": table[at : at + 2].mean()}) for at in range(0, 16, 2)]
    )
    whole.index = [name.format(meat) for meat in meats for name in names]
    assert_array_equal(read(as_text(whole, 6)).references["fat"], table["fat"])


@pytest.mark.parametrize("first_block", [3, 9])
def test_a_second_block_s_name_is_no_odd_label(read, first_block):
    runs = "day,x,y\n" + "a,0,1\na,1,3\na,2,5.1\n" * (first_block // 3) + "b,0,2\nb,1,4.1\nb,2,6\n"
    dataset = read(runs, "y", predictors=["x"])
    assert len(dataset.X) == first_block + 3 and not warnings(dataset)


def test_a_first_reading_that_every_series_shares_is_no_minimum(read):
    rates = np.random.default_rng(0).uniform(0.03, 0.07, 20)
    rows = [(series, time, np.exp(rate * time)) for series, rate in enumerate(rates) for time in range(12)]
    table = pd.DataFrame(rows, columns=["series", "time", "y"]).round(6)
    assert len(read(table.to_csv(index=False), "y", predictors=["series", "time"]).X) == len(table)


def test_a_gap_in_a_column_of_words_is_no_missing_label(read):
    text = "operator,x,y\nAnn,1,4\nAnn,2,6\nBob,3,5\n,3,6\nAnn,5,9\nAnn,4,8\nBob,7,12\nBob,6,11\n"
    dataset = read(text, "y", predictors=["x"])
    assert len(dataset.X) == 8 and not warnings(dataset)
