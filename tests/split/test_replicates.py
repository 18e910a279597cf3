"""Evident replicates are linked unasked, and nothing else is."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree

from benchmarks.linking import count_errors, link, rescan
from benchmarks.real_data import spectra as spectral_columns
from calfold.config.data import Data
from calfold.config.split import NoSplit
from calfold.read.study_data import read_dataset
from calfold.split.blocks import split_dataset
from calfold.split.neighbours import nearest_rows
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


def test_soil_keeps_its_pairs_and_its_samples_when_rounded(shared):
    table = pd.read_csv(shared / "data/soil.csv").dropna(subset="Ciso")
    X = spectral_columns(table).to_numpy()
    found = link(X, table["Ciso"].to_numpy())
    rounded = link(X, table["Ciso"].round().to_numpy())
    assert 40 <= np.sum(np.bincount(found) == 2) <= 50
    assert 660 < rounded.max() < 700
    assert count_errors(rounded, found)[1] < 10


def test_sugarcane_without_ids_and_with_rounded_references(shared, tmp_path):
    responses = ["TS", "CP", "ADF", "IVOMD"]
    table = pd.read_csv(shared / "data/sugarcane.csv", na_values=["NA "]).round(dict.fromkeys(responses, 0))
    for part, declared in [
        (table, ["ADF"]),
        (table, ["IVOMD"]),
        (table.sample(frac=1, random_state=0), responses),
    ]:
        part.drop(columns=["scan", "plant"]).to_csv(tmp_path / "data.csv", index=False)
        assert specimens(tmp_path / "data.csv", *declared).tolist() == pd.factorize(part["plant"])[0].tolist()


def test_a_dose_in_the_id_links_no_plants(shared):
    assert specimens(shared / "cases/dose-in-id.csv", "dose").tolist() == list(range(96))


@pytest.mark.parametrize(
    "name",
    [
        "{0}_P{1}_{2:g}",
        "{0}{1}-{2:g}mg",
        "P{1} {0} D{3}",
        "{1}{0}{2:g}",
        "{0}_{2:g}_P{1}",
        "{2:g}mM {0} pot {1}",
    ],
)
@pytest.mark.parametrize("doses", [[0, 0.5, 2, 10, 50], list(range(0, 120, 10))])
@pytest.mark.parametrize("each", [1, 2])
def test_plants_of_one_dose_stay_apart_and_their_scans_together(name, doses, each):
    rng = np.random.default_rng(0)
    plants = [
        (kind, plant, dose, code) for code, dose in enumerate(doses) for kind in "AB" for plant in range(4)
    ]
    real = np.arange(len(plants)).repeat(each)
    y = np.array([plants[plant][2] for plant in real], dtype=float)
    X = np.outer(y, rng.normal(size=30)) + rng.normal(size=30) * 100 + rng.normal(size=(len(y), 30))
    ids = [
        name.format(*plants[plant]) + (f"_{row % 2}" if each == 2 else "") for row, plant in enumerate(real)
    ]
    assert link(X, y, ids).tolist() == real.tolist()


@pytest.mark.parametrize("seed", range(5))
def test_close_scans_are_linked_alike_in_any_order(seed):
    rng = np.random.default_rng(seed)
    y = rng.normal(20, 3, 120).round()
    X, y, real = rescan(rng.normal(size=(120, 30)), y, rng.integers(1, 4, 120), rng)
    for order in (np.argsort(y), rng.permutation(len(y))):
        assert link(X[order], y[order]).tolist() == pd.factorize(real[order])[0].tolist()
    # Side by side and in uneven numbers, the scans of two samples with one reference are taken for one.
    n_alike = np.sum(np.diff(y[np.unique(real, return_index=True)[1]]) == 0)
    assert count_errors(link(X, y), real) in ((0, 0), (n_alike, 0))


@pytest.mark.parametrize("seed", range(5))
def test_sorted_or_drifting_references_are_no_replicates(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 30))
    for y in (np.sort(rng.normal(50, 10, 150)), 50 + rng.normal(0, 0.4, 150).cumsum()):
        assert link(X, y.round()).tolist() == list(range(150))


def test_nearest_rows_against_a_tree():
    points = np.random.default_rng(0).normal(size=(1500, 6))
    distances, expected = KDTree(points).query(points, 4)
    found, apart = nearest_rows(points, 3)
    assert found.tolist() == expected[:, 1:].tolist()
    assert apart == pytest.approx(distances[:, 1:])


def test_the_search_in_cells_finds_repeated_scans():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4000, 10)).repeat(2, axis=0) + rng.normal(0, 0.1, (8000, 10))
    found, _ = nearest_rows(points, 1)
    assert np.mean(found[:, 0] // 2 == np.arange(8000) // 2) > 0.99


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


def test_an_incomplete_scan_hides_no_other_links():
    rng = np.random.default_rng(0)
    X, y, real = rescan(rng.normal(size=(60, 30)), rng.normal(20, 3, 60).round(), rng.integers(1, 4, 60), rng)
    order = rng.permutation(len(y))
    ids = ["x", "x", *[""] * len(y)]
    X = np.vstack([rng.normal(size=30), np.full(30, np.nan), X[order]])
    found = link(X, np.r_[20, 20, y[order]], ids)
    assert found.tolist() == [0, 0, *(1 + pd.factorize(real[order])[0])]


def test_a_lone_spectrum_with_two_references_is_named_with_both(shared):
    dataset = read_dataset(Data(path=shared / "cases/one-spectrum-two-references.csv", responses={"y": ""}))
    [warning] = [
        note.text
        for note in split_dataset(dataset, NoSplit(method="none"), None, "together", 0).roster.notes
        if note.warning
    ]
    assert "S06 (row 7) with 10.084 and S06 (row 8) with 12.252" in warning
