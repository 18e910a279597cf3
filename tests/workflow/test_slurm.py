import shutil
import subprocess

import numpy as np
import pytest

from calfold.versions.stored import open_version
from simulated import config, spectra


def output(*words):
    return subprocess.run(words, capture_output=True, text=True, timeout=60).stdout


@pytest.fixture(scope="module")
def cluster():
    if not shutil.which("scontrol") or "calfold-test" not in output("scontrol", "show", "config"):
        pytest.skip("the one-node test cluster is not running; tests/workflow/start-slurm.sh starts it")
    pytest.importorskip("snakemake_executor_plugin_slurm")


def test_slurm_makes_the_same_choices_as_a_local_run(cluster, command, run_study, write_study, tmp_path):
    table = spectra()
    models = {"pls": {"method": "pls", "max_components": 6, "preprocessing": [[], ["msc"]]}}
    study = config(models, split={"method": "duplex"}, checks={"permutations": 19})
    local = open_version(run_study(study, {"data.csv": table}, until="publish"))
    path = write_study(study, {"data.csv": table}, tmp_path)
    polling = ["--slurm-status-command", "squeue", "--slurm-no-account"]
    polling += ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
    done = command(
        "calfold", "run", path, "--slurm", "--verbose", "--", *polling, folder=tmp_path, timeout=900
    )
    assert done.returncode == 0, done.stderr
    assert "submitted with SLURM jobid" in done.stderr

    remote = open_version(tmp_path / "results/study/latest")
    assert remote.manifest["version"] == local.manifest["version"]
    assert remote.table("candidates")["chosen"].equals(local.table("candidates")["chosen"])
    predictions = (version.table("predictions")["prediction"].astype(float) for version in (local, remote))
    np.testing.assert_allclose(*predictions, rtol=0, atol=1e-6 * table["y"].std())
