import pytest
import yaml
from typer.testing import CliRunner

from calfold.commands.app import build_app
from simulated import NO_CHECKS, config


@pytest.fixture(scope="session")
def cli():
    app = build_app(("init", "design"))
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).stdout


@pytest.fixture(scope="session")
def from_init(cli, shared, run_study):
    """Run a shared file by the study that `init` writes for it."""

    def run(name, *responses, **added):
        path = shared / (name if "/" in name else f"data/designs/{name}")
        study = yaml.safe_load(cli("init", f"{path}.csv", *(f"--response={each}" for each in responses)))
        return run_study(study | added)

    return run


@pytest.fixture(scope="session")
def fit(run_study):
    """Fit one surface to a table's y, on every column that has no other role."""

    def run(table, data=None, optimise=None, **model):
        roles = ["y", (data or {}).get("group"), model.get("block"), *(data or {}).get("responses", ())]
        data = {"id": None, "predictors": [name for name in table if name not in roles]} | (data or {})
        sections = {"folds": {"method": "loo"}, "checks": NO_CHECKS, "optimise": optimise}
        return run_study(config({"m": {"method": "surface"} | model}, data, **sections), {"data.csv": table})

    return run
