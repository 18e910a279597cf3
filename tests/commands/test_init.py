import itertools

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from calfold.commands.app import build_app
from calfold.config.loading import load_study
from calfold.errors import InputError


def spectra(n, p=80, scans=1):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((n * scans, p)), columns=range(900, 900 + 2 * p, 2))
    table.insert(0, "fat", rng.random(n).repeat(scans))
    table.insert(0, "sample", [f"S{i}" for i in range(n * scans)])
    return table


@pytest.fixture
def start(tmp_path):
    def start(table, response="fat", *options):
        """The printed study, which must pass `check` from another folder."""
        table.to_csv(tmp_path / "my data.csv", index=False)
        runner, app = CliRunner(), build_app(("init", "check"))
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
    [(80, "duplex", "venetian", 20), (12, "none", "loo", 4), (3, "none", "loo", 1)],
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
