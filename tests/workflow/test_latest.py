"""`latest` opens where links cannot be made, and nothing that only it holds is lost."""

import errno
import shutil
from pathlib import Path

import pandas as pd
import pytest

from calfold.base import atomic
from calfold.base.errors import InputError
from calfold.versions.digests import tree_digests
from calfold.versions.latest import LATEST, point_at, points_at
from simulated import config, spectra


def refuse(*arguments, **options):
    raise OSError(errno.EPERM, "Operation not permitted")


@pytest.fixture(scope="module")
def published(run_study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("share")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "symlink_to", refuse)
        tables = ({"data.csv": spectra(seed=seed)} for seed in (0, 1))
        return [run_study(config(), each, until="publish", folder=folder) for each in tables]


@pytest.fixture
def versions(published, tmp_path):
    home = shutil.copytree(published[0].parent, tmp_path / "study")
    return *(home / version.name for version in published), home / "latest"


def folders(home):
    return {path.name for path in home.iterdir() if path.is_dir()}


def test_without_links_latest_is_a_copy_and_is_no_version_itself(versions):
    old, new, latest = versions
    assert not latest.is_symlink() and tree_digests(latest) == tree_digests(new)
    assert points_at(LATEST, new) and not points_at(LATEST, old)
    assert folders(latest.parent) == {old.name, new.name, "latest"}
    for record in ("index.csv", "calibrated.csv"):
        assert set(pd.read_csv(latest.with_name(record), dtype=str)["version"]) == {old.name, new.name}


@pytest.mark.parametrize("link", [Path.symlink_to, refuse, lambda *arguments, **options: None])
def test_work_saved_in_the_copy_is_kept(versions, monkeypatch, link):
    old, new, latest = versions
    monkeypatch.setattr(Path, "symlink_to", link)
    (latest / "methods.md").write_text("my own words")
    (latest / "figures/mine.txt").write_text("my own figure")
    assert not points_at(LATEST, new)
    point_at(LATEST, old)
    assert tree_digests(latest) == tree_digests(old)
    (edited,) = latest.parent.glob("*.edited-*")
    assert set(tree_digests(edited)) == {"methods.md", "figures/mine.txt"}
    assert (edited / "methods.md").read_text() == "my own words"


def test_a_versions_only_copy_is_kept(versions):
    old, new, latest = versions
    digests = tree_digests(new)
    shutil.rmtree(new)
    point_at(LATEST, old)
    assert tree_digests(new) == digests and latest.is_symlink()


def test_a_file_that_is_open_elsewhere_leaves_latest_as_it_was(versions, monkeypatch):
    old, new, latest = versions
    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(atomic.time, "sleep", lambda seconds: None)
    with pytest.raises(InputError, match="latest cannot be replaced: it is open in another program"):
        point_at(LATEST, old)
    assert points_at(LATEST, new) and folders(latest.parent) == {old.name, new.name, "latest"}
