"""Evident replicates are linked unasked, and nothing else is."""

import numpy as np
import pandas as pd
import pytest

from calfold.config.data import Data
from calfold.config.split import NoSplit
from calfold.read.study_data import read_dataset
from calfold.split.blocks import split_dataset
from simulated import config, matrix, metric, notes, rows, spectra

SMALL = {"m": {"method": "pls", "max_components": 2}}


def scans(name, seed=0, each=3, n=30, noise=0.01):
    """`each` scans of n samples, in random order, and each row's sample."""
    table = spectra(n=n, seed=seed).loc[np.arange(n).repeat(each)]
    table.iloc[:, 2:] += np.random.default_rng(seed).normal(0, noise, matrix(table).shape)
    table["sample"] = [name(100 + row // each, row % each) for row in range(len(table))]
    table = table.sample(frac=1, random_state=seed)
    return table.reset_index(drop=True), table.index.to_numpy()


def specimens(path, *responses, duplicates="together"):
    dataset = read_dataset(Data(path=path, responses=dict.fromkeys(responses or ["y"], "")))
    return split_dataset(dataset, NoSplit(method="none"), None, duplicates, 0).calibration.specimens


def linked(table, folder, **keys):
    table.to_csv(folder / "data.csv", index=False)
    return specimens(folder / "data.csv", **keys).tolist()


@pytest.mark.parametrize(
    "name",
    [
        lambda s, r: f"{s}-{r + 1}",
        lambda s, r: f"S{s}_{'abc'[r]}",
        lambda s, r: f"S{s}{'ABC'[r]}",
        lambda s, r: f"S{s}.{r}",
        lambda s, r: f"{s} rep{r + 1}",
        lambda s, r: f"rep{r + 1}_{s}",
        lambda s, r: f"S{s}_{r + 1}_nir",
        lambda s, r: f"S{s} ({r + 1})" if r else f"S{s}",
    ],
)
def test_a_shared_stem_links_however_noisy_the_scans(tmp_path, name):
    table, truth = scans(name, noise=1)
    table.loc[4, "y"] += 0.9  # mistyped
    assert linked(table, tmp_path) == pd.factorize(truth)[0].tolist()
    assert linked(table, tmp_path, duplicates="independent") == list(range(90))


@pytest.mark.parametrize("each", [2, 3, 6])
@pytest.mark.parametrize("stems", [True, False])
def test_one_mistyped_reference_undoes_nothing(tmp_path, each, stems):
    table, truth = scans(lambda s, r: f"{s}-{r}" if stems else f"scan{s * each + r}", seed=each, each=each)
    table.loc[4, "y"] += 0.9
    assert linked(table, tmp_path) == pd.factorize(truth)[0].tolist()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("plots", "decimals"), [(20, 2), (20, 0), (2, 0), (2, 1)])
def test_numbered_plots_with_rounded_references_are_no_replicates(tmp_path, seed, plots, decimals):
    table = spectra(n=160, seed=seed).round({"y": decimals})
    table["sample"] = [f"F{row // plots + 1}-{row % plots + 1}" for row in range(160)]
    assert linked(table, tmp_path) == list(range(160))


def test_a_few_samples_that_were_scanned_again(tmp_path):
    table = spectra(n=100)
    again = table[:4].assign(sample=list("wxyz"))
    again.iloc[:, 2:] += np.random.default_rng(0).normal(0, 0.003, (4, 30))
    assert linked(pd.concat([table, again]), tmp_path) == [*range(100), *range(4)]


def test_the_prediction_block_decides_no_link_in_calibration(run_study):
    table = spectra().assign(sample=[f"{row // 2}-{row % 2}" for row in range(40)]).round({"y": 0})
    table.loc[1, "y"] = table.loc[0, "y"]
    paired = table.copy()
    paired.loc[14:, "y"] = np.linspace(3.1, 6.9, 13).repeat(2)
    study = config(SMALL, split={"method": "tail", "size": 26})
    folds = [rows(run_study(study, {"data.csv": t}), "samples")["fold"].tolist() for t in (table, paired)]
    assert folds[0] == folds[1]


@pytest.mark.parametrize(
    ("file", "responses", "count"),
    [
        ("tecator", ["fat", "water", "protein"], 193),  # 22 rows are exact copies
        ("gasoline", ["octane"], 60),
        ("soil", ["CEC"], 825),
        ("sugarcane", ["CP", "ADF"], 60),
        ("benchmark/beer", ["extract"], 60),
        ("benchmark/biscuit", ["fat", "sucrose"], 72),
        ("benchmark/cassava", ["carotene"], 280),
        ("benchmark/tablets-1", ["assay"], 615),
    ],
)
def test_real_data(shared, file, responses, count):
    for declared in (responses, *zip(responses)):
        assert specimens(shared / "data" / f"{file}.csv", *declared).max() + 1 == count


def test_soil_holds_pairs_that_agree_in_a_response_that_was_not_declared(shared):
    table = pd.read_csv(shared / "data/soil.csv")
    pairs = table.groupby(specimens(shared / "data/soil.csv", "Ciso"))["Nt"].agg(["count", "nunique"])
    agree = pairs.loc[pairs["count"] == 2, "nunique"] == 1
    assert len(agree) > 30 and agree.mean() > 0.8


def test_a_random_response_does_not_validate(run_study, shared):
    data = {"path": str(shared / "cases/replicates-noise.csv"), "id": "scan", "responses": {"noise": ""}}
    results = run_study(config({"m": {"method": "pls"}}, data, checks={"permutations": 99}))
    assert metric(results, "cv", "R2") < 0.05 and rows(results, "summary")["permutation_p"].item() > 0.05
    assert "180 rows of 60 samples (100-1, 100-2, 100-3;" in notes(results)


def test_copies_with_other_references_are_named_unless_that_would_unseal_them(run_study):
    table = spectra().round({"y": 3})
    table.iloc[39, 2:] = table.iloc[38, 2:]
    first, second = table["y"][38:]
    found = [
        notes(run_study(config(split={"method": "tail", "size": 9, "sealed": sealed}), {"data.csv": table}))
        for sealed in (False, True)
    ]
    assert f"S038 (row 39) with {first} and S039 (row 40) with {second}" in found[0]
    assert "S038 (row 39) and S039 (row 40)" in found[1]
