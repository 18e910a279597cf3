"""Models of every kind, each with new rows: sound ones, odd ones, and some that `predict` fails."""

import itertools
import warnings
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import calfold
from calfold.calibration.interval import NewSeason
from calfold.methods.transforms import TRANSFORMS, UNBOUNDED
from calfold.service.model import StoredModel
from export_cases import CASES, SPECTRAL, TABLES
from simulated import spectra

QUICK = {"folds": {"method": "venetian", "k": 3}, "split": {"method": "none"}}


@dataclass
class Case:
    model: StoredModel
    new: pd.DataFrame
    sd: float  # of the response

    def expected(self):
        with warnings.catch_warnings(action="ignore"):  # of the rows that fail
            return self.model.predict(self.new)

    def assert_agrees(self, found):
        expected = self.expected()
        assert expected["flag"].eq("failed").any() and expected["prediction"].notna().sum() >= 5
        assert list(found["outside"]) == expected["outside"].tolist()
        for name in ("prediction", "lower", "upper"):
            values = np.asarray(found[name], dtype=float)
            np.testing.assert_allclose(values, expected[name], rtol=1e-9, atol=1e-6 * self.sd)


def fit(X, y, models, double_cv=True, **sections):
    checks = {"permutations": 0, "double_cv": double_cv}
    result = calfold.calibrate(X, y, models=models, checks=checks, **QUICK | sections)
    return {name: model for (_, name), model in result.models.items()}


def spoilt(X):
    """Return the spectra, of which the last six are in another unit, spiked, flat, or incomplete."""
    X = X.copy()
    X.iloc[-1] *= 100
    X.iloc[-2, 9] += 1
    X.iloc[-3] = 0.5
    X.iloc[-4] = 0.0
    X.iloc[-5, 0] = np.nan
    X.iloc[-6, 5] = -0.1
    return X


def spectral_cases():
    table = spectra(n=102, p=24).set_index("sample")
    X, y = table.iloc[:, 1:], table["y"]
    new = spoilt(X[90:])
    models = fit(X[:60], y[:60], SPECTRAL)
    models |= fit(X[:60], y[:60], {name: SPECTRAL["pls"] | {"transform": name} for name in TRANSFORMS})
    cases = {name: Case(model, new, y.std()) for name, model in models.items()}

    conformal = models["none"]
    seasonal = replace(conformal.calibration, new_season=NewSeason("year", ("2020",), added=0.3))
    cases["new season"] = Case(replace(conformal, calibration=seasonal), new, y.std())
    falling = X.columns[::-1]
    [model] = fit(X[falling][:60], y[:60], {"m": SPECTRAL["savgol"]}).values()
    cases["falling axis"] = Case(model, new[falling], y.std())
    [model] = fit(X[:60].to_numpy(), y[:60].to_numpy(), {"m": SPECTRAL["snv"]}, double_cv=False).values()
    cases["headerless"] = Case(model, pd.DataFrame(new.to_numpy()), y.std())

    second = 0.05 + 1.1 * X.T.rolling(2, min_periods=1).mean().T
    second.columns = [str(int(name) + 1) for name in X.columns]
    standardised = calfold.adapt(conformal, second[60:90], standards=X[60:90], interpolate=True)
    assert standardised.calibration.transfers[0].coefficients is not None
    names = list(standardised.calibration.takes.names)
    cases["standardised"] = Case(standardised, spoilt(second[90:]).set_axis(names, axis=1), y.std())
    corrected = calfold.adapt(conformal, X[60:90], reference=1 + 1.3 * y[60:90])
    assert corrected.calibration.line != (0, 1)
    cases["corrected"] = Case(corrected, new, y.std())
    return cases


def tabular_cases():
    rng = np.random.default_rng(0)
    runs = pd.DataFrame({"Time": rng.uniform(10, 30, 48), "Temp": rng.uniform(150, 190, 48)})
    runs["=Coating"] = np.resize(["=1+1", "a*", "2", "2"], 48)
    y = (
        0.01 * runs["Time"] ** 2
        + np.sin(runs["Temp"] / 9)
        + (runs["=Coating"] == "2")
        + rng.normal(0, 0.1, 48)
    )
    new = runs[36:].copy()
    new.iloc[0, 0] = 60
    new.iloc[1, 1] = np.nan
    new.iloc[2, 2] = "ab"
    cases = {name: Case(model, new, y.std()) for name, model in fit(runs[:36], y[:36], TABLES).items()}

    blends = pd.DataFrame(rng.dirichlet([2, 2, 2], 42), columns=["Oil", "Wax", "Water"])
    blends["Mixer"] = np.resize(["slow", "fast"], 42)
    y = 3 * blends["Oil"] + 8 * blends["Wax"] * blends["Water"] + rng.normal(0, 0.1, 42)
    new = blends[30:].copy()
    new.iloc[0, 0] += 0.3
    new.iloc[1, 1] = np.nan
    models = {"mixture": {"method": "surface", "degree": 2}, "auto on a mixture": {"method": "auto"}}
    cases |= {name: Case(model, new, y.std()) for name, model in fit(blends[:30], y[:30], models).items()}
    assert cases["mixture"].model.calibration.design.mixture
    return cases


def constrained_cases():
    """The runs stay clear of one corner, and the study bars another."""
    rng = np.random.default_rng(0)
    grid = pd.DataFrame(itertools.product(range(5), repeat=2), columns=["Oil", "Wax"], dtype=float)
    runs = grid.query("Oil + Wax >= 2 and Oil + 2 * Wax <= 10").reset_index(drop=True)
    y = 1 / (0.08 + 0.1 * runs["Oil"] + 0.05 * runs["Wax"] + rng.normal(0, 0.05, len(runs)))
    new = pd.DataFrame(rng.uniform(1, 3, (12, 2)), columns=runs.columns)
    new[:4] = [[0.6, 0.9], [3.2, 3.5], [np.nan, 2], [-1, 1]]
    models = {
        "constrained surface": {"method": "surface", "degree": 2},
        "constrained kriging": {"method": "gp", "metric": "ard", "kernels": "matern52"},
        "unbounded interval": {"method": "surface", "degree": 1, "transform": "reciprocal"},
    }
    fitted = fit(runs, y, models, double_cv=False, data={"constraints": ["Oil + 2*Wax <= 10"]})
    cases = {name: Case(model, new, y.std()) for name, model in fitted.items()}
    assert fitted["constrained surface"].calibration.design.cuts is not None
    assert fitted["constrained kriging"].calibration.interval.method == "kriging"
    assert all("constraint" in case.expected()["flag"][1] for case in cases.values())
    assert cases["unbounded interval"].expected()["upper"].max() >= UNBOUNDED
    return cases


@pytest.fixture(scope="package")
def cases():
    found = spectral_cases() | tabular_cases() | constrained_cases()
    assert set(found) == set(CASES)
    return found
