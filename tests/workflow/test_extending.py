"""A method or step is one file and one line in its table."""

import re
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd

from calfold.versions.digests import WORKFLOW_ROOT
from simulated import config, spectra


def test_toys_get_everything(command, write_study, tmp_path):
    root = tmp_path / "clone"
    shutil.copytree(WORKFLOW_ROOT, root, ignore=shutil.ignore_patterns(".*", "docs"))
    for folder, entry in (
        ("methods", "nearest.Nearest"),
        ("methods", "average.Average"),
        ("preprocessing", "weight.WEIGHT"),
    ):
        module = entry.partition(".")[0]
        table = root / "scripts/calfold" / folder / "table.py"
        shutil.copy(root / "tests/toys" / f"{module}.py", table.parent)
        text = table.read_text().replace(" in (\n", f" in (\n        {entry},\n", 1)
        table.write_text(
            re.sub(r"(?m)^(?=[A-Z_]+S\b)", f"from calfold.{folder} import {module}\n", text, count=1)
        )

    models = {
        "near": {"method": "nearest", "neighbours": [9, 3, 1], "preprocessing": [["snv", "weight"]]},
        "blend": {"method": "average"},
        "pls": {"method": "pls", "components": 3},
        "ridge": {"method": "ridge", "penalties": 0.1, "preprocessing": [["snv"]]},
    }
    write_study(
        config(models, split={"method": "tail"}, checks={"permutations": 9}),
        {"data.csv": spectra()},
        tmp_path,
    )
    version = tmp_path / "results/study/latest"
    for words in ["run", "study.yaml"], ["verify", version]:
        done = command("calfold", *words, folder=tmp_path, root=root)
        assert done.returncode == 0, done.stderr
    for words in (
        "the mean of the nearest neighbours (Cover and Hart 1967)",
        "then weighting by correlation",
    ):
        assert (
            words in (version / "methods.md").read_text() and words in (version / "report.html").read_text()
        )
    assert "cover1967" in (version / "references.bib").read_text()
    assert (version / "figures/y/selection-near.svg").exists()

    found = pd.read_csv(version / "predictions.csv").pivot(
        index=["source", "row"], columns="model", values="prediction"
    )
    np.testing.assert_allclose(found["blend"], (found["pls"] + found["ridge"]) / 2)
    notes = (version / "notes.csv").read_text()
    assert "Passed over huge: components is 999" in notes and "savgol window of 99 is wider" in notes

    inherited = ["tests/validate/test_no_leak.py", "tests/commands/test_predict.py"]
    words = [sys.executable, "-m", "pytest", "-q", "-k", "nearest or average or weight", *inherited]
    done = subprocess.run(words, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0 and int(re.search(r"(\d+) passed", done.stdout)[1]) >= 8, done.stdout
