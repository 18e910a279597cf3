"""Small studies that between them reach every state of the result tables."""

import itertools
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest

from simulated import config, spectra

CHECKS = {"double_cv": True, "permutations": 19}
TAIL = {"method": "tail", "size": 12}
RESPONSE = "fat_$x$ a/b <i>&"
UNIT = "µg/L %"
SAMPLES = ["=1+1", "<script>alert(1)</script>", "$\\frac{$", "_x", "a'b\"c", "<r>x</r>", "\x1b[31mred", "水"]
MODELS = ["../_p|s $1$", "[α]--*~^\\input{x} cm⁻¹ #1"]


def usual():
    chains = [[], ["snv"], ["msc", {"savgol": {"window": 5, "derivative": 1}}]]
    models = {
        "pls": {"method": "pls", "max_components": 6, "preprocessing": chains},
        "ridge": {"method": "ridge"},
    }
    table = spectra(50).assign(mill=["east", "west"] * 25)
    return config(models, {"by": "mill"}, split=TAIL, checks=CHECKS), table


def awkward_names():
    table = spectra().rename(columns={"y": RESPONSE})
    table.loc[: len(SAMPLES) - 1, "sample"] = SAMPLES
    table.loc[:4, RESPONSE] += [4, -4, 3, 0, 0]
    models = dict(zip(MODELS, [{"method": "pls", "max_components": 3}, {"method": "pcr"}], strict=True))
    data = {"responses": {RESPONSE: UNIT}, "exclude": {"S020": "<b>spilt</b>"}}
    conventions = {"error_sign": "prediction-minus-reference", "sep_denominator": "n-1"}
    return config(models, data, name="</title>\x07 oil", split=TAIL, conventions=conventions), table


def sealed_noise():
    table = spectra()
    table["y"] = 1e-6 * np.random.default_rng(1).normal(size=len(table))
    models = {"pls": {"method": "pls", "components": 4}}
    return config(models, {"responses": {"y": None}}, split=TAIL | {"sealed": True}), table


def neighbours_with_repeats():
    table = spectra().assign(plant=np.arange(40) // 2)
    table["y"] *= 1e7
    grid = {"n_neighbors": [1, 2, 3], "weights": ["uniform", "distance"]}
    models = {
        "near": {"method": "sklearn", "estimator": "KNeighborsRegressor", "grid": grid, "transform": "log"}
    }
    folds = {"method": "random", "k": 3, "repeats": 3}
    split = {"method": "spxy", "size": 2}
    return config(models, {"group": "plant"}, folds=folds, split=split, checks={"permutations": 0}), table


def many_chains():
    table = spectra(p=60)
    table.columns = ["sample", "y", *(f"{4000 + 8 * j} cm-1" for j in range(60))]
    savgol = {"savgol": {"window": [5, 7, 9, 11], "derivative": [0, 1, 2]}}
    chains = [
        [{"drop": [4200, 4260]}, "snv", savgol, "vip"],
        [{"drop": [4200, 4260]}, "emsc", "detrend", "ipls"],
    ]
    models = {
        "a model with a rather long name " * 3: {
            "method": "pls",
            "max_components": 2,
            "preprocessing": chains,
        }
    }
    return config(models, selection={"rule": "f-test"}), table


def _runs(factors, levels):
    table = pd.DataFrame(itertools.product(levels, repeat=len(factors)), columns=factors)
    noise = np.random.default_rng(0).normal(size=len(table))
    y = 50 + table.sum(axis=1) - 3 * (table**2).sum(axis=1) + 0.3 * noise
    return table.assign(y=y, sample=[f"R{run}" for run in range(len(table))])


def five_factors():
    table = _runs(list("ABCDE"), [-1, 0, 1]).sample(90, random_state=0)
    table = table.assign(catalyst=["Pt", "Pd", "Ni"] * 30, day=["Mon", "Tue"] * 45)
    data = {"predictors": [*"ABCDE", "catalyst"], "categorical": ["catalyst"]}
    models = {"quadratic": {"method": "surface", "block": "day"}, "plane": {"method": "surface", "degree": 1}}
    return config(models, data, selection={"rule": "bic"}), table


def one_factor():
    models = {"curve": {"method": "surface", "transform": "sqrt"}}
    return config(models, {"predictors": ["dose"]}, checks=CHECKS), _runs(["dose"], np.linspace(-1, 1, 14))


def no_winner():
    """Make a saturated design, in which no run can be left out."""
    models = {"full": {"method": "surface", "degree": 1, "interactions": True}}
    study = config(models, {"predictors": ["A", "B"]}, folds={"method": "loo"}, checks={})
    return study, _runs(["A", "B"], [-1, 1])


def named_predictors():
    table = _runs(["pH", "salt", "heat"], [1, 2, 3]).assign(z=lambda runs: 2 * runs["pH"] + 1)
    table.loc[3, "y"] = np.nan
    data = {"predictors": ["pH", "salt", "heat"], "responses": {"y": "g/100 g", "z": ""}}
    models = {"ols": {"method": "ols"}, "pls": {"method": "pls", "components": 1}}
    return config(models, data, split={"method": "random", "size": 1}), table


def one_wavelength():
    study = config({"line": {"method": "ols"}}, {"predictors": ["924"]}, split=TAIL)
    return study, spectra()[["sample", "y", "924"]]


def many_responses():
    table = spectra(30, p=12)
    names = [f"y{index}" for index in range(13)]
    table = table.assign(**{name: table["y"] + index * table["900"] for index, name in enumerate(names)})
    models = {"pls": {"method": "pls", "components": 3}}
    return config(models, {"responses": dict.fromkeys(names, "%")}), table.drop(columns="y")


STUDIES = [
    usual,
    awkward_names,
    sealed_noise,
    neighbours_with_repeats,
    many_chains,
    five_factors,
    one_factor,
    no_winner,
    named_predictors,
    one_wavelength,
    many_responses,
]


@pytest.fixture(scope="session")
def published(run_study):
    """Return a function that publishes the study with a given name, once, and gives its version."""

    @cache
    def publish(name):
        study, table = next(each for each in STUDIES if each.__name__ == name)()
        return run_study(study, {"data.csv": table}, until="publish")

    return publish


@pytest.fixture(scope="session", params=[study.__name__ for study in STUDIES])
def version(request, published):
    return published(request.param)


@pytest.fixture(scope="session")
def typed():
    """Return the names that the study awkward_names uses."""
    return {"response": RESPONSE, "unit": UNIT, "samples": SAMPLES, "models": MODELS}


@pytest.fixture(scope="session")
def browser():
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium = shutil.which("chromium")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for argument in ("--headless=new", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1200,900"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened
