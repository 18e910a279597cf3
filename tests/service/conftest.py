import pytest

import calfold
from simulated import spectra


@pytest.fixture(scope="package")
def table():
    """Rows 0 to 99 calibrate; the others are new."""
    return spectra(n=700, p=60, noise=0.1).set_index("sample")


@pytest.fixture(scope="package")
def model(table):
    models = {"m": {"method": "pls", "max_components": 6}}
    sections = {"split": {"method": "none"}, "checks": {"permutations": 0}}
    return calfold.calibrate(table.iloc[:100, 1:], table["y"][:100], models=models, **sections).model
