"""A damaged model file is refused in one sentence, or else it predicts as before."""

import json
import zipfile
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest

import calfold
from calfold.base.errors import InputError
from calfold.calibration.stored import dump_model

PREDICTING = (
    "design",
    "steps",
    "regression",
    "members",
    "transform",
    "domain",
    "interval",
    "transfers",
    "line",
)


def paths_within(value, path):
    """Yield the path to a value, and to all in it. Of a list, the first item stands for all."""
    yield path
    if isinstance(value, dict):
        for key, each in value.items():
            yield from paths_within(each, (*path, key))
    elif isinstance(value, list) and value:
        yield from paths_within(value[0], (*path, 0))


def damaged_copies(document):
    """Yield copies that each lack a key or an item, have a list cut to one item, or have null in a list."""
    for path in (
        path for key in PREDICTING if key in document for path in paths_within(document[key], (key,))
    ):
        *parents, last = path
        for damage in ("lost", "cut", "null") if last == 0 else ("lost",):
            copy = deepcopy(document)
            parent = reduce(getitem, parents, copy)
            if damage == "lost":
                del parent[last]
            elif damage == "cut":
                del parent[1:]
            else:
                parent[0] = None
            if copy != document:
                yield (damage, *path), copy


def load(document, folder):
    (folder / "m.json").write_text(json.dumps(document))
    return calfold.load_model(folder / "m.json")


def test_no_edit_of_what_predicts_passes(model, tmp_path):
    document = json.loads(dump_model(model))
    edited = deepcopy(document)
    edited["regression"]["y_mean"] += 1e-9
    for copy in [edited, document | {"transform": "log"}, document | {"line": [0, 2]}]:
        with pytest.raises(InputError, match=r"m\.json is no calfold model, or is damaged or edited"):
            load(copy, tmp_path)


def test_another_program_may_lay_the_file_out_anew(model, table, tmp_path):
    document = json.loads(dump_model(model)) | {"line": [0, 1]}
    (tmp_path / "m.json").write_text(json.dumps(document, indent=1, sort_keys=True), newline="\r\n")
    assert calfold.load_model(tmp_path / "m.json").predict(table[100:]).equals(model.predict(table[100:]))


@pytest.mark.parametrize(("format", "name"), [(1, "pls"), (2, "pls"), (2, "auto"), (2, "surface")])
def test_a_file_without_a_checksum_is_refused_or_unharmed(tmp_path, format, name):
    archive = zipfile.ZipFile(Path(__file__).parents[1] / f"versions/format-{format}.zip")
    document = json.loads(archive.read(f"models/y/{name}.json"))
    sound = load(document, tmp_path).calibration
    X = np.random.default_rng(0).uniform(0.5, 2, (5, len(sound.takes.names)))
    expected = sound.assess(X)
    for damage, copy in damaged_copies(document):
        try:
            found = load(copy, tmp_path).calibration.assess(X)
        except InputError as error:
            assert "damaged" in str(error)
            continue
        if damage[1:] in (("steps", 0), ("members", 0)) or damage[3:] == ("steps", 0) or "terms" in damage:
            continue  # what is left is another sound model, which only a checksum can tell
        for field, values in vars(expected).items():
            np.testing.assert_array_equal(getattr(found, field), values, err_msg=str(damage))
