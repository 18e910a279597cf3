import itertools

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from calfold.base.errors import InputError
from calfold.commands.app import build_app
from calfold.commands.check import check
from calfold.methods.study import load_study


def spectra(n, p=80, scans=1):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((n * scans, p)), columns=range(900, 900 + 2 * p, 2))
    table.insert(0, "fat", rng.random(n).repeat(scans))
    table.insert(0, "sample", [f"S{i}" for i in range(n * scans)])
    return table


@pytest.fixture
def start(tmp_path):
    def start(table, response="fat", *options):
        """Return the printed study, which must pass `check` from another folder."""
        table.to_csv(tmp_path / "my data.csv", index=False)
        runner = CliRunner()
        app = build_app(("init", "check"))
        arguments = ["init", str(tmp_path / "my data.csv"), "--response", response, *options]
        text = runner.invoke(app, arguments, catch_exceptions=False).stdout
        (tmp_path / "studies").mkdir()
        path = tmp_path / "studies/study.yaml"
        path.write_text(text, encoding="utf-8")
        assert runner.invoke(app, ["check", str(path)], catch_exceptions=False).exit_code == 0
        return load_study(path), text

    return start


@pytest.mark.parametrize(
    ("n", "split", "folds", "components"),
    [(80, "random", "venetian", 20), (12, "none", "loo", 4), (3, "none", "loo", 1)],
)
def test_choices_follow_the_size(start, n, split, folds, components):
    study, _ = start(spectra(n))
    assert (study.split.method, study.folds.method) == (split, folds)
    assert study.models["pls"].max_components == components


def test_replicates_are_grouped_and_other_labels_pointed_out(start):
    table = spectra(20, scans=3).assign(plant=np.arange(60) // 3, farm=list("abcd") * 15)
    study, text = start(table)
    assert (study.data.group, study.split.method) == ("plant", "none")
    assert "# group: farm" in text


def test_a_design_keeps_every_run_and_only_the_terms_it_supports(start):
    table = pd.DataFrame(list(itertools.product((1, 2), (10, 20), (5, 7))) * 6, columns=["a", "b", "c"])
    table = table.assign(RunOrder=range(48, 0, -1), Block=[1] * 24 + [2] * 24, fat=np.sin(np.arange(48)))
    study, _ = start(table)
    assert study.data.predictors == ("a", "b", "c")
    assert (study.split.method, study.folds.method) == ("none", "loo")
    assert {name: model.block for name, model in study.models.items()} == {
        "linear": "Block",
        "interactions": "Block",
    }


@pytest.mark.parametrize("name", ["NO", "null", "% fat: #1", 'a "b"\nc: d', "Größe (µm)", "{x}"])
def test_any_response_name_survives(start, name):
    study, _ = start(spectra(10).rename(columns={"fat": name}), name)
    assert list(study.data.responses) == [name]


def test_samples_in_columns_are_noticed(start):
    study, _ = start(spectra(10).set_index("sample").T.reset_index())
    assert study.data.layout == "samples-in-columns"


def test_an_unknown_response(start):
    with pytest.raises(InputError, match='Did you mean "fat"'):
        start(spectra(10), "fatt")


def factorial(repeats=2):
    table = pd.DataFrame(list(itertools.product((60, 80), (10, 20), ("Pd", "Pt"))) * repeats)
    table.columns = ["Temp", "Time", "Catalyst"]
    return table.assign(fat=np.sin(np.arange(len(table))))


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize(("cells", "message"), [([""] * 30, "no sample has"), (["?!", *range(29)], "not a")])
def test_a_faulty_response_does_not_turn_the_table(start, first, cells, message):
    table = spectra(30).assign(fat=cells)
    with pytest.raises(InputError, match=message):
        start(table.drop(columns="sample") if first else table)


@pytest.mark.parametrize("levels", [("Pd", "Pt"), ("-", "+"), ("K", "Na"), ("none", "added")])
def test_text_factors_are_kept(start, levels):
    study, _ = start(factorial().replace(dict(zip(("Pd", "Pt"), levels, strict=True))))
    assert (study.data.predictors, study.data.categorical) == (("Temp", "Time", "Catalyst"), ("Catalyst",))
    assert not study.data.exclude


@pytest.mark.parametrize(
    "cells",
    [
        np.random.default_rng(0).permutation(16) + 1,
        np.random.default_rng(0).permutation(18)[:16] + 101,
        [*range(1, 9)] * 2,
        [*"abcdefgh"] * 2,
        ["2024-03-01"] * 8 + ["2024-03-02"] * 8,
        ["train", "train", "test"] * 5 + ["train"],
        ["Cube"] * 13 + ["Center"] * 3,
        [7] * 16,
        [""] * 14 + ["spilt", "late"],
    ],
)
def test_bookkeeping_is_known_by_its_values_and_named(start, cells):
    study, text = start(factorial().assign(Spalte=cells))
    assert study.data.predictors == ("Temp", "Time", "Catalyst")
    assert "Not predictors: Spalte (" in text


def test_a_factor_that_counts_from_one_is_kept(start):
    study, _ = start(pd.DataFrame({"dose": range(1, 11), "fat": np.sqrt(range(10))}))
    assert study.data.predictors == ("dose",)


def test_levels_give_way_where_the_rows_are_too_few(start):
    table = pd.DataFrame(np.random.default_rng(0).random((8, 9)), columns=[*"abcdefgh", "fat"])
    study, text = start(table.assign(farm=[*"xy"] * 4))
    assert study.data.predictors == tuple("abcdefgh")
    assert "farm (the rows cannot" in text


@pytest.mark.parametrize("turned", [False, True])
def test_a_sample_with_an_empty_cell_is_excluded(start, turned):
    table = spectra(12)
    table.loc[3, 904] = np.nan
    study, _ = start(table.set_index("sample").T.reset_index() if turned else table)
    assert study.data.exclude == {"S3": f"no value for 904 in {'column' if turned else 'row'} 5"}


def test_a_run_with_an_empty_or_mistyped_level_is_excluded(start):
    table = factorial(3)
    table.loc[:2, "Catalyst"] = ["", "Ptt", "PD"]
    reasons = {"1": "no value for Catalyst in row 2", "2": "Catalyst is Ptt only in row 3"}
    assert start(table)[0].data.exclude == reasons


@pytest.mark.parametrize(
    ("rows", "cell", "message"), [([3], "oops", "not a number"), (range(9), "", "empty")]
)
def test_text_or_an_empty_column_is_not_excluded_away(start, rows, cell, message):
    table = spectra(12).astype(object)
    table.loc[rows, 904] = cell
    with pytest.raises(InputError, match=message):
        start(table)


@pytest.mark.parametrize(
    ("headers", "options", "keys"),
    [
        (("nir_{}", "white_{}"), (), "{prefix: nir}"),
        (("nir_{}", "white_{}"), ("--spectrum", "White"), "{prefix: white}"),
        (("scan.{}_abs", "scan.{}_raw"), ("--spectrum", "raw"), "{spectrum: 2}"),
        (("{}", "{}"), ("--spectrum", "2"), "{spectrum: 2}"),
    ],
)
def test_one_of_two_spectra_is_chosen(start, headers, options, keys):
    table = spectra(12, 40)
    table.columns = ["sample", "fat", *(form.format(x) for form in headers for x in range(900, 920))]
    _, text = start(table, "fat", *options)
    assert f"predictors: {keys}" in text
    assert "The spectrum used is" in text


def test_components_stop_at_the_rank(start):
    table = spectra(30, 20)
    table.iloc[:, 2:] = table.iloc[:, 2:5].to_numpy() @ np.random.default_rng(1).random((3, 20))
    assert start(table)[0].models["pls"].max_components == 3


def test_a_few_large_groups_work_as_suggested(start, tmp_path):
    _, text = start(spectra(100).assign(year=np.arange(100) // 20 + 2009))
    assert "sealed: true" in text and "  # group: year" in text
    (tmp_path / "study.yaml").write_text(text.replace("# group:", "group:"))
    check(tmp_path / "study.yaml")


def test_a_code_for_missing_references(start):
    study, _ = start(spectra(12).replace({"fat": {spectra(12).fat[0]: -999}}), "fat", "--missing", "-999")
    assert study.data.missing == ("-999",)


def test_a_headerless_table_with_gaps_is_not_turned_to_avoid_them(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((30, 8)))
    table.iloc[:20, 5] = np.nan
    table.to_csv(tmp_path / "gaps.csv", index=False, header=False)
    arguments = ["init", str(tmp_path / "gaps.csv"), "--response", "column 1"]
    with pytest.raises(InputError, match="column 6: the cell is empty"):
        CliRunner().invoke(build_app(("init", "check")), arguments, catch_exceptions=False)
