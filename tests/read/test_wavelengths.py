import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from calfold.base.errors import InputError
from calfold.read.new_samples import read_new_samples
from calfold.read.options import ReadOptions

EVEN = list(range(850, 930, 2))
FILTERS = [1445, 1680, 1722, 1734, 1759, 1778, 1818, 1940, 1982, 2100, 2139, 2180, 2190, 2208, 2230, 2348]
DETECTORS = [*np.arange(960, 1000, 1.5), *range(975, 1075, 5)]
AXES = [
    EVEN,
    range(1100, 2500, 10),
    range(4000, 600, -40),
    np.round(1e7 / np.arange(4000, 10000, 50), 1),
    [*range(400, 1100, 20), *range(1500, 2500, 25)],
    FILTERS,
    DETECTORS,
]


def spectra(axis, n=6):
    """Straight lines, which linear interpolation keeps."""
    return np.arange(1, n + 1)[:, None] * 0.1 + np.array(axis, float) / 4096


def table(axis, headers=None, extra=()):
    """`extra` holds each further column's place among the wavelengths, and its header."""
    frame = pd.DataFrame(spectra(axis), columns=list(headers or (f"{x:g}" for x in axis)))
    for place, header in extra:
        frame.insert(place, header, [61.5, 46, 71, 72.8, 58.3, 44], allow_duplicates=True)
    frame.insert(0, "fat", [22.5, 40.1, 8.4, 5.9, 25.5, 42.7])
    frame.insert(0, "sample", list("ABCDEF"))
    return frame.to_csv(index=False)


@pytest.mark.parametrize("seed", range(300))
def test_stray_numeric_columns_change_nothing(read, seed):
    rng = np.random.default_rng(seed)
    axis = list(AXES[seed % len(AXES)])
    headers = rng.choice(
        [1, 20, 60, 105, 130, 550, 2019, 2020, 2024, 45292], rng.integers(1, 4), replace=False
    )
    places = [rng.choice([0, len(axis), rng.integers(len(axis))], p=[0.6, 0.3, 0.1]) for _ in headers]
    extra = sorted(zip(places, map(str, headers), strict=True), reverse=True)
    try:
        dataset = read(table(axis, extra=extra))
    except InputError as error:
        assert "heads 2 columns" in str(error)
        return
    assert_array_equal(dataset.predictors.axis, axis)
    assert_array_equal(dataset.X, spectra(axis))
    assert all(str(header) in " ".join(dataset.notes) for header in headers)


@pytest.mark.parametrize("headers", [range(2010, 2022), [40, 60, 105, 130, 550]])
def test_many_stray_columns(read, headers):
    axis = range(1100, 2500, 10)
    dataset = read(table(axis, extra=list(enumerate(map(str, headers)))))
    assert_array_equal(dataset.X, spectra(axis))


def test_a_second_spectrum_that_pandas_renamed(read):
    text = table(range(80), [f"{x}{copy}" for copy in ("", ".1") for x in EVEN])
    assert list(read(text, predictors={"spectrum": 1}).predictors.axis) == EVEN


@pytest.mark.parametrize("place", [0, 1, 25, 39])
@pytest.mark.parametrize("form", ["{}0", "{}x", "8.5", "8S0", "#REF!", "nm"])
def test_a_damaged_header_is_left_out_and_named(read, place, form):
    headers = list(map(str, EVEN))
    headers[place] = form.format(headers[place])
    dataset = read(table(EVEN, headers))
    assert list(dataset.predictors.axis) == EVEN[:place] + EVEN[place + 1 :]
    assert headers[place] in " ".join(dataset.notes)


@pytest.mark.parametrize(
    "axis",
    [
        *AXES[:-1],
        [
            2336,
            2348,
            2310,
            2270,
            2230,
            2208,
            2190,
            2139,
            2180,
            2100,
            1982,
            1818,
            1778,
            1940,
            1759,
            1445,
            1680,
        ],
        [0.002, 0.02, 0.063, 0.2, 0.63, 2, 6.3, 20, 63],
        [*range(400, 900, 5), *range(1900, 1930, 5)],
        [443, 482, 561, 655, 865, 1609, 2201],
        [*EVEN[1:], EVEN[0]],
        [*EVEN[:10], EVEN[11], EVEN[10], *EVEN[12:]],
        [*EVEN[:10], *EVEN[11:], EVEN[10]],
        sorted(range(900, 1006, 2), key=str),
        sorted(range(100, 1400, 2), key=str),
        np.random.default_rng(0).permutation(EVEN),
    ],
)
def test_a_sound_axis_is_kept_whole_in_any_order(read, axis):
    dataset = read(table(list(axis)), id="sample")
    assert_array_equal(dataset.predictors.axis, list(axis))
    assert (dataset.predictors.detector_starts, dataset.notes) == ((), ())


def test_a_lone_wavelength_is_kept_when_asked_for_and_found_again(read, write):
    text = table([*EVEN, 1940])
    assert read(text).predictors.axis[-1] == 928
    predictors = read(text, predictors={"to": 1940}).predictors
    [batch] = read_new_samples(write(text), predictors)
    assert_array_equal(batch.X, spectra([*EVEN, 1940]))


@pytest.mark.parametrize(
    "form", ["scan_mir.{}_abs", "{}_ref", "{} nm (raw)", "A{}_scan", "ch1_{}", "{}nm_rep1", "{}-raw"]
)
def test_headers_with_a_suffix(read, form):
    assert list(read(table(EVEN, map(form.format, EVEN))).predictors.axis) == EVEN


@pytest.mark.parametrize("form", ["day{}_weight", "201{}", "201{}_yield"])
def test_numbered_names_are_no_spectrum(read, form):
    with pytest.raises(InputError, match="no columns are headed by wavelengths"):
        read(table(range(8), map(form.format, range(8))))


@pytest.mark.parametrize(
    "parts",
    [
        [DETECTORS[:27], DETECTORS[27:]],
        [range(1070, 970, -5), range(1000, 960, -2)],
        [range(960, 1001, 2), range(1070, 970, -5)],
        [range(960, 1001, 2), range(1000, 1070, 5)],
        [range(400, 1000, 10), range(950, 1800, 10), range(1755, 2500, 10)],
    ],
)
def test_overlapping_detectors_stay_apart(read, write, parts):
    axis = [x for part in parts for x in part]
    dataset = read(table(axis))
    order, predictors = dataset.predictors.rising()
    assert [list(predictors.axis[part]) for part in predictors.detectors()] == sorted(map(sorted, parts))
    assert f"{len(parts)} detectors" in " ".join(dataset.notes)

    frame = pd.DataFrame([range(len(axis))], columns=axis)
    assert_array_equal(next(read_new_samples(frame, predictors)).X, [order])
    [batch] = read_new_samples(write(table([x + 0.25 for x in axis])), predictors)
    assert_allclose(batch.X, spectra(predictors.axis), atol=0.26 / 4096)


@pytest.mark.parametrize("forms", [("a{}", "b{}"), ("{}_abs", "{}_raw"), ("{}", "{}")])
@pytest.mark.parametrize("place", [1, 2])
def test_new_samples_give_the_same_one_of_two_spectra(read, write, forms, place):
    text = table(range(80), [form.format(x) for form in forms for x in EVEN])
    with pytest.raises(InputError, match="more than one spectrum"):
        read(text)
    dataset = read(text, predictors={"spectrum": place})
    [batch] = read_new_samples(write(text), dataset.predictors)
    assert_array_equal(dataset.X, np.hsplit(spectra(range(80)), 2)[place - 1])
    assert_array_equal(batch.X, dataset.X)


@pytest.fixture(params=["file", "frame", "prediction file"])
def onto_even(request, read, write):
    def onto_even(axis, asked=False):
        path = write(table(list(axis)), "new.csv")
        if request.param == "prediction file":
            dataset = read(table(EVEN), prediction=path, interpolate=asked)
            return dataset.X[6:], dataset.notes
        predictors = read(table(EVEN)).predictors
        if request.param == "file":
            [found] = read_new_samples(path, predictors, ReadOptions(interpolate=asked))
        else:
            [found] = read_new_samples(pd.read_csv(path), predictors, ReadOptions(interpolate=asked))
        return found.X, found.notes

    return onto_even


def test_a_slight_shift_is_interpolated_with_a_note(onto_even):
    X, notes = onto_even(np.arange(848.3, 931, 2))
    assert_allclose(X, spectra(EVEN))
    assert "interpolated" in " ".join(notes)


def test_another_step_is_interpolated_only_when_asked(onto_even):
    with pytest.raises(InputError, match="interpolate"):
        onto_even(range(935, 840, -5))
    assert_allclose(onto_even(range(935, 840, -5), asked=True)[0], spectra(EVEN))


def test_nothing_is_extrapolated(onto_even):
    with pytest.raises(InputError, match="nothing is extrapolated"):
        onto_even(EVEN[2:], asked=True)
