import sys

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.base.errors import InputError
from calfold.procedure import in_memory

MODELS = {
    "auto": {"method": "auto"},
    "pls": {"method": "pls", "max_components": 5, "preprocessing": [[], ["msc"], ["snv"]]},
    "ridge": {"method": "ridge"},
}


def data():
    rng = np.random.default_rng(0)
    X = 5 + rng.normal(size=(40, 20)).cumsum(axis=1) / 5
    return X, X[:, 4] - X[:, 12] + rng.normal(scale=0.05, size=40)


def test_two_cores_give_the_numbers_of_one(monkeypatch):
    monkeypatch.setattr(in_memory, "part_count", lambda seconds, most: most)  # as for a large study
    keywords = {"models": MODELS, "folds": {"method": "venetian", "k": 5}, "checks": {"permutations": 9}}
    one, two = [calfold.calibrate(*data(), cores=cores, **keywords) for cores in (1, 2)]
    for name, table in one.results.tables.by_name().items():
        pd.testing.assert_frame_equal(table, getattr(two, name), rtol=1e-7, obj=name)


@pytest.mark.parametrize("cores", [0, -1, 1.5, "2", None])
def test_cores_must_be_a_count(cores):
    with pytest.raises(InputError, match="cores must be a whole number from 1"):
        calfold.calibrate(*data(), cores=cores)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_only_where_someone_watches(monkeypatch, capsys, terminal):
    monkeypatch.setattr(in_memory, "_QUIET_SECONDS", 0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    calfold.calibrate(*data(), models={"ridge": MODELS["ridge"]}, checks={"permutations": 0})
    assert ("calfold:   0%" in capsys.readouterr().err) == terminal
