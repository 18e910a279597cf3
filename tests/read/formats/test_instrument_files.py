"""Real files from instruments, against the values that another reader gives."""

import csv
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from calfold.base.errors import InputError

LIBRARIES = {".0": "brukeropus", ".SPA": "spectrochempy_omnic"}
FILES = [
    "NDR0002.SPC",
    "nir.spc",
    "m_ordz.spc",
    "KKSAM.SPC",
    "OceanOptics_period.jdx",
    "BRUKER2.JCM",
    "SPECFILE.DX",
    "dupinc2.jdx",
    "fixinc2.jdx",
    "jtpolys.jdx",
    "617262_1TP_C-1_A5.0",
    "629266_1TP_A-1_C1.0",
    "7_CZ0-100_Pd_3.SPA",
    "spectra.sp",
]


@pytest.fixture
def real(shared):
    def real(name):
        path = shared / "data/instruments" / name
        if path.suffix in LIBRARIES:
            pytest.importorskip(LIBRARIES[path.suffix])
        return path

    return real


@pytest.mark.parametrize("name", FILES)
def test_right_values(scans, real, shared, name):
    with (shared / "reference/instruments.csv").open() as file:
        [right] = [row for row in csv.DictReader(file) if row.pop("file") == name]
    found = scans(real(name))
    first = found.X[0]
    assert_allclose(
        [*found.X.shape, found.axis[0], found.axis[-1], first[0], first[-1], first.mean()],
        list(map(float, right.values())),
        rtol=1e-7,
    )
    assert len(set(found.ids)) == len(found.X)


def test_asd_gives_reflectance(scans, real):
    content = real("soil.asd").read_bytes()
    counts = np.frombuffer(content, "<f8", 2151, offset=484)
    white = np.frombuffer(content, "<f8", 2151, offset=17712)
    found = scans(real("soil.asd"))
    assert_allclose(found.axis, np.arange(350, 2501))
    assert_allclose(found.X[0], counts / white)
    assert 0.05 < found.X.min() < found.X.max() < 0.7
    assert "white reference" in found.notes


def test_opus_files_from_one_instrument_share_an_axis(scans, real, tmp_path):
    files = [real(name) for name in FILES if name.endswith(".0")]
    for file in files:
        shutil.copy(file, tmp_path)
    first = scans(files[0])
    second = scans(files[1])
    found = scans(tmp_path)
    assert_allclose(found.axis, first.axis[:-1])
    assert_allclose(found.X[0], first.X[0, :-1])
    assert_allclose(found.X[1], np.interp(found.axis, second.axis[::-1], second.X[0, ::-1]), rtol=1e-6)
    assert "14% of a step" in found.notes
    assert "left out: 599.73869" in found.notes


@pytest.mark.parametrize("name", [*FILES, "soil.asd"])
def test_a_cut_file_is_refused_unless_all_its_spectra_are_whole(scans, real, tmp_path, capfd, name):
    content = real(name).read_bytes()
    whole = scans(real(name))
    refused = 0
    for size in (0, 1, 30, *np.random.default_rng(0).integers(100, len(content), 12)):
        (tmp_path / name).write_bytes(content[:size])
        try:
            found = scans(tmp_path / name)
        except InputError as error:
            if str(error).startswith(name):
                refused += 1
        else:
            assert np.array_equal(found.X, whole.X)
    assert refused >= 10
    assert capfd.readouterr() == ("", "")
