import random

import pytest

from calfold.read.cells.same_ids import match_ids


@pytest.mark.parametrize(
    ("ids", "listed", "partners"),
    [
        ("1.00|2.00|10.00", "10|2|1", "1|2|10"),
        ("007|1,50|0", "7|1.5|0.0", "7|1.5|0.0"),
        ("m001|M002", "M001|M002", "M001|M002"),
        ("Co|CO", "CO", "|CO"),
        ("1.1|1.10|2.10", "1.1|2.1", "1.1||"),
        ("1.10|1.1", "1.1|1.10", "1.10|1.1"),
        ("01|1", "1", "|1"),
        ("001", "01|1", ""),
        ("100|1E2", "1|10", "|"),
        ("12345678901234567891", "12345678901234567890", ""),
        ("S1 T1", "S1", ""),
    ],
)
def test_spellings_of_one_id(ids, listed, partners):
    found = match_ids(ids.split("|"), listed.split("|"))
    assert [found.get(sample, "") for sample in ids.split("|")] == partners.split("|")


@pytest.mark.parametrize(
    ("ids", "listed", "partners"),
    [
        ("S10|S11|S1", "S1", "||S1"),
        ("S10_1|S1_1|S1_2", "S1", "|S1|S1"),
        ("S1.spc|S10.SPC|S2.spc", "S1|S10", "S1|S10|"),
        ("S1_00001.asd|S1_00002.asd|S2_00001.asd", "S1|S2", "S1|S1|S2"),
        ("07a|07b|08a", "7|8", "7|7|8"),
        ("1.0|1.1|2.0|2.1", "1|2", "1|1|2|2"),
        ("1.00|2.00|3.00|2.5", "1|2|3", "1|2|3|"),
        ("S1|S2|S3|S1 (2)|S2_rep2", "S1|S2|S3", "S1|S2|S3|S1|S2"),
        ("M 101|M 102|M 103|M 101 2", "M 101|M 102|M 103", "M 101|M 102|M 103|"),
        ("M 101 T1|M 101 T2|M 101 2|M 101 2 T1", "M 101", "M 101|M 101||"),
        ("M 101 T1|M 101 2 T1", "M 101|M 101 2", "M 101|M 101 2"),
        ("M 1 1|M 1 2|M 1 2 1|M 2 1|M 2 2", "M 1|M 1 2|M 2", "M 1||M 1 2|M 2|M 2"),
        ("S1 T1|S2 T1|S2 T2|S3 T1", "S1|S2 T1|S2 T2|S3 T1", "|S2 T1|S2 T2|S3 T1"),
    ],
)
def test_suffixes_of_scans(ids, listed, partners):
    found = match_ids(ids.split("|"), listed.split("|"), suffixes=True)
    assert [found.get(sample, "") for sample in ids.split("|")] == partners.split("|")


@pytest.mark.parametrize("stem", ["S{}", "{}", "Meal {}", "2024-{}", "1.{}", "A{}B"])
@pytest.mark.parametrize("suffix", ["_{}", " T{}", "-rep{}", ".{}", " ({})", "_0000{}", " pos {}"])
def test_a_scan_finds_its_own_sample_or_none(stem, suffix):
    generator = random.Random(0)
    samples = [stem.format(number) for number in range(1, 130)]
    listed = generator.sample(samples, 100)
    scans = {name + suffix.format(scan): name for name in generator.sample(samples, 100) for scan in (1, 2)}
    right = {scan: name for scan, name in scans.items() if name in listed}
    assert match_ids(scans, listed, suffixes=True) == right
