import numpy as np
import pandas as pd
import pytest

from calfold.base.errors import InputError
from calfold.commands.check import check
from simulated import spectra

STUDY = """\
name: oil
data: {path: oil.csv, id: id, group: lot, responses: {fat: "%"}, exclude: {S0: spilt}}
split: {method: tail, size: 4}
folds: {method: venetian, k: 3}
models: {pls: {method: pls, max_components: 2}}
"""


@pytest.fixture
def run(tmp_path, capsys):
    rows = [f"S{i},{i // 2},{'NA' if i == 5 else i},{i % 5},{i * i},{2 * (i % 5)}\n" for i in range(16)]
    (tmp_path / "oil.csv").write_text("id,lot,fat,900nm,910nm,920nm\n" + "".join(rows))

    def run(text):
        (tmp_path / "study.yaml").write_text(text)
        check(tmp_path / "study.yaml")
        return capsys.readouterr().out

    return run


def test_says_what_was_read(run):
    output = run(STUDY)
    for expected in (
        "16 (S0 to S15)",
        "3 wavelengths from 900 to 920 nm; values from 0 to 225",
        "8 by lot, of 1 to 2 rows",
        "S0: spilt",
        "11 calibration rows, 4 prediction rows",
        "fat: 1 to 11 %",
        "10 calibration, 4 prediction, 1 missing",
        "3 (venetian) of 3 to 4 rows",
        "pls (2 candidates)",
    ):
        assert expected in output


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("k: 3", "k: 1", "folds.k"),
        ("max_components: 2", "max_components: 8", "fat, model pls: max_components is 8"),
        ("size: 4", "size: 3", "both sides"),
        ("method: pls, max_components: 2", "method: ols", "pls"),
        ("max_components: 2", "max_components: 2, preprocessing: [[savgol]]", "window"),
    ],
)
def test_refuses_what_a_run_would(run, old, new, message):
    with pytest.raises(InputError, match=message):
        run(STUDY.replace(old, new))


@pytest.mark.parametrize("n", [12, 500])
@pytest.mark.parametrize("rank", [0, 1, 3])
@pytest.mark.parametrize("method", ["pls", "pcr"])
def test_lost_rank_is_refused_with_advice_that_works(write_study, run_study, n, rank, method):
    rng = np.random.default_rng(rank)
    X = 1 + rng.integers(999, size=(n, rank)) @ rng.integers(-9, 9, size=(rank, 8))
    X[0, 0] += 1  # a dimension that one fold lacks
    tables = {"x.csv": pd.DataFrame(X, columns=range(900, 908)).assign(y=rng.random(n))}

    def config(count):
        return {
            "data": {"path": "x.csv", "responses": {"y": ""}, "duplicates": "independent"},
            "split": {"method": "none"},
            "folds": {"method": "venetian", "k": 4},
            "models": {"m": {"method": method, "max_components": count}},
        }

    with pytest.raises(InputError, match=f"Lower max_components to {rank}" if rank else "do not vary"):
        check(write_study(config(5), tables))
    with pytest.raises(InputError):
        run_study(config(rank + 1), tables, until="select")
    if rank:
        check(write_study(config(rank), tables))
        run_study(config(rank), tables, until="select")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"method": "ols", "preprocessing": [[], ["snv"]]}, "aliased .*: 920"),
        (
            {"method": "pls", "max_components": 3, "preprocessing": [[], ["snv"]]},
            "after snv, .* to 2 or fewer",
        ),
    ],
)
def test_rank_lost_to_preprocessing_is_refused(write_study, model, message):
    table = pd.DataFrame(np.random.default_rng(0).random((20, 4)), columns=["y", 900, 910, 920])
    config = {"data": {"path": "x.csv", "responses": {"y": ""}}, "models": {"m": model}}
    with pytest.raises(InputError, match=message):
        check(
            write_study(config | {"split": {"method": "none"}, "folds": {"method": "loo"}}, {"x.csv": table})
        )


def test_one_training_row_is_not_met_with_no_components(run):
    with pytest.raises(InputError, match="Add samples or folds"):
        run(STUDY.replace("size: 4", "size: 12").replace("k: 3", "k: 2"))


def test_components_are_limited_by_a_folds_rows(run):
    with pytest.raises(InputError, match=r"training rows.*Lower max_components to 1"):
        run(STUDY.replace("size: 4", "size: 10"))


def check_spectra(table, folder):
    table.to_csv(folder / "oil.csv", index=False)
    study = STUDY.replace(
        'id: id, group: lot, responses: {fat: "%"}, exclude: {S0: spilt}', "responses: {y: g}"
    )
    (folder / "study.yaml").write_text(study.replace("size: 4", "size: 4, sealed: true"))
    check(folder / "study.yaml")


def test_a_flat_scan_is_no_missing_reference(tmp_path, capsys):
    table = spectra(n=44, p=30)
    table.iloc[3, 2:] = 0.0
    check_spectra(table, tmp_path)
    assert "40 calibration, 4 prediction, 0 missing" in capsys.readouterr().out


def test_the_warning_about_a_copied_spectrum_shows_no_sealed_reference(tmp_path, capsys):
    table = spectra(n=44, p=30)
    table.iloc[42, 2:] = table.iloc[41, 2:]
    table.loc[42, "y"] = 12.345
    check_spectra(table, tmp_path)
    printed = capsys.readouterr().out
    assert "spectrum" in printed.partition("warning")[2] and "12.3" not in printed


def test_the_error_for_a_missing_code_shows_no_sealed_reference(tmp_path):
    table = spectra(n=44, p=30)
    table.loc[[3, 42], "y"] = [-999, 12.345]
    with pytest.raises(InputError, match="-999 in row 5") as error:
        check_spectra(table, tmp_path)
    assert "12.3" not in str(error.value)
