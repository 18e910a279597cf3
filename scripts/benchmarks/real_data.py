"""The public data sets that the benchmarks use. They lie beside the checkout, and may be absent."""

from pathlib import Path

import numpy as np
import pandas as pd

from calfold.base.arrays import Floats

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
SOIL = DATA / "soil.csv"
SKIPPED = "Skipped: ../shared, with the real data, is absent."
TASKS = [  # a data set, and one of its responses
    ("tecator", "fat"),
    ("tecator", "protein"),
    ("gasoline", "octane"),
    ("soil", "Nt"),
    ("soil", "Ciso"),
    ("soil", "CEC"),
    ("sugarcane", "CP"),
    ("sugarcane", "ADF"),
    ("benchmark/beer", "extract"),
    ("benchmark/biscuit", "fat"),
    ("benchmark/biscuit", "sucrose"),
    ("benchmark/tablets-1", "assay"),
    ("benchmark/cassava", "carotene"),
]

# The preprocessing that `calfold init` proposes for spectra.
CHAINS = [[], ["snv"], ["snv", {"savgol": {"window": 11, "order": 2, "derivative": 1}}]]

# The parts of a study file for the carbon in soil, with its published split.
SOIL_DATA = {"path": str(SOIL), "responses": {"Ciso": "g/100 g"}}
SOIL_SPLIT = {"method": "column", "column": "set", "prediction": "prediction"}


def spectra(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns whose headers are wavelengths."""
    return table.filter(regex=r"^\d")


def blocks(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a data set's published calibration and test sets, or else its alternate rows."""
    table = pd.read_csv(DATA / f"{name}.csv", index_col="sample")
    calibration = table[table["set"] == "calibration"] if "set" in table else table[::2]
    return calibration, table.drop(calibration.index)


def random_halves(name: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Shuffle a whole data set, and return its two halves."""
    table = pd.concat(blocks(name)).sample(frac=1, random_state=seed)
    return table[::2], table[1::2]


def soil_carbon() -> tuple[Floats, Floats]:
    """Return the spectra (n, p) and the carbon (n,) of the soil calibration set."""
    table = pd.read_csv(SOIL).query("set == 'calibration'").dropna(subset="Ciso")
    return np.ascontiguousarray(spectra(table)), table["Ciso"].to_numpy()
