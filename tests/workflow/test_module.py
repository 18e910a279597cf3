"""A workflow that loads this one as a module keeps its own hooks, and cannot rewire a rule."""

import pytest

from calfold.versions.digests import WORKFLOW_ROOT
from simulated import config, spectra

MODULE = f"""
module calfold:
    snakefile: {str(WORKFLOW_ROOT / "Snakefile")!r}
    config: {{"study": "study.yaml"}}

use rule * from calfold as calfold_*

rule mine:
    default_target: True
    input: rules.calfold_all.input
"""
HOOKS = """
onstart:
    print("my start")
onsuccess:
    print("my success")
onerror:
    print("my error")
"""


@pytest.fixture
def run(command, write_study, tmp_path):
    def run(snakefile, table=None, **sections):
        write_study(config(**sections), {"data.csv": spectra() if table is None else table}, tmp_path)
        (tmp_path / "Snakefile").write_text(snakefile)
        return command("snakemake", "--force-use-threads", folder=tmp_path, root=tmp_path)

    return run


@pytest.mark.parametrize(("folds", "ending"), [(5, "my success"), (99, "my error")])
def test_hooks_that_come_before_the_module_still_run(run, folds, ending):
    done = run(HOOKS + MODULE, folds={"method": "venetian", "k": folds})
    assert done.stdout.splitlines() == ["my start", ending], done.stderr


def test_a_response_that_is_not_usable_neither_stops_the_workflow_nor_runs_again(run, tmp_path):
    noise = spectra().assign(y=spectra(seed=1)["y"])
    assert run(MODULE, noise).returncode == 0
    assert "not usable" in (tmp_path / "results/study/latest/verdicts.csv").read_text("utf-8")
    again = run(MODULE, noise)
    assert again.returncode == 0 and "Nothing to be done" in again.stderr


def test_a_rule_that_is_given_the_wrong_block_is_refused(run, tmp_path):
    rewired = """
use rule cross_validate from calfold as calfold_cross_validate with:
    input: calibration=rules.calfold_split.output.prediction
"""
    done = run(MODULE + rewired, split={"method": "tail"})
    assert done.returncode == 1
    assert "The rule cross_validate must have just the inputs that the procedure gives it." in done.stderr
    assert not list(tmp_path.glob(".calfold/*/cross_validate/**/*.pickle"))
