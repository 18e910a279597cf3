import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.power import FTestAnovaPower, TTestIndPower


@pytest.fixture
def planned(cli, tmp_path):
    """Return the printed text, each term's power and smallest effect, and the sheet."""

    def run(*options):
        text = cli("design", *options, "--response=Y", "--output", tmp_path)
        rows = re.findall(r"^  (\S+) +(\d+)% +(\S+)$", text, re.MULTILINE)
        table = {term: (int(power) / 100, float(smallest)) for term, power, smallest in rows}
        return text, table, pd.read_csv(tmp_path / "runs.csv")

    return run


def test_two_levels_have_the_power_of_a_t_test(planned):
    _, table, _ = planned("--type=factorial", "--factor=M=a,b", "--replicates=6", "--noise=2", "--effect=3")
    assert table["M"][0] == pytest.approx(TTestIndPower().power(1.5, 6, 0.05), abs=0.005)
    assert TTestIndPower().power(table["M"][1] / 2, 6, 0.05) == pytest.approx(0.8, abs=0.005)


def test_three_levels_have_the_power_of_the_hardest_pattern(planned):
    _, table, _ = planned("--type=factorial", "--factor=M=a,b,c", "--replicates=4", "--noise=1")
    assert table["M"][0] == pytest.approx(FTestAnovaPower().power(np.std([-1, 0, 1]), 12, 0.05, 3), abs=0.005)


def test_power_and_precision_agree_with_simulated_experiments(planned):
    options = ["--type=central-composite", "--factor=A=-1:1", "--factor=B=-1:1", "--blocks=2"]
    text, table, sheet = planned(*options, "--noise=2", "--effect=3")

    def columns(a, b, block):
        return np.column_stack([a, b, a * b, a**2, b**2, a**0, block])

    X = columns(sheet["A"], sheet["B"], sheet["block"] - 1.5)
    df = len(X) - X.shape[1]
    rng = np.random.default_rng(0)
    errors, rss, *_ = np.linalg.lstsq(X, rng.normal(0, 2, (len(X), 20_000)))
    standard_errors = np.sqrt(np.outer(np.diag(np.linalg.inv(X.T @ X)), rss / df))
    coefficients = np.array([1.5, 1.5, 1.5, 3, 3, 0, 0])  # each term then spans 3
    found = np.abs(coefficients[:, None] + errors) / standard_errors > stats.t.isf(0.025, df)
    assert list(table) == ["A", "B", "A*B", "A^2", "B^2"]
    assert [power for power, _ in table.values()] == pytest.approx(found.mean(axis=1)[:5], abs=0.015)

    anywhere = columns(*rng.uniform(-1, 1, (2, 20_000)), np.zeros(20_000))
    missed_by = np.sqrt(np.mean((anywhere * errors.T).sum(axis=1) ** 2))
    assert float(re.search(r"error of about (\S+)\.", text)[1]) == pytest.approx(missed_by, abs=0.06)


def test_a_screening_design_lists_no_term_that_is_a_main_effects_alias(planned):
    options = [f"--factor={name}=0:1" for name in "ABCDEFG"]
    text, table, _ = planned("--type=fractional", *options, "--runs=8", "--centre-points=0", "--noise=1")
    assert list(table) == list("ABCDEFG")
    assert "the noise is taken as known" in text
    assert table["A"][0] == pytest.approx(stats.norm.sf(1.96 - np.sqrt(8)), abs=0.005)
