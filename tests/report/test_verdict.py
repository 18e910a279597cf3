"""One verdict for each response, and the screens, tables and exit status that follow from it."""

import numpy as np
import pandas as pd
import pytest

import calfold
from simulated import config, matrix, spectra

PLS = {"m": {"method": "pls", "max_components": 6}}
TAIL = {"method": "tail", "size": 30}
KEEP = {"suspects": "keep"}


def calibrated(table, response="y", **sections):
    defaults = {"models": PLS, "split": TAIL, "checks": {"permutations": 39}}
    return calfold.calibrate(matrix(table), table[response], **(defaults | sections))


def verdict(result):
    return result.verdicts["verdict"].item()


def warned(result):
    return result.notes.loc[result.notes["warning"], "topic"].tolist()


def noise(n, seed):
    return spectra(n, seed=seed).assign(y=np.random.default_rng(seed + 99).normal(size=n))


def test_sound_data_are_usable_with_no_warning():
    results = [calibrated(spectra(100, seed=seed)) for seed in range(10)]
    assert [verdict(result) for result in results] == ["usable"] * 10
    assert "y: usable." in repr(results[0])


@pytest.mark.parametrize("n", [15, 60])
@pytest.mark.parametrize("split", [{"method": "none"}, {"method": "random"}])
def test_noise_is_never_usable(n, split):
    verdicts = [verdict(calibrated(noise(n, seed), split=split)) for seed in range(10)]
    assert "usable" not in verdicts
    assert verdicts.count("not usable") >= 9


def test_a_model_that_is_not_usable_promises_no_bound():
    text = repr(calibrated(noise(60, 0)))
    assert "y: not usable." in text and "Do not use" in text and "±" not in text


def test_a_sound_test_overrules_a_cross_validation_that_kept_faults_ruin():
    table = spectra(100)
    table.loc[[3, 40], "y"] += [60, -60]
    result = calibrated(table, models={"auto": {"method": "auto"}}, data=KEEP)
    r2 = result.metrics.query("metric == 'R2' and model == 'auto'").set_index("source")["value"]
    assert r2["double-cv"] < 0.1 and r2["prediction"] > 0.5
    assert verdict(result) == "check" and warned(result) == ["easy test"]


def test_a_blend_is_not_judged_by_its_linear_member():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (120, 3))
    y = np.square(X).sum(axis=1) + rng.normal(0, 0.03, 120)
    result = calfold.calibrate(X, y, models={"auto": {"method": "auto"}}, split=TAIL)
    assert result.summary["permutation_p"].item() > 0.05
    assert verdict(result) == "usable"


def test_a_weak_model_is_to_be_checked():
    table = spectra(300)
    table["y"] += np.random.default_rng(1).normal(0, 1.4 * table["y"].std(), 300)
    result = calibrated(table, split={"method": "none"})
    assert verdict(result) == "check" and warned(result) == ["weak"]


def test_a_model_that_only_knows_its_days_is_to_be_checked():
    rng = np.random.default_rng(0)
    day = np.arange(120) // 20
    table = spectra(120)
    X = matrix(table) + rng.normal(size=(6, matrix(table).shape[1]))[day]
    runs = pd.DataFrame(X, columns=table.columns[2:]).assign(day=day)
    y = np.array([0, 9, 3, 12, 1, 7])[day] + rng.normal(0, 0.1, 120)
    result = calfold.calibrate(runs, y, models=PLS, split={"method": "none"}, data={"by": "day"})
    assert verdict(result) == "check" and warned(result) == ["season"]


@pytest.mark.parametrize(("bias", "expected"), [(0.5, "check"), (3, "not usable")])
def test_a_biased_block_gets_one_diagnosis(bias, expected):
    table = spectra(100)
    table.loc[70:, "y"] += bias * table["y"].std()
    result = calibrated(table)
    assert verdict(result) == expected
    assert set(warned(result)) - {"range", "failed test"} == {"bias"}


def test_a_random_split_is_never_said_to_show_another_instrument():
    table = spectra(120)
    split = {"method": "random"}
    held_out = (calibrated(table, split=split).samples["block"] == "prediction").to_numpy()
    table.loc[held_out, "y"] += 0.5 * table["y"].std()
    result = calibrated(table, split=split)
    assert "uneven split" in warned(result) and "instrument" not in repr(result)


@pytest.mark.parametrize(
    ("file", "expected"), [("data/designs/voltmeter.csv", "usable"), ("cases/noise-ccd.csv", "not usable")]
)
def test_a_design_is_judged_by_its_own_tests(shared, file, expected):
    runs = pd.read_csv(shared / file)
    goals = {"goals": {runs.columns[-1]: "maximum"}}
    result = calfold.calibrate(runs.iloc[:, :-1], runs.iloc[:, -1], optimise=goals)
    assert verdict(result) == expected
    assert ("The best setting" in repr(result)) == (expected == "usable")


def test_every_screen_and_the_exit_status_give_each_verdict(write_study, command):
    table = spectra(60).assign(z=noise(60, 0)["y"])
    path = write_study(config(PLS, {"responses": {"y": "", "z": ""}}), {"data.csv": table})
    folder = path.parent
    first = command("calfold", "run", path, folder=folder)
    assert first.returncode == 3
    assert first.stdout.splitlines()[1:3] == ["  y: usable.", "  z: not usable."]

    version = folder / "results/study/latest"
    assert pd.read_csv(version / "verdicts.csv")["verdict"].tolist() == ["usable", "not usable"]
    page = (version / "report.html").read_text("utf-8")
    assert "The model for y is usable." in page and "The model for z is not usable." in page

    manifest = (version / "manifest.json").read_bytes()
    again = command("snakemake", "--configfile", path, folder=folder)
    assert (again.returncode, again.stdout) == (3, first.stdout)
    assert (version / "manifest.json").read_bytes() == manifest
