"""The workflow's numbers against R's."""

import numpy as np
import pandas as pd
import pytest

from calfold.calibration.limits import t2_limit
from engine.oracles import loop, nipals
from simulated import NO_CHECKS, matrix, metric, notes, rows

SPLITS = {
    "gasoline": {"method": "tail", "size": 10},
    "tecator": {"method": "tail", "size": 43},
    "soil": {"method": "column", "column": "set", "prediction": "prediction"},
    "sugarcane": {"method": "none"},
}
FOLDS = {
    "loo": {"method": "loo"},
    "contiguous-10": {"method": "contiguous", "k": 10},
    "venetian-10": {"method": "venetian", "k": 10},
    "leave-plant-out": {"method": "group"},
}


def study(shared, name, response, models, folds="loo", data=None, **sections):
    linking = {"group": "plant"} if name == "sugarcane" else {"duplicates": "independent"}
    return {
        "data": {"path": str(shared / "data" / f"{name}.csv"), "responses": {response: ""}}
        | linking
        | (data or {}),
        "split": SPLITS.get(name, {"method": "none"}),
        "folds": FOLDS[folds],
        "models": models,
        "checks": NO_CHECKS,
    } | sections


def extended_precision_sepc(shared):
    table = pd.read_csv(shared / "data/tecator.csv")
    X = matrix(table)
    Y = table[["fat"]].to_numpy()
    return float(np.std(Y[172:, 0] - loop(nipals, X, Y, [np.arange(172, 215)], 20, True)[172:, 0, -1]))


@pytest.mark.parametrize(
    ("name", "folds"),
    [
        *(("gasoline", folds) for folds in ("loo", "contiguous-10", "venetian-10")),
        *(("tecator", folds) for folds in ("loo", "contiguous-10")),
        ("soil", "venetian-10"),
        ("sugarcane", "leave-plant-out"),
    ],
)
def test_pls_and_pcr_at_every_component_count(shared, run_study, name, folds):
    expected = pd.read_csv(shared / "reference/latent.csv").query("data == @name and folds == @folds")
    kinds = expected.groupby(["method", "scale", "preprocessing"])
    models = {}
    for (method, scale, step), table in kinds:
        model = {"method": method, "scale": bool(scale), "preprocessing": [[] if step == "none" else [step]]}
        most = int(table["components"].max())
        models[f"{method} {scale} {step}"] = model | {"max_components": most}
        models |= {f"{method} {scale} {step} {a}": model | {"components": a} for a in range(1, most + 1)}
    results = run_study(study(shared, name, expected["response"].iloc[0], models, folds))

    assert kinds.ngroups
    for (method, scale, step), table in kinds:
        candidates = rows(results, "candidates", model=f"{method} {scale} {step}")
        np.testing.assert_allclose(candidates[["RMSEC", "RMSECV"]], table[["RMSEC", "RMSECV"]], rtol=1e-7)
        for row in table.to_dict("records"):
            model = f"{method} {scale} {step} {row['components']}"
            assert metric(results, "cv", "R2", model=model) == pytest.approx(row["R2_cv"], rel=1e-7)
            assert rows(results, "summary", model=model)["n_calibration"].item() == row["n_calibration"]
            if name == "sugarcane":  # it has no prediction block
                continue
            for column in ("RMSEP", "bias", "SEPc", "MAE", "R2_prediction"):
                found = metric(results, "prediction", column.removesuffix("_prediction"), model=model)
                if (name, model, column) == ("tecator", "pls True none 20", "SEPc"):
                    # R's own rounding error passes 1e-7 here, so extended precision stands in for it.
                    exact = extended_precision_sepc(shared)
                    assert 1e-7 < abs(row[column] / exact - 1) < 2e-7
                    assert found == pytest.approx(exact, rel=1e-9)
                else:
                    assert found == pytest.approx(row[column], rel=1e-7)


SURFACE = {"method": "surface"}
LEAST_SQUARES = {
    ("reaction", "linear + Block"): ("Yield", ["Time", "Temp"], SURFACE | {"degree": 1, "block": "Block"}),
    ("reaction", "quadratic + Block"): ("Yield", ["Time", "Temp"], SURFACE | {"block": "Block"}),
    ("emissions", "linear"): ("CO", ["ethanol", "air_fuel"], {"method": "ols"}),
    ("emissions", "interaction"): (
        "CO",
        ["ethanol", "air_fuel"],
        SURFACE | {"degree": 1, "interactions": True},
    ),
    ("emissions", "quadratic"): ("CO", ["ethanol", "air_fuel"], SURFACE),
    ("longley", "linear"): ("TOTEMP", ["GNPDEFL", "GNP", "UNEMP", "ARMED", "POP", "YEAR"], {"method": "ols"}),
    ("filip", "degree 10"): ("y", ["x"], SURFACE | {"degree": 10}),
    ("tecator rows 1-172 (fat)", "linear"): ("fat", None, {"method": "ols"}),
}


@pytest.mark.parametrize("case", LEAST_SQUARES)
def test_least_squares(shared, run_study, case):
    expected = (
        pd.read_csv(shared / "reference/least-squares.csv", index_col=[0, 1]).sort_index().loc[case].dropna()
    )
    response, predictors, model = LEAST_SQUARES[case]
    results = run_study(
        study(shared, case[0].split()[0], response, {"m": model}, data={"predictors": predictors})
    )
    for name, value in expected.drop("n").items():
        assert metric(results, "cv" if name == "PRESS" else "calibration", name) == pytest.approx(
            value, rel=1e-7
        )


@pytest.mark.parametrize(
    ("name", "response", "folds", "most", "minimum", "one_sigma"),
    [("gasoline", "octane", "loo", 10, 8, 3), ("soil", "Ciso", "venetian-10", 20, 15, 11)],
)
def test_components_chosen(shared, run_study, name, response, folds, most, minimum, one_sigma):
    results = run_study(
        study(shared, name, response, {"m": {"method": "pls", "max_components": most}}, folds)
    )
    assert results.tables.summary["components"].item() == one_sigma
    assert rows(results, "rules", rule="minimum")["components"].item() == minimum


def test_kennard_stone(shared, run_study):
    split = {"method": "kennard-stone", "size": 15}
    results = run_study(study(shared, "gasoline", "octane", {"m": {"method": "pls"}}, split=split))
    left = (7, 8, 17, 19, 24, 25, 26, 28, 29, 31, 32, 34, 40, 42, 49)
    assert rows(results, "samples", block="prediction")["sample"].tolist() == [f"G{i:02}" for i in left]
    assert "optimistic" in notes(results)


def test_stationary_point(shared, run_study):
    response, predictors, model = LEAST_SQUARES["reaction", "quadratic + Block"]
    results = run_study(study(shared, "reaction", response, {"m": model}, data={"predictors": predictors}))
    optimum = results.tables.optimum
    np.testing.assert_allclose(optimum["natural"], [86.861477, 176.671901], atol=1e-6)
    assert set(optimum["nature"]) == {"maximum"} and optimum["inside"].all()


def test_tecator_twins_leave_the_prediction_block(shared, run_study):
    results = run_study(
        study(shared, "tecator", "fat", {"m": {"method": "pls"}}, data={"duplicates": "together"})
    )
    excluded = rows(results, "samples", block="excluded")
    assert excluded["sample"].tolist() == [f"M{i}" for i in (176, 180, 181, 188, 190, 192, 204)]
    assert excluded["note"].str.contains(r"same spectrum as calibration sample M\d+").all()


def test_hotelling_limit():
    assert t2_limit(50, 6, 0.95, new=True) == pytest.approx(15.7659, abs=5e-5)
