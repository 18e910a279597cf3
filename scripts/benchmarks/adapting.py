"""How well `adapt` carries a model to a second instrument or a new season, and what it costs otherwise."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

import calfold
from benchmarks.halves import CHAINS, DATA
from calfold.service.model import StoredModel

Row = dict[str, Any]
SAMPLES = 10


def blocks(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The published calibration and test sets, or else alternate rows."""
    table = pd.read_csv(DATA / f"{name}.csv", index_col="sample")
    first = table[table["set"] == "calibration"] if "set" in table else table[::2]
    return first, table.drop(first.index)


def spectra(table: pd.DataFrame) -> pd.DataFrame:
    return table.filter(regex=r"^\d")


def fit(table: pd.DataFrame, response: str, method: str = "pls") -> StoredModel:
    models = {"m": {"method": method} | ({"preprocessing": CHAINS} if method == "pls" else {})}
    models = {"m": {"method": "pls"}} if method == "raw pls" else models
    sections: Any = {"split": {"method": "none"}, "checks": {"permutations": 0}}
    return calfold.calibrate(spectra(table), table[response], models=models, **sections).model


def score(model: StoredModel, table: pd.DataFrame) -> Row:
    assert model.info.error is not None
    found = model.predict(spectra(table))
    y = table[model.info.response]
    return {
        "RMSEP": np.sqrt(np.mean((y - found["prediction"]) ** 2)),
        "stated": model.info.error.value,
        "covered, %": 100 * y.between(found["lower"], found["upper"]).mean(),
        "outside, %": 100 * found["outside"].mean(),
    }


def other_instrument(table: pd.DataFrame, every: int) -> pd.DataFrame:
    """Blurred, stretched and tilted, with noise of its own, and read at `every` step."""
    X = spectra(table)
    steps, rng = np.arange(X.shape[1]), np.random.default_rng(len(X))
    along, noise = steps / len(steps), np.median(np.diff(X, 4, axis=1).std(axis=0)) / 8
    blurred = gaussian_filter1d(X.to_numpy(), 1.0, axis=1, mode="nearest")
    values = np.array([np.interp(steps + 0.4 + 0.6 * along, steps, x) for x in blurred])
    values = values * (1.05 + 0.05 * np.sin(4 * along)) + 0.03 * along**2 + noise * rng.normal(size=X.shape)
    return table.drop(columns=X.columns).join(pd.DataFrame(values, X.index, X.columns).iloc[:, ::every])


def transfers(methods: tuple[str, ...]) -> Iterator[Row]:
    cases: list[Any] = [
        (f"tablets {a} to {b}", "assay", method, *(blocks(f"benchmark/tablets-{each}") for each in (a, b)))
        for a, b in ("12", "21")
        for method in methods
    ]
    for name, response in (("tecator", "fat"), ("gasoline", "octane"), ("benchmark/biscuit", "fat")):
        for every, words in ((1, "simulated"), (2, "simulated, at half the wavelengths")):
            first, second = (other_instrument(each, every) for each in blocks(name))
            cases.append((f"{name.split('/')[-1]}, {words}", response, "pls", blocks(name), (first, second)))
    for name, response, method, (old, first), (new, test) in cases:
        model, chosen = fit(old, response, method), calfold.explore(spectra(old), SAMPLES).chosen["sample"]
        adapted = calfold.adapt(model, spectra(new.loc[chosen]), spectra(old.loc[chosen]))
        assert adapted.info.adaptation is not None
        found, again = score(adapted, test), score(fit(new, response, method), test)["RMSEP"]
        row = {
            "instruments": name,
            "model": method,
            "chosen": adapted.info.adaptation.method,
        }
        yield (
            row
            | found
            | {"recalibrated": again, "ratio": found["RMSEP"] / again}
            | {f"at first {key}": value for key, value in score(model, first).items() if "%" in key}
        )


def seasons(draws: int, method: str = "pls") -> Iterator[Row]:
    """Medians of RMSEP and the stated error, and means of the rest, over random draws of the samples."""
    cases = {"cassava, 2013": (*blocks("benchmark/cassava"), "carotene")}
    for name, response in (("tecator", "fat"), ("gasoline", "octane"), ("benchmark/tablets-1", "assay")):
        table = pd.concat(blocks(name)).sample(frac=1, random_state=0)
        cases[f"{name.split('/')[-1]}, unchanged"] = (table[::2], table[1::2], response)
    for name, (old, new, response) in cases.items():
        model, rows = fit(old, response, method), []
        for seed in range(draws):
            drawn = new.sample(SAMPLES, random_state=seed)
            after, before = (
                score(each, new.drop(drawn.index)) for each in (calfold.adapt(model, drawn), model)
            )
            rows.append(after | {"uncorrected": before["RMSEP"], "ratio": after["RMSEP"] / before["RMSEP"]})
            rows[-1] |= {f"uncorrected, {key}": value for key, value in before.items() if "%" in key}
        table = pd.DataFrame(rows)
        yield (
            {"season": name, "model": method}
            | dict(table.mean())
            | dict(table[["RMSEP", "stated", "uncorrected"]].median())
        )


def show(rows: Iterator[Row]) -> None:
    for index, row in enumerate(rows):
        if not index:
            print(f"\n| {' | '.join(row)} |\n|{'---|' * len(row)}")
        print(f"| {' | '.join(v if isinstance(v, str) else f'{v:.3g}' for v in row.values())} |", flush=True)


def main() -> None:
    if not DATA.is_dir():
        print("Skipped: ../shared, with the real data, is absent.")
        return
    show(transfers(("pls", "raw pls", "auto")))
    show(row for method in ("pls", "auto") for row in seasons(200, method))
