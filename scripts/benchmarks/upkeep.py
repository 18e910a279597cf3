"""How often `adapt` and `monitor` take a sound row for a fault, or miss one, and whether `adapt` flatters."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import calfold
from benchmarks.adapting import SAMPLES, fit, print_table, score
from benchmarks.real_data import DATA, SKIPPED, TASKS, spectra
from calfold.results.tables.records import Record
from calfold.service.model import StoredModel
from calfold.service.monitor.latest import doubt_about_latest

DRAWS = 40


def adaptations() -> Iterator[Record]:
    """Yield a row for each task, whose other half gets a bias of half the references' sd."""
    for name, response in TASKS:
        table = pd.read_csv(DATA / f"{name}.csv").dropna(subset=response).sample(frac=1, random_state=1)
        table.index = [f"S{row}" for row in table.index]
        model = fit(table[::2], response)
        new = table[1::2]
        new = new[~model.was_fitted_on(spectra(new).to_numpy())]
        new = spectra(new).assign(**{response: new[response] + new[response].std() / 2})
        draws = pd.DataFrame([_draw(model, new, seed) for seed in range(DRAWS)])
        yield {"task": f"{name}, {response}", **dict(draws.mean())}


def _draw(model: StoredModel, new: pd.DataFrame, seed: int) -> Record:
    """Adapt by a few sound samples, and then with one reference ten times too large."""
    drawn = new.sample(SAMPLES, random_state=seed)
    others = new.drop(drawn.index)
    sound = calfold.adapt(model, drawn)
    drawn.loc[drawn.index[0], model.info.response] *= 10
    slipped = calfold.adapt(model, drawn)
    assert sound.info.adaptation is not None and slipped.info.adaptation is not None
    scores = score(sound, others)
    return {
        "sound set aside, %": 100 * (1 - sound.info.adaptation.n / SAMPLES),
        "not usable, %": 100 * (sound.info.usable is False),
        "slip missed, %": 100 * (slipped.info.adaptation.n == SAMPLES),
        "RMSEP with slip / without": score(slipped, others)["RMSEP"] / scores["RMSEP"],
        "own error under 0.7 of RMSEP, %": 100 * (sound.info.adaptation.after < 0.7 * scores["RMSEP"]),
        "stated under 0.7, %": 100 * (scores["stated"] < 0.7 * scores["RMSEP"]),
    }


def date_orders(trials: int = 500) -> Iterator[Record]:
    """Yield how often the dates of 10 to 60 checks, a few days apart, are said to run backwards."""
    rng = np.random.default_rng(0)
    for kind in ("shuffled", "entered up to a week late", "last 1 to 5 a year back"):
        doubted = 0
        for _ in range(trials):
            days = np.cumsum(rng.integers(1, 8, rng.integers(10, 61)))
            if kind == "shuffled":
                days = rng.permutation(days)
            elif kind == "entered up to a week late":
                days = days[np.argsort(days + rng.uniform(0, 7, len(days)))]
            else:
                days[-rng.integers(1, 6) :] -= 365
            dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, unit="D")
            rows = pd.DataFrame({"check": range(len(days)), "sample": "S", "date": dates, "trouble": ""})
            doubted += bool(doubt_about_latest(rows))
        yield {"dates": kind, "doubted, %": 100 * doubted / trials}


def main() -> None:
    """Print the rates that docs/upkeep.md gives."""
    print_table(date_orders())
    if not DATA.is_dir():
        print(SKIPPED)
        return
    rows = list(adaptations())
    print_table([*rows, {"task": "mean", **dict(pd.DataFrame(rows).drop(columns="task").mean())}])
