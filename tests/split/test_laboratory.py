"""Discordant laboratory duplicates, and which repeats give SEL."""

import numpy as np
import pandas as pd
import pytest

from calfold.base.errors import InputError
from calfold.commands.check import check
from calfold.commands.init import init
from calfold.methods.study import load_study
from calfold.read.study_data import read_dataset
from calfold.results.tables.laboratory import laboratory_rows
from calfold.validate.dry_run import split_study
from simulated import config, rows, spectra

TABLE = spectra()
Y = TABLE["y"].round(2).to_numpy()
SECOND = (Y + np.random.default_rng(0).normal(0, 0.02, 40)).round(3)
TAIL = {"method": "tail", "size": 10}


def study_with(first, second, **sections):
    """Return a study and its tables. The first samples have a second determination."""
    samples = TABLE["sample"].tolist()
    lab = pd.DataFrame({"sample": samples[: len(first)] + samples[: len(second)], "y": [*first, *second]})
    study = config(data={"references": {"path": "lab.csv"}}, **sections)
    return study, {"data.csv": TABLE.drop(columns="y"), "lab.csv": lab}


@pytest.fixture
def split_with(write_study):
    def split_with(first, second, **sections):
        study = load_study(write_study(*study_with(first, second, **sections)))
        return split_study(study, read_dataset(study.data, *study.prediction_source(), []))

    return split_with


def sel(split):
    return [(row["value"], row["n"]) for row in laboratory_rows(split, "y", "")]


@pytest.mark.parametrize("n_pairs", [2, 4, 8, 40])
@pytest.mark.parametrize("slip", [10, 0.1])
def test_a_slip_is_left_out_of_the_references_and_of_sel(split_with, n_pairs, slip):
    split = split_with(Y, [slip * SECOND[0], *SECOND[1:n_pairs]])
    expected = [np.nan, *(Y + SECOND)[1:n_pairs] / 2, *Y[n_pairs:]]
    assert split.calibration.references["y"] == pytest.approx(expected, nan_ok=True)
    d = (Y - SECOND)[1:n_pairs]
    assert sel(split) == [(pytest.approx(np.sqrt(d @ d / (2 * len(d)))), len(d))]


def test_a_slip_moves_no_sample(split_with):
    random = {"method": "random", "size": 10}
    sound = split_with(Y, SECOND, split=random)
    slips = [sound.calibration.rows[0] - 1, sound.prediction.rows[0] - 1]
    second = SECOND.copy()
    second[slips] *= 10
    split = split_with(Y, second, split=random)
    assert split.prediction.rows.tolist() == sound.prediction.rows.tolist()
    assert np.isnan([split.calibration.references["y"][0], split.prediction.references["y"][0]]).all()


@pytest.mark.parametrize("n_pairs", [4, 30])
def test_held_out_determinations_change_nothing_on_the_calibration_side(run_study, n_pairs):
    second = SECOND.copy()
    second[n_pairs:30] = np.nan
    second[2] += 2 if n_pairs == 4 else 0.15  # so near the limit that the other block could decide
    rng = np.random.default_rng(1)
    results = []
    for scale, error in ((1, 0.0001), (1, 0.5), (100, 0.5)):
        held_out = scale * Y[30:] + rng.normal(0, error, (2, 10))
        first = [*Y[:30], *held_out[0]]
        results.append(run_study(*study_with(first, [*second[:30], *held_out[1]], split=TAIL)))

    def calibration_side(result):
        yield from (rows(result, name) for name in ("candidates", "rules", "coefficients"))
        yield rows(result, "samples")[:30]
        yield rows(result, "suspects", block="calibration")
        for source in ("calibration", "cv"):
            yield from (rows(result, name, source=source) for name in ("predictions", "metrics"))

    for changed in results[1:]:
        for ours, theirs in zip(calibration_side(results[0]), calibration_side(changed), strict=True):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


def test_init_and_check_name_discordant_pairs_unless_they_are_sealed(write_study, capsys):
    second = SECOND.copy()
    second[[4, 35]] *= 10
    path = write_study(*study_with(Y, second, split=TAIL))
    init(path.parent / "data.csv", ["y"], path.parent / "lab.csv")
    assert "for 2 samples: S004, S035." in capsys.readouterr().out
    check(path)
    assert "for 2 samples: S004, S035." in capsys.readouterr().out
    check(write_study(*study_with(Y, second, split=TAIL | {"sealed": True})))
    assert "for 1 sample: S004." in capsys.readouterr().out


def test_a_response_with_only_discordant_pairs_is_refused(split_with):
    with pytest.raises(InputError, match="discordant duplicates of y for 1 sample: S000"):
        split_with([1], [2])


def test_copies_are_no_determinations(split_with):
    assert not sel(split_with(Y, Y))
    assert sel(split_with(Y, [*Y[:3] + 0.2, *Y[3:]])) == [(pytest.approx(0.2 / np.sqrt(2)), 3)]


@pytest.mark.parametrize("step", [0.1, 0.5])
def test_coarsely_rounded_values_that_agree_are_determinations(split_with, step):
    first = (step * (Y / step).round()).round(1)
    second = [*(first[:4] + step).round(1), *first[4:]]
    assert sel(split_with(first, second)) == [(pytest.approx(np.sqrt(4 * step**2 / 80)), 40)]
