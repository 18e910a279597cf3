"""`adapt` states no error that luck gave it, and no faulty sample spoils its model."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import calfold
from calfold.report.adapting import describe_adaptation


@pytest.fixture
def season(table):
    return table[100:].assign(y=table["y"][100:] + 1)


def test_ten_lucky_samples_do_not_lower_the_stated_error(model, season):
    errors = season["y"] - 1 - model.predict(season)["prediction"]
    lucky = season[errors.abs() < 0.5 * errors.std()][:10]
    adapted = calfold.adapt(model, lucky)
    adaptation = adapted.info.adaptation
    assert adaptation.after < 0.5 * model.info.error.value
    assert adapted.info.error == model.info.error
    assert adaptation.after_interval == pytest.approx(
        adaptation.after * np.sqrt(10 / stats.chi2.ppf([0.975, 0.025], 10))
    )
    assert "95% interval" in " ".join(describe_adaptation(adapted))


@pytest.mark.parametrize(
    ("column", "factor"), [(0, 10), (0, -30), (slice(1, None), 1e200), (slice(1, None), 5)]
)
def test_a_slip_gives_the_model_of_the_other_samples(model, season, column, factor):
    new = season[:12].copy()
    row = int(new["y"].abs().argmax())
    new.iloc[row, column] *= factor
    adapted = calfold.adapt(model, new)
    expected = calfold.adapt(model, new.drop(new.index[row]))
    pd.testing.assert_frame_equal(adapted.predict(season[12:]), expected.predict(season[12:]))
    assert f"Set aside: {new.index[row]}" in " ".join(adapted.info.adaptation.notes)


def test_swapped_standards_are_set_aside(model, table):
    first = table[100:112].sort_values("y").drop(columns="y")
    second = (first + 0.01).set_axis(first.index[[11, *range(1, 11), 0]])
    adaptation = calfold.adapt(model, second, first).info.adaptation
    assert adaptation.n == 10
    assert adaptation.after < model.info.error.value


def test_a_steep_line_is_no_fault(model, season):
    new = season[:10].assign(y=10 * season["y"][:10])
    assert calfold.adapt(model, new).info.adaptation.n == 10


def test_references_of_other_samples_give_a_model_that_is_not_usable(model, season, command, tmp_path):
    model.save(tmp_path / "old.json")
    scrambled = np.random.default_rng(0).normal(season["y"].mean(), 3 * season["y"].std(), 12)
    season[:12].assign(y=scrambled).to_csv(tmp_path / "new.csv")
    done = command("calfold", "adapt", "old.json", "new.csv", "--output", "new.json", folder=tmp_path)
    assert done.returncode == 3 and "not usable" in " ".join(done.stdout.split())
    assert calfold.load_model(tmp_path / "new.json").info.usable is False


def test_spectra_that_a_model_was_fitted_or_adapted_on_do_not_adapt_it(model, table, season):
    adapted = calfold.adapt(model, pd.concat([table[:5], season[:10]]))
    assert adapted.info.adaptation.n == 10
    for rows in (table[:10], season[:10]):
        with pytest.raises(calfold.InputError, match="fitted on these very spectra"):
            calfold.adapt(adapted, rows)


@pytest.mark.parametrize("one_value", [False, True])
def test_samples_that_are_alike_do_not_flatten_the_model(model, season, one_value):
    typical = season["y"].median()
    alike = season.loc[(season["y"] - typical).abs().nsmallest(10).index]
    adapted = calfold.adapt(model, alike.assign(y=typical) if one_value else alike)
    assert adapted.calibration.line == (pytest.approx(1, abs=0.1), 1)
    assert adapted.info.error.value >= model.info.error.value
    assert "too little to test a slope" in " ".join(adapted.info.adaptation.notes)


@pytest.mark.parametrize("factor", [-1, 0, 0.001, 10])
def test_references_of_another_column_or_unit_give_a_model_that_is_not_usable(model, season, factor):
    adapted = calfold.adapt(model, season[:10].assign(y=50 + factor * season["y"][:10]))
    assert adapted.info.usable is False
    assert "which no drift explains" in " ".join(describe_adaptation(adapted))
