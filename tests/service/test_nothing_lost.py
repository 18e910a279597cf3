"""Nothing typed is lost, a page holds nothing private, and a model is whole or absent."""

import base64
import errno
import re
from pathlib import Path

import pandas as pd
import pytest

import calfold


def type_into(path):
    pd.read_csv(path).assign(lab=1.5).to_csv(path, index=False)
    return path.read_bytes()


@pytest.mark.parametrize("name", ["chosen.csv", "scans.csv"])
def test_explore_keeps_a_table_with_typed_values(table, tmp_path, name):
    calfold.explore(table[:40], 5).save(tmp_path)
    typed = type_into(tmp_path / name)
    page = (tmp_path / "explore.html").read_bytes()
    with pytest.raises(calfold.InputError, match=f"{name} may hold values"):
        calfold.explore(table[:50], 6).save(tmp_path)
    assert (tmp_path / name).read_bytes() == typed
    assert (tmp_path / "explore.html").read_bytes() == page


def test_explore_removes_an_earlier_choice_only_if_it_is_unedited(table, tmp_path):
    without_choice = calfold.explore(table[:50])
    with_choice = calfold.explore(table[:40], 5)
    with_choice.save(tmp_path)
    without_choice.save(tmp_path)
    assert not (tmp_path / "chosen.csv").exists()

    with_choice.save(tmp_path)
    typed = type_into(tmp_path / "chosen.csv")
    without_choice.save(tmp_path)
    assert (tmp_path / "chosen.csv").read_bytes() == typed


def test_monitor_goes_on_and_keeps_an_edited_table(model, table, tmp_path):
    checks = table[100:130].assign(day=pd.date_range("2024-01-20", periods=30))
    calfold.monitor(model, checks[:20], "day").save(tmp_path)
    typed = type_into(tmp_path / "monitor.csv")
    for n in (25, 30):
        calfold.monitor(model, checks[:n], "day").save(tmp_path)
    assert len(pd.read_csv(tmp_path / "monitor.csv")) == 30
    assert [path.read_bytes() for path in tmp_path.glob("monitor-*.csv")] == [typed]


def test_the_page_of_explore_holds_no_other_column(table, tmp_path):
    page = calfold.explore(table[:40].assign(customer="Private farm"), 5).save(tmp_path).read_text("utf-8")
    embedded = [base64.b64decode(text) for text in re.findall(r"base64,([\w+/=]+)", page)]
    assert any(b"sample,odd" in content for content in embedded)
    assert not any(b"Private farm" in content for content in [page.encode(), *embedded])
    assert "Private farm" in (tmp_path / "chosen.csv").read_text("utf-8")


def test_a_full_disk_leaves_no_half_model(model, tmp_path, monkeypatch):
    def write_half(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched:
        patched.setattr(Path, "write_bytes", write_half)
        with pytest.raises(OSError, match="No space"):
            model.save(tmp_path / "m.json")
    assert not list(tmp_path.iterdir())
    model.save(tmp_path / "m.json")
    assert calfold.load_model(tmp_path / "m.json").info.response == "y"
