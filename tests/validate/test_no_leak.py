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
    single = config({name: model for name, model in MODELS.items() if name != "auto"})
    searching = config({"auto": MODELS["auto"]}, checks={"permutations": 0})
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
    for key, model in clean.models.items():  # a file also states its version and RMSEP, which must differ
        other = changed.models[key]
        stated = replace(other.info, version=model.info.version, error=model.info.error)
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
