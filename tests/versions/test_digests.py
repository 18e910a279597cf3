"""What a version's digest and the jobs' keys depend on."""

import ast
import re
import sys
import tomllib
from importlib import metadata

import pytest

import calfold
from calfold.jobs.study_jobs import plan_study
from calfold.methods.study import load_study
from calfold.versions import digests
from calfold.versions.digests import NEUTRAL_LIBRARIES, NUMERICAL_LIBRARIES, PRESENTATION_LIBRARIES
from simulated import config, spectra

PROJECT = tomllib.loads((digests.WORKFLOW_ROOT / "pyproject.toml").read_text())["project"]
CLASSED = [*NUMERICAL_LIBRARIES, *PRESENTATION_LIBRARIES, *NEUTRAL_LIBRARIES]
FOR_DEVELOPERS = {"test", "dev"}


def canonical(name):
    return name.lower().replace("_", "-")


def imported_libraries(folder):
    """Return the names, as pip knows them, of the libraries that the code in a folder imports."""
    modules = set()
    for path in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                modules.update(alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                modules.add(node.module.split(".")[0])
    modules -= {"calfold", *sys.stdlib_module_names}
    homes = metadata.packages_distributions()
    # Snakemake's plugin interfaces come with it, and do no more than it does.
    modules = {"snakemake" if module.startswith("snakemake") else module for module in modules}
    return {canonical(homes.get(module, [module])[0]) for module in modules}


def pretend_release(monkeypatch, library, release):
    """Make a library seem to have another release or, with None, to be absent."""
    real = metadata.version

    def version(name):
        if name != library:
            return real(name)
        if release is None:
            raise metadata.PackageNotFoundError(name)
        return release

    monkeypatch.setattr(metadata, "version", version)


@pytest.fixture(scope="module")
def plan(write_study):
    path = write_study(config(split={"method": "tail"}), {"data.csv": spectra()})
    return lambda: plan_study(load_study(path), path.name, path.parent / "work", path.parent / "results")


def stages_run_again(before, after):
    return {job.rule for name, job in after.jobs.items() if name not in before.jobs}


def test_every_dependency_is_classed_once():
    requirements = list(PROJECT["dependencies"])
    for extra, names in PROJECT["optional-dependencies"].items():
        if extra not in FOR_DEVELOPERS:
            requirements += names
    declared = {canonical(re.match(r"[\w.-]+", requirement)[0]) for requirement in requirements}
    unclassed = (declared | imported_libraries(digests.PACKAGE)) - set(CLASSED)
    assert not unclassed, "Add each to one of the lists of libraries in versions/digests.py."
    assert len(set(CLASSED)) == len(CLASSED)


@pytest.mark.parametrize("folder", ["read", "split", "engine", "methods", "validate", "calibration"])
def test_what_reads_or_fits_imports_only_numerical_libraries(folder):
    assert imported_libraries(digests.PACKAGE / folder) - {"threadpoolctl"} <= set(NUMERICAL_LIBRARIES)


@pytest.mark.parametrize("library", CLASSED)
def test_an_upgrade_redoes_just_the_work_that_it_can_sway(plan, monkeypatch, library):
    before = plan()
    pretend_release(monkeypatch, library, "99.0")
    after = plan()
    again = stages_run_again(before, after)
    assert (after.version == before.version) == (library in NEUTRAL_LIBRARIES)
    if library in NUMERICAL_LIBRARIES:
        assert again == {job.rule for job in after.jobs.values()} - {"snapshot"}
    elif library in PRESENTATION_LIBRARIES:
        assert again == {"metrics", "tables", "figures", "report", "publish"}
    else:
        assert not again


def test_an_optional_library_may_be_absent(plan, monkeypatch):
    pretend_release(monkeypatch, "h5py", None)
    assert digests.library_versions()["h5py"] == "absent"
    before = plan()
    pretend_release(monkeypatch, "h5py", "3.11")
    assert "read" in stages_run_again(before, plan())


def test_only_the_manifest_names_libraries_that_a_study_may_not_use(run_study):
    version = run_study(config(), {"data.csv": spectra()}, "publish")
    manifest = (version / "manifest.json").read_text()
    for page in ("report.html", "methods.md"):
        text = re.sub(r"base64,[\w+/=]+", "", (version / page).read_text(encoding="utf-8"))
        assert metadata.version("numpy") in text
        for library in ("statsmodels", "chardet", "brukeropus", "pyarrow"):
            assert library in manifest and library not in text


@pytest.mark.parametrize(
    ("module", "numerical"),
    [
        ("read/formats/more/reader.py", True),
        ("designs/analyse/anova.py", True),
        ("a_new_folder/module.py", True),
        ("service/predict/predicting.py", False),
        ("report/templates/page.html", False),
    ],
)
def test_an_edit_refits_the_models_only_where_it_can_sway_them(tmp_path, monkeypatch, module, numerical):
    monkeypatch.setattr(digests, "PACKAGE", tmp_path)
    (tmp_path / module).parent.mkdir(parents=True)
    before = digests.code_digests()
    (tmp_path / module).write_text("x = 1")
    after = digests.code_digests()
    assert after["all"] != before["all"]
    assert (after["numerical"] != before["numerical"]) == numerical


def test_the_release_number_is_the_same_everywhere():
    assert PROJECT["version"] == calfold.__version__
    assert f'release="{calfold.__version__}"' in (digests.WORKFLOW_ROOT / "Snakefile").read_text()
