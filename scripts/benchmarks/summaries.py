"""Summary rows: how often a real row is taken for one, and how often a seeded one is missed."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.real_data import DATA, SKIPPED, TASKS
from calfold.base.notes import WARNING
from calfold.config.data import Data
from calfold.read.cells.keys import DATA as DATA_KEYS
from calfold.read.columns.rows import read_rows
from calfold.read.tables.opening import open_table

DRAWS = 20  # from each data set
STATISTICS = ("mean", "sum", "std", "sem", "var", "min", "max", "median", "count")

Case = tuple[
    str, pd.DataFrame, bool
]  # its name, the table with labels as its index, and whether to write them


def _real_tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each set of spectra, thinned to a response and 30 wavelengths, and each design."""
    for name, response in dict(TASKS).items():
        table = pd.read_csv(DATA / f"{name}.csv", na_values=["NA "]).dropna(subset=response)
        spectra = table.filter(regex=r"^\d")
        yield "spectra", pd.concat([table[response], spectra.iloc[:, :: spectra.shape[1] // 30]], axis=1)
    for path in [DATA / "reaction.csv", DATA / "emissions.csv", *sorted((DATA / "designs").glob("*.csv"))]:
        yield "designs", pd.read_csv(path).select_dtypes("number").dropna()


def _cases(real: pd.DataFrame, rng: np.random.Generator) -> Iterator[Case]:
    """Yield some of the real rows, with something else at their foot."""
    n = min(len(real), int(rng.integers(8, 80)))
    table = real.iloc[rng.permutation(len(real))[:n]].set_axis([f"S{row}" for row in range(n)])
    summaries = table.agg(list(rng.permutation(STATISTICS)[: rng.integers(1, 4)])).round(6)
    yield "a real row with an odd label", table.rename({table.index[-1]: "check"}), True
    yield "real rows without IDs", table, False
    yield "summaries with labels", pd.concat([table, summaries]), True
    yield "summaries without IDs", pd.concat([table, summaries]), False
    outdated = table.agg([rng.choice(["mean", "sum", "std"])]).round(6)
    yield "a mean, sum or SD from before a row was deleted", pd.concat([table[1:], outdated]), True


def _outcome(path: Path, table: pd.DataFrame, has_ids: bool) -> str:
    """Read a table, and say what became of its last row."""
    table.to_csv(path, index=has_ids, index_label="sample")
    opened = open_table(Data.model_validate({"path": path, "responses": {"y": ""}}), [], DATA_KEYS)
    columns = opened.columns[1:] if has_ids else opened.columns
    rows = read_rows(opened, 0 if has_ids else None, columns, [])
    is_warned = any(note.startswith(WARNING) for note in rows.notes)
    n_samples = table.index.str.startswith("S").sum()
    is_left_out = len(rows) < len(table) if n_samples == len(table) else len(rows) <= n_samples
    return ("left out" if is_left_out else "kept") + (", warning" if is_warned else "")


def main() -> None:
    """Print the table on summary rows in docs/data.md."""
    if not DATA.exists():
        print(SKIPPED)
        return
    rng = np.random.default_rng(0)
    counts: dict[tuple[str, str], Counter[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for kind, real in _real_tables():
            for _ in range(DRAWS):
                for case, table, has_ids in _cases(real, rng):
                    outcome = _outcome(Path(folder) / "table.csv", table, has_ids)
                    counts.setdefault((case, kind), Counter())[outcome] += 1
    outcomes = ("left out", "left out, warning", "kept, warning", "kept")
    print(f"| at the foot | of | {' | '.join(outcomes)} |\n|---|---|{'--:|' * len(outcomes)}")
    for (case, kind), found in sorted(counts.items()):
        print(f"| {case} | {kind} | {' | '.join(str(found[outcome]) for outcome in outcomes)} |")
