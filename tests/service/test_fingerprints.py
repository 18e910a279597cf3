import json
import warnings

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.calibration.fingerprints import take_fingerprints
from calfold.calibration.stored import dump_model
from calfold.read.dataset import Predictors
from simulated import NO_CHECKS, matrix, spectra

SAVINGS = {
    "csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", float_format="%.6g"),
    "tsv": lambda table, path: table.iloc[:, ::-1].to_csv(path, sep="\t", float_format="%.5f"),
    "xlsx": lambda table, path: table.to_excel(path),
    "parquet": lambda table, path: table.astype("float32").reset_index().to_parquet(path),
}


def fingerprints_of(X):
    [found] = take_fingerprints(X, Predictors(tuple(map(str, range(X.shape[1]))), "headerless"))
    return found


@pytest.mark.parametrize("suffix", SAVINGS)
def test_predict_notices_fitted_rows_in_any_format(table, model, tmp_path, suffix):
    model.save(tmp_path / "m.json")
    SAVINGS[suffix](table.iloc[:200], tmp_path / f"new.{suffix}")
    with pytest.warns(UserWarning, match="was fitted on some of these rows"):
        found = calfold.predict(tmp_path / "m.json", tmp_path / f"new.{suffix}")
    assert found["fitted_on"].tolist() == [True] * 100 + [False] * 100


def test_python_warns_once_for_a_call_and_never_of_new_spectra(table, model):
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        model.predict(table[100:])
        assert not shown
        calfold.predict(model, table[90:110], wide=True)
        model.predict(table[90:110])
    assert [each.filename for each in shown] == [__file__] * 2


@pytest.mark.parametrize("name", ["tecator", "gasoline", "soil", "sugarcane"])
@pytest.mark.parametrize("unit", [1, 1e-6, 1e4])
def test_real_spectra_are_told_from_their_neighbours_and_replicates(shared, name, unit):
    X = unit * np.unique(matrix(pd.read_csv(shared / f"data/{name}.csv")), axis=0)
    fingerprints = fingerprints_of(X[::2])
    assert fingerprints.match(X[::2].astype("float32").astype(float)).all()
    assert not fingerprints.match(X[1::2]).any()


def test_faulty_rows_and_other_widths_match_nothing():
    X = matrix(spectra())
    fingerprints = fingerprints_of(X)
    faulty = np.array([np.nan, np.inf, 0, 1e308])[:, None] * np.ones(X.shape[1])
    assert not fingerprints.match(faulty).any() and not fingerprints.match(X[:, 1:]).any()
    assert fingerprints.match(X[:0]).shape == (0,)


def test_fingerprints_are_short_and_follow_neither_the_order_nor_the_references(table, model):
    [stored] = json.loads(dump_model(model))["fitted_on"]
    assert len(json.dumps(stored)) < 18 * 100
    assert stored["hashes"] == fingerprints_of(matrix(table[:100])[::-1]).hashes


def test_many_named_columns_count_whatever_their_units():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(5, 1, (60, 12)) * np.logspace(-5, 6, 12), columns=list("abcdefghijkl"))
    models = {"m": {"method": "ols"}}
    model = calfold.calibrate(X[:40], rng.normal(size=40), models=models, split={"method": "none"}).model
    assert model.was_fitted_on(X.to_numpy("float32").astype(float)).tolist() == [True] * 40 + [False] * 20


@pytest.mark.parametrize("factors", [3, 12])
def test_a_repeat_of_a_designs_setting_is_a_new_run(factors):
    rng = np.random.default_rng(0)
    runs = pd.DataFrame(rng.uniform(-3, 3, (40, factors)), columns=list("abcdefghijkl")[:factors])
    models = {"m": {"method": "surface", "degree": 1}}
    y = runs["a"] + rng.normal(0, 0.1, 40)
    model = calfold.calibrate(runs, y.rename("y"), models=models, checks=NO_CHECKS).model
    assert model.info.fitted_on is None and not model.predict(runs)["fitted_on"].any()
