"""How well `adapt` carries a model to a second instrument or a new season, and what it costs otherwise."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

import calfold
from benchmarks.real_data import CHAINS, DATA, SKIPPED, blocks, random_halves, spectra
from calfold.results.tables.records import Record
from calfold.service.model import StoredModel

SAMPLES = 10  # that an adaptation may use
MODELS: dict[str, dict[str, Any]] = {
    "pls": {"method": "pls", "preprocessing": CHAINS},
    "raw pls": {"method": "pls"},
    "auto": {"method": "auto"},
}
SHARES = ("covered, %", "outside, %")


@dataclass(frozen=True)
class InstrumentPair:
    """The same samples on two instruments. Each holds a calibration set and a test set."""

    name: str
    response: str
    first: tuple[pd.DataFrame, pd.DataFrame]
    second: tuple[pd.DataFrame, pd.DataFrame]


def fit(table: pd.DataFrame, response: str, model: str = "pls") -> StoredModel:
    """Fit one of MODELS on a whole table."""
    result = calfold.calibrate(
        spectra(table),
        table[response],
        models={"m": MODELS[model]},
        split={"method": "none"},
        checks={"permutations": 0},
    )
    return result.model


def score(model: StoredModel, table: pd.DataFrame) -> Record:
    """Return a model's RMSEP on a table, the error that it states, and the shares covered and flagged."""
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
    """Simulate another instrument: blurred, stretched and tilted, with noise of its own.

    It reads one wavelength in `every`.
    """
    X = spectra(table)
    points = np.arange(X.shape[1])
    along = points / len(points)  # from 0 to 1
    blurred = gaussian_filter1d(X.to_numpy(), 1.0, axis=1, mode="nearest")
    stretched = np.array([np.interp(points + 0.4 + 0.6 * along, points, x) for x in blurred])
    tilted = stretched * (1.05 + 0.05 * np.sin(4 * along)) + 0.03 * along**2
    noise_sd = np.median(np.diff(X, 4, axis=1).std(axis=0)) / 8  # about that of the first instrument
    noise = noise_sd * np.random.default_rng(len(X)).normal(size=X.shape)
    measured = pd.DataFrame(tilted + noise, X.index, X.columns).iloc[:, ::every]
    return table.drop(columns=X.columns).join(measured)


def transfers(models: Collection[str]) -> Iterator[Record]:
    """Yield a row for each model on the tablets' two instruments, and for PLS on simulated ones."""
    for source, target in ((1, 2), (2, 1)):
        first = blocks(f"benchmark/tablets-{source}")
        second = blocks(f"benchmark/tablets-{target}")
        for model in models:
            yield _transfer(InstrumentPair(f"tablets {source} to {target}", "assay", first, second), model)
    for name, response in (("tecator", "fat"), ("gasoline", "octane"), ("benchmark/biscuit", "fat")):
        calibration, test = blocks(name)
        for every, words in ((1, "simulated"), (2, "simulated, at half the wavelengths")):
            second = (other_instrument(calibration, every), other_instrument(test, every))
            pair = InstrumentPair(f"{Path(name).name}, {words}", response, (calibration, test), second)
            yield _transfer(pair, "pls")


def _transfer(pair: InstrumentPair, model: str) -> Record:
    """Adapt the first instrument's model by a few standards, and compare that with calibrating anew."""
    old, old_test = pair.first
    new, new_test = pair.second
    fitted = fit(old, pair.response, model)
    standards = calfold.explore(spectra(old), SAMPLES).chosen["sample"]
    adapted = calfold.adapt(fitted, spectra(new.loc[standards]), spectra(old.loc[standards]))
    assert adapted.info.adaptation is not None
    after = score(adapted, new_test)
    recalibrated = score(fit(new, pair.response, model), new_test)["RMSEP"]
    at_first = score(fitted, old_test)
    return {
        "instruments": pair.name,
        "model": model,
        "chosen": adapted.info.adaptation.method,
        **after,
        "recalibrated": recalibrated,
        "ratio": after["RMSEP"] / recalibrated,
        **{f"at first {share}": at_first[share] for share in SHARES},
    }


def seasons(draws: int, model: str = "pls") -> Iterator[Record]:
    """Yield a row for cassava's new season, and one for each of three sets in which nothing has changed."""
    old, new = blocks("benchmark/cassava")
    yield {"season": "cassava, 2013", "model": model, **_season(fit(old, "carotene", model), new, draws)}
    for name, response in (("tecator", "fat"), ("gasoline", "octane"), ("benchmark/tablets-1", "assay")):
        old, new = random_halves(name, seed=0)
        scores = _season(fit(old, response, model), new, draws)
        yield {"season": f"{Path(name).name}, unchanged", "model": model, **scores}


def _season(fitted: StoredModel, new: pd.DataFrame, draws: int) -> Record:
    """Adapt by random draws of a few new samples. Return the errors' medians, and the means of the rest."""
    rows = []
    for seed in range(draws):
        drawn = new.sample(SAMPLES, random_state=seed)
        others = new.drop(drawn.index)
        after = score(calfold.adapt(fitted, drawn), others)
        before = score(fitted, others)
        rows.append(
            {
                **after,
                "uncorrected": before["RMSEP"],
                "ratio": after["RMSEP"] / before["RMSEP"],
                **{f"uncorrected, {share}": before[share] for share in SHARES},
            }
        )
    table = pd.DataFrame(rows)
    summary = dict(table.mean())
    for error in ("RMSEP", "stated", "uncorrected"):
        summary[error] = table[error].median()
    return summary


def print_table(rows: Iterable[Record]) -> None:
    """Print rows in Markdown as they come, under the keys of the first."""
    for index, row in enumerate(rows):
        if index == 0:
            print(f"\n| {' | '.join(row)} |")
            print("|" + "---|" * len(row))
        cells = [value if isinstance(value, str) else f"{value:.3g}" for value in row.values()]
        print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    """Print the two tables of adaptation in docs/upkeep.md."""
    if not DATA.is_dir():
        print(SKIPPED)
        return
    print_table(transfers(MODELS))
    print_table(chain(seasons(200, "pls"), seasons(200, "auto")))
