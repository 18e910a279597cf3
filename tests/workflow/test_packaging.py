import os
import re
import subprocess
import sys
import tomllib
import zipfile

import yaml

from calfold.versions.digests import WORKFLOW_ROOT
from simulated import config, spectra


def test_the_wheel_runs_a_study_outside_the_checkout(write_study, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=WORKFLOW_ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    path = write_study(config(), {"data.csv": spectra()})
    done = subprocess.run(
        [sys.executable, "-m", "calfold", "run", path, "--verbose"],
        cwd=path.parent,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    # Snakemake names the profile beside the Snakefile; only later releases name the Snakefile too.
    assert str(tmp_path / "site/calfold/bundle/profiles") in done.stderr
    assert (path.parent / "results/study/latest/report.html").exists()


def test_the_environment_file_agrees_with_pyproject():
    *conda, pip = yaml.safe_load((WORKFLOW_ROOT / "environment.yml").read_text())["dependencies"]
    project = tomllib.loads((WORKFLOW_ROOT / "pyproject.toml").read_text())["project"]
    listed = {re.sub(r" |-base", "", each) for each in conda + pip["pip"]}
    assert listed == {*project["dependencies"], f"python{project['requires-python']}", "pip"}


def test_the_snakefile_asks_for_the_snakemake_that_pyproject_does():
    floor = re.search(r'min_version\("(.+)"\)', (WORKFLOW_ROOT / "Snakefile").read_text())[1]
    assert f'"snakemake>={floor},' in (WORKFLOW_ROOT / "pyproject.toml").read_text()
