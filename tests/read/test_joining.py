import numpy as np
import pandas as pd
import pytest

from calfold.base.errors import InputError
from calfold.config.source import Source
from calfold.read.survey import SurveyHints, survey
from calfold.split.links import find_links, link_with_groups

N = 24
GENERATOR = np.random.default_rng(0)
SPECTRA = pd.DataFrame(GENERATOR.uniform(size=(N, 6)).round(4), columns=range(900, 960, 10))
FAT = GENERATOR.uniform(5, 40, N).round(2)
NAMES = [f"S{number}" for number in range(1, N + 1)]
CODES = GENERATOR.permutation(N) + 70_000
TWICE = np.repeat(NAMES[:12], 2)


@pytest.fixture
def join(write):
    def join(ours, theirs, fat=FAT, shuffled=True):
        lab = pd.DataFrame({**theirs, "fat": fat})
        lab = lab.sample(frac=1, random_state=0) if shuffled else lab
        spectra = pd.concat([pd.DataFrame(ours), SPECTRA], axis=1)
        references = {"path": str(write(lab.to_csv(index=False), "lab.csv"))}
        return survey(Source(path=write(spectra.to_csv(index=False))), SurveyHints(["fat"], references))

    return join


def count_samples(dataset):
    rows = np.arange(len(dataset.samples))
    return link_with_groups(find_links(dataset, ("",) * len(rows), "together", rows), rows).max() + 1


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"sample": [f"{code}.00" for code in CODES]}, {"sample": CODES}),
        ({"Index": np.arange(1.0, 25)}, {"Index": range(1, 25)}),
        ({"sample": NAMES, "barcode": CODES}, {"LIMS no": CODES}),
        ({"sample": NAMES, "tube": CODES}, {"sample": [f"L{code}" for code in CODES], "tube": CODES}),
        ({"barcode": CODES}, {"sample": NAMES, "barcode": CODES}),
        ({"sample": TWICE, "barcode": CODES}, {"sample": TWICE, "barcode": CODES}),
        ({"sample": TWICE, "day": [1, 8] * 12}, {"sample": TWICE, "day": [1, 8] * 12}),
    ],
)
def test_rows_are_joined_by_the_columns_that_match(join, ours, theirs):
    dataset = join(ours, theirs).dataset
    assert dataset.references["fat"].tolist() == FAT.tolist()
    assert not dataset.duplicates["fat"]
    assert count_samples(dataset) == len(set(ours.get("sample", NAMES)))


@pytest.mark.parametrize(
    ("ours", "theirs", "message"),
    [
        ({"sample": NAMES, "No": range(1, 25)}, {"sample": CODES, "No": range(1, 25)}, "No ID of"),
        ({"sample": NAMES, "site": [*"abcd"] * 6}, {"sample": CODES, "site": [*"abcd"] * 6}, "No ID of"),
        ({"sample": TWICE}, {"sample": TWICE}, "no laboratory duplicates"),
        (
            {"sample": [f"1.{number}" for number in range(1, 25)]},
            {"sample": [float(f"1.{number}") for number in range(1, 25)]},
            '"1.1" stands more than once, and the sample "1.10" not at all',
        ),
    ],
)
def test_a_doubtful_join_is_refused(join, ours, theirs, message):
    with pytest.raises(InputError, match=message):
        join(ours, theirs)


def test_scans_with_a_suffix_stay_together(join):
    scans = [f"{name} {side}" for name in NAMES[:12] for side in "ab"]
    dataset = join({"sample": scans}, {"sample": NAMES[:12]}, FAT[:12]).dataset
    assert dataset.samples == tuple(scans)
    assert dataset.references["fat"].tolist() == FAT[:12].repeat(2).tolist()
    assert count_samples(dataset) == 12


def test_per_cent_cells_give_the_references_their_unit(join):
    surveyed = join({"sample": NAMES}, {"sample": NAMES}, [f"{value}%" for value in FAT])
    assert surveyed.data["responses"] == {"fat": "%"}
    assert surveyed.dataset.references["fat"].tolist() == FAT.tolist()


def test_duplicates_are_averaged_and_kept(join):
    second = (FAT[:4] + 0.3).round(2)
    dataset = join({"sample": NAMES}, {"sample": NAMES + NAMES[:4]}, [*FAT, *second], shuffled=False).dataset
    assert dataset.references["fat"] == pytest.approx([*FAT[:4] + 0.15, *FAT[4:]])
    assert dataset.duplicates["fat"] == tuple(((row,), (FAT[row], second[row])) for row in range(4))


def test_a_count_of_repeats_in_both_tables_does_not_divide_the_duplicates(join):
    columns = {"sample": TWICE, "Rep": [1, 2] * 12}
    dataset = join(columns, columns, FAT[:12].repeat(2) + [0.1, -0.1] * 12).dataset
    assert dataset.references["fat"] == pytest.approx(FAT[:12].repeat(2))


def test_one_id_twice_in_the_main_table(read):
    first = SPECTRA.assign(sample=NAMES, fat=FAT)
    copied = read(pd.concat([first, first.assign(fat=FAT + 0.2)]).to_csv(index=False))
    assert copied.references["fat"] == pytest.approx(np.tile(FAT + 0.1, 2))
    assert [found.range for found in copied.duplicates["fat"]] == pytest.approx([0.2] * N)

    again = (SPECTRA + 0.01).assign(sample=NAMES, fat=FAT + 0.2)
    rescanned = read(pd.concat([first, again]).to_csv(index=False))
    assert rescanned.references["fat"] == pytest.approx([*FAT, *FAT + 0.2])
    assert not rescanned.duplicates["fat"]


@pytest.mark.parametrize(
    ("case", "response", "n_rows", "n_samples"),
    [
        ("ids-with-decimals.csv", "sugar", 24, 24),
        ("two-id-columns.csv", "pigment", 24, 24),
        ("suffixed-scans", "oil", 20, 10),
    ],
)
def test_cases(shared, case, response, n_rows, n_samples):
    lab = shared / "cases" / f"{case.removesuffix('.csv')}-lab.csv"
    dataset = survey(
        Source(path=shared / "cases" / case), SurveyHints([response], {"path": str(lab)})
    ).dataset
    expected = pd.read_csv(lab)[response].repeat(n_rows // n_samples)
    assert dataset.references[response].tolist() == expected.tolist()
    assert count_samples(dataset) == n_samples
