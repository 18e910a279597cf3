"""The guide for contributors names only what exists."""

import pkgutil
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
GUIDE = (ROOT / "docs/contributing.md").read_text(encoding="utf-8")


def test_each_function_is_in_the_file_beside_it():
    named = re.findall(r"\| `(\w+)` \| `([\w/]+)\.py`", GUIDE)
    named += re.findall(r"`(\w+)` in `([\w/]+)\.py`", GUIDE)
    assert len(named) > 20
    for name, path in named:
        pkgutil.resolve_name(f"calfold.{path.replace('/', '.')}:{name}")


def test_each_path_exists():
    paths = re.findall(r"`([\w/]+/(?:\w+\.py)?)`", GUIDE) + re.findall(r" (tests/\w+)", GUIDE)
    assert len(paths) > 50
    places = [ROOT, ROOT / "scripts", ROOT / "scripts/calfold", *(ROOT / "scripts/calfold").iterdir()]
    assert [path for path in paths if not any((place / path).exists() for place in places)] == []
