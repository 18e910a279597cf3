import shutil
import subprocess

import numpy as np
import pytest

from calfold.base.errors import InputError
from calfold.jobs import quoting
from calfold.versions.digests import WORKFLOW_ROOT
from calfold.versions.stored import open_version
from simulated import config, spectra

POLLING = ["--slurm-status-command", "squeue", "--slurm-no-account"]
POLLING += ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]
ANY_SIGN = 'Jörg\'s "lab" $HOME `id` {x} 5%j & co; a\\b'


def output(*words):
    return subprocess.run(words, capture_output=True, text=True, timeout=60).stdout


@pytest.fixture(scope="module")
def cluster():
    if not shutil.which("scontrol") or "calfold-test" not in output("scontrol", "show", "config"):
        pytest.skip("the one-node test cluster is not running; tests/workflow/start-slurm.sh starts it")
    pytest.importorskip("snakemake_executor_plugin_slurm")


def test_slurm_makes_the_same_choices_as_a_local_run(cluster, command, run_study, write_study, tmp_path):
    """The study's name, its path and the working directory all hold signs that a shell reads."""
    folder = tmp_path / "Jörg's lab {x} & (co)"
    folder.mkdir()
    (tmp_path / ANY_SIGN).mkdir()
    table = spectra()
    models = {"my pls": {"method": "pls", "max_components": 6, "preprocessing": [[], ["msc"]]}}
    study = config(models, split={"method": "duplex"}, checks={"permutations": 19}, name=ANY_SIGN)
    local = open_version(run_study(study, {"data.csv": table}, until="publish"))
    path = write_study(study, {"data.csv": table}, tmp_path / ANY_SIGN)
    done = command("calfold", "run", path, "--slurm", "--verbose", "--", *POLLING, folder=folder, timeout=900)
    assert done.returncode == 0, done.stderr
    assert "submitted with SLURM jobid" in done.stderr

    (latest,) = folder.glob("results/*/latest")
    remote = open_version(latest)
    assert remote.manifest["version"] == local.manifest["version"]
    assert remote.table("candidates")["chosen"].equals(local.table("candidates")["chosen"])
    predictions = (version.table("predictions")["prediction"].astype(float) for version in (local, remote))
    np.testing.assert_allclose(*predictions, rtol=0, atol=1e-6 * table["y"].std())


def test_snakemake_itself_takes_paths_with_signs_that_a_shell_reads(cluster, command, write_study, tmp_path):
    folder = tmp_path / 'the "lab" $HOME `id` {x} 5% fat'
    folder.mkdir()
    (tmp_path / ANY_SIGN).mkdir()
    path = write_study(config(), {"data.csv": spectra()}, tmp_path / ANY_SIGN)
    words = ["--configfile", path, "--profile", WORKFLOW_ROOT / "workflow/profiles/slurm", "--until", "split"]
    done = command("snakemake", *words, *POLLING, folder=folder, timeout=900)
    assert done.returncode == 0, done.stderr
    assert "submitted with SLURM jobid" in done.stderr
    assert list(folder.glob(".calfold/study/split/*.calibration.pickle"))


def test_a_working_directory_that_snakemake_cannot_quote_is_refused(cluster, command, write_study, tmp_path):
    folder = tmp_path / "Jörg's $HOME"
    folder.mkdir()
    path = write_study(config(), {"data.csv": spectra()}, folder)
    done = command("calfold", "run", path, "--slurm", "--verbose", "--", *POLLING, folder=folder, timeout=900)
    assert done.returncode == 1 and "Run the command in another folder" in done.stderr
    assert "submitted with SLURM jobid" not in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    "name", ["a b", "a'b", 'a"b', "$x `y`", "a'$x", "a'`true`", "a'\"", "a\\b", "a\tb", "ö{}"]
)
def test_just_the_folders_that_a_shell_misreads_are_refused(tmp_path, monkeypatch, name):
    from snakemake_interface_executor_plugins.utils import format_cli_arg

    folder = tmp_path / name
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(quoting.sys, "executable", "/usr/bin/python")
    if output("sh", "-c", format_cli_arg("printf %s", str(folder))) == str(folder):
        quoting.check_paths_for_cluster()
    else:
        with pytest.raises(InputError, match="cannot pass the working directory"):
            quoting.check_paths_for_cluster()


@pytest.mark.parametrize("name", ["5%j", "5%s", "5%2"])
def test_a_folder_that_slurm_would_read_as_a_pattern_is_refused(tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / name)
    with pytest.raises(InputError, match=f"SLURM would read the {name[name.index('%') :]} in"):
        quoting.check_paths_for_cluster()


def test_a_python_that_snakemake_cannot_name_is_refused(monkeypatch):
    monkeypatch.setattr(quoting.sys, "executable", "/home/my lab/venv/bin/python")
    with pytest.raises(InputError, match="cannot pass the path /home/my lab/venv/bin/python"):
        quoting.check_paths_for_cluster()
