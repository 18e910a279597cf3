"""Replicates without IDs: false and missed links in real spectra, and the time that linking takes."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.real_data import DATA, SKIPPED, TASKS, spectra
from calfold.base.arrays import Floats, Ints
from calfold.base.specimens import identical_rows
from calfold.read.dataset import Dataset, Predictors
from calfold.split.links import find_links, link_with_groups
from calfold.split.neighbours import nearest_rows, spectral_shapes

SEEDED_SAMPLES = 150
SCAN_NOISE = 0.3  # of the usual distance to the nearest other sample
TRIALS = 3

Scans = tuple[Floats, Floats, Ints]  # the spectra, the references, and each row's real sample


def link(X: Floats, y: Floats, ids: list[str] | None = None) -> Ints:
    """Return the sample that each row is taken for."""
    rows = np.arange(len(X))
    samples = tuple(ids or map(str, rows))
    has_id = np.full(len(X), ids is not None)
    dataset = Dataset(X, Predictors((), "headerless"), samples, has_id, {"y": y}, {}, {})
    return link_with_groups(find_links(dataset, ("",) * len(X), "together", rows), rows)


def count_errors(found: Ints, real: Ints) -> tuple[int, int]:
    """Count the real samples that were merged into others, and those whose scans were left apart."""
    pieces = pd.DataFrame({"found": found, "real": real}).drop_duplicates()
    return int(pieces["found"].duplicated().sum()), int((pieces["real"].value_counts() > 1).sum())


def rescan(X: Floats, y: Floats, counts: Ints, rng: np.random.Generator) -> Scans:
    """Give each sample its count of scans, which differ by white noise."""
    _, distances = nearest_rows(spectral_shapes(X), 1)
    real = np.arange(len(X)).repeat(counts)
    noise = SCAN_NOISE * np.median(distances) * X[real].std(axis=1, keepdims=True)
    return X[real] + noise * rng.normal(size=(len(real), X.shape[1])), y[real], real


def _cases(rng: np.random.Generator) -> Iterator[tuple[str, Scans]]:
    """Yield each real task as it is, and with seeded scans."""
    sugarcane = [("sugarcane", "TS"), ("sugarcane", "IVOMD")]
    for name, response in [*TASKS, *sugarcane, ("benchmark/soil-moisture", "moisture")]:
        table = pd.read_csv(DATA / f"{name}.csv", na_values=["NA "]).dropna(subset=response)
        X = spectra(table).to_numpy()
        y = table[response].to_numpy()
        if name == "sugarcane":
            yield "sugarcane, 3 real scans", (X, y, table["plant"].to_numpy())
            continue
        if name == "soil":  # it has repeats, and nothing says which
            continue
        real = identical_rows(X)
        yield "one scan each", (X, y, real)
        distinct = np.unique(real, return_index=True)[1][:SEEDED_SAMPLES]
        X = X[distinct, :: max(1, X.shape[1] // 100)][:, :100]
        n = len(distinct)
        yield "3 seeded scans", rescan(X, y[distinct], np.full(n, 3), rng)
        yield "1 to 4 seeded scans", rescan(X, y[distinct], rng.integers(1, 5, n), rng)
        yield "a tenth scanned again", rescan(X, y[distinct], 1 + (rng.random(n) < 0.1), rng)


def _print_errors() -> None:
    rng = np.random.default_rng(0)
    records = []
    for case, (X, y, real) in _cases(rng):
        shuffled = rng.permutation(len(X))
        ways = {
            "as published": link(X, y),
            "shuffled": link(X[shuffled], y[shuffled])[shuffled.argsort()],
            "rounded": link(X, y.round()),
            "rounded and shuffled": link(X[shuffled], y[shuffled].round())[shuffled.argsort()],
        }
        for way, found in ways.items():
            records.append((case, way, len(set(real)), *count_errors(found, real)))
    table = pd.DataFrame(records, columns=["case", "way", "samples", "merged", "apart"])
    print(f"| scans | samples | {' | '.join(ways)} |\n|---|--:|{'--:|' * len(ways)}")
    for name, rows in table.groupby("case", sort=False):
        sums = rows.groupby("way", sort=False).sum(numeric_only=True)
        cells = [f"{merged} / {apart}" for merged, apart in zip(sums["merged"], sums["apart"], strict=True)]
        print(f"| {name} | {sums['samples'].iloc[0]:,} | {' | '.join(cells)} |")


def _seconds(n_rows: int, named: bool) -> float:
    """Return the CPU seconds to link shuffled scans, one to three of a sample, with rounded references."""
    rng = np.random.default_rng(0)
    real = rng.permutation(np.arange(n_rows).repeat(rng.integers(1, 4, n_rows))[:n_rows])
    scores = rng.normal(size=(n_rows, 8))[real]
    X = scores @ rng.normal(size=(8, 125)) + rng.normal(0, 0.05, (n_rows, 125))
    y = (20 + 5 * scores[:, 0]).round(1)
    ids = [f"S{sample}-{row}" for row, sample in enumerate(real)] if named else None
    seconds = []
    for _ in range(TRIALS):
        start = time.process_time()
        link(X, y, ids)
        seconds.append(time.process_time() - start)
    return min(seconds)


def main() -> None:
    """Print the tables on replicates in docs/methods.md."""
    print("| IDs | 5,400 rows | 54,000 rows | ratio |\n|---|--:|--:|--:|")
    for name, named in (("none", False), ("with stems", True)):
        few = _seconds(5_400, named)
        many = _seconds(54_000, named)
        print(f"| {name} | {few:.2f} s | {many:.2f} s | {many / few:.1f} |", flush=True)
    print()
    if DATA.exists():
        _print_errors()
    else:
        print(SKIPPED)
