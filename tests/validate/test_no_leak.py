"""Nothing that is held out reaches what is learnt."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from calfold.calibration.stored import dump_model
from methods import MODELS
from simulated import config, matrix, metric, predicted, rows, spectra

TABLE = spectra(n=50, p=24)
WAVELENGTHS = TABLE.columns[2:]


@pytest.fixture(scope="module")
def runs(run_study):
    other_reference = TABLE.copy()
    other_spectrum = TABLE.copy()
    other_reference.loc[7, "y"] = 60.0
    other_spectrum.loc[7, WAVELENGTHS] = 3 * matrix(TABLE)[7, ::-1]
    tables = TABLE, other_reference, other_spectrum
    unreviewed = {"suspects": "keep"}  # so that the changed row trains the other folds
    single = config({name: model for name, model in MODELS.items() if name != "auto"}, unreviewed)
    searching = config({"auto": MODELS["auto"]}, unreviewed, checks={"permutations": 0})
    return {
        source: [run_study(study, {"data.csv": table}) for table in tables]
        for source, study in (("cv", single), ("double-cv", searching))
    }


@pytest.mark.parametrize("model", MODELS)
def test_a_held_out_row_changes_nothing_in_its_fold(runs, model):
    # auto has no fixed setting, so its choice is tested too
    source = "double-cv" if model == "auto" else "cv"
    plain_run, other_reference_run, other_spectrum_run = runs[source]
    plain = predicted(plain_run, source, model=model)
    other_reference = predicted(other_reference_run, source, model=model)
    other_spectrum = predicted(other_spectrum_run, source, model=model)
    fold = np.arange(50) % 5 == 7 % 5
    np.testing.assert_allclose(other_reference[fold], plain[fold], rtol=1e-8)
    assert not np.allclose(other_reference[~fold], plain[~fold], rtol=1e-8)
    assert other_spectrum[7] != plain[7]
    fold[7] = False
    np.testing.assert_allclose(other_spectrum[fold], plain[fold], rtol=1e-8)


def with_a_swap(table, first, second):
    swapped = table.copy()
    swapped.loc[[first, second], "y"] = table.loc[[second, first], "y"].to_numpy()
    return swapped


@pytest.mark.parametrize("model", ["auto", "pls", "ols"])
def test_a_held_out_row_changes_nothing_in_its_fold_s_review(run_study, model):
    # With both rows in view, the swap is evident. Without the second, the first is only a large error.
    table = spectra(n=60, p=24, noise=0.2)
    first = int(table["y"].idxmin())
    ten_noises_above = (table["y"] - table["y"][first] - 2.2).abs()
    second = int(ten_noises_above[table.index % 5 != first % 5].idxmin())
    swapped = with_a_swap(table, first, second)
    half_mended = swapped.copy()
    half_mended.loc[second, "y"] = table["y"][second]
    study = config({model: MODELS[model]}, checks={"permutations": 0})
    both = run_study(study, {"data.csv": swapped})
    one = run_study(study, {"data.csv": half_mended})
    assert set(rows(both, "suspects", set_aside=True)["row"]) == {first + 1, second + 1}
    assert rows(one, "suspects")["cause"].tolist() == ["large error"]

    of_both = predicted(both, "double-cv-all", model=model)
    of_one = predicted(one, "double-cv", model=model)
    fold = np.arange(60) % 5 == second % 5
    np.testing.assert_allclose(of_both[fold], of_one[fold], rtol=1e-8)
    assert not np.allclose(of_both[~fold], of_one[~fold], rtol=1e-8)


def test_the_prediction_block_changes_nothing_in_the_calibration_s_review(run_study):
    first = int(TABLE["y"][:40].idxmin())
    second = int(TABLE["y"][40:].idxmax())
    straddling = with_a_swap(TABLE, first, second)
    half_mended = straddling.copy()
    half_mended.loc[second, "y"] = TABLE["y"][second]
    study = config(split={"method": "tail", "size": 10}, checks={"permutations": 0})
    both = run_study(study, {"data.csv": straddling})
    one = run_study(study, {"data.csv": half_mended})
    assert rows(both, "suspects", set_aside=True)["row"].tolist() == [first + 1, second + 1]
    pd.testing.assert_frame_equal(
        rows(both, "suspects", block="calibration"), rows(one, "suspects"), check_exact=True
    )
    for source in ("calibration", "cv", "double-cv", "double-cv-all"):
        assert np.array_equal(predicted(both, source), predicted(one, source))


def test_the_prediction_block_changes_no_bit_of_any_choice(run_study):
    noisy = TABLE.copy()
    noisy.iloc[-10:, 1:] = np.random.default_rng(1).uniform(1, 9, (10, 25))
    models = {
        "pls": {"method": "pls", "max_components": 6, "scale": True, "preprocessing": [[], ["msc"], ["vip"]]},
        "ridge": {"method": "ridge"},
        "ols": {"method": "ols"},
    }
    study = config(models, split={"method": "tail", "size": 10}, checks={"permutations": 9})
    clean = run_study(study, {"data.csv": TABLE})
    changed = run_study(study, {"data.csv": noisy})
    for name in ("candidates", "rules", "stability", "permutations", "coefficients"):
        pd.testing.assert_frame_equal(
            clean.tables.by_name()[name], changed.tables.by_name()[name], check_exact=True
        )
    for source in ("calibration", "cv", "double-cv"):
        assert np.array_equal(predicted(clean, source), predicted(changed, source))
    for key, model in clean.models.items():  # a file also states its version, RMSEP and verdict, which differ
        other = changed.models[key]
        stated = replace(
            other.info, version=model.info.version, error=model.info.error, usable=model.info.usable
        )
        assert dump_model(model) == dump_model(replace(other, info=stated))
    assert rows(clean, "summary")["winner"].tolist() == rows(changed, "summary")["winner"].tolist()
    assert metric(changed, "prediction", "RMSEP", model="pls") > 5 * metric(
        clean, "prediction", "RMSEP", model="pls"
    )


@pytest.mark.parametrize("selector", [{"vip": {"threshold": 1.5}}, {"ipls": {"intervals": 10}}])
def test_variable_selection_finds_nothing_in_noise(run_study, selector):
    r2 = []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(60, 2001)), columns=["y", *map(str, range(400, 2400))]).round(3)
        model = {"method": "pls", "max_components": 3, "preprocessing": [[selector]]}
        r2.append(metric(run_study(config({"m": model}, {"id": None}), {"data.csv": table}), "cv", "R2"))
    assert np.mean(r2) <= 0
