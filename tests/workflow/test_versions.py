"""Versions, reuse and reruns, through Snakemake itself."""

import json
import os
import re
import shutil
import subprocess

import pandas as pd
import pytest

from calfold.jobs.job import input_files
from calfold.jobs.study_jobs import plan_study
from calfold.methods.study import load_study
from calfold.versions.digests import WORKFLOW_ROOT, tree_digests
from simulated import config, spectra

TAIL = {"method": "tail", "size": 10}
FITTING = {"cross_validate", "select", "inner_cv", "double_cv", "permute", "winner", "fit"}


def jobs_run(done):
    assert done.returncode == 0, done.stderr
    jobs = re.findall(r"^(?:local)?rule (\w+):\n((?:    .*\n)+)", done.stdout + done.stderr, re.MULTILINE)
    named = ([rule, *re.findall(r"(?:response|model)=([^,\n]+)", text)] for rule, text in jobs)
    return [", ".join(names) for names in named if names != ["all"]]


def pretend_to_upgrade(library, folder):
    """Put the metadata of a later release in a folder that is first on Python's path."""
    metadata = folder / f"{library}-99.0.dist-info/METADATA"
    metadata.parent.mkdir()
    metadata.write_text(f"Name: {library}\nVersion: 99.0\n")


@pytest.fixture
def clone(tmp_path):
    root = tmp_path / "a clone"
    for name in ("scripts", "workflow", "profiles", "config"):
        shutil.copytree(WORKFLOW_ROOT / name, root / name)
    for name in ("Snakefile", "environment.yml"):
        shutil.copy(WORKFLOW_ROOT / name, root)
    return root


def test_the_example_runs_and_repeats_at_any_core_count(command, clone, tmp_path):
    done = command("snakemake", "--cores", "4", folder=clone, root=clone)
    assert jobs_run(done) and "report.html" in done.stdout
    latest = clone / "results/meat-fat/latest"
    files = json.loads((latest / "manifest.json").read_text())["files"]
    assert {"report.html", "config.yaml", "models/fat/pls.json", "samples.csv", "candidates.csv"} <= set(
        files
    )
    assert "Nothing to be done" in command("snakemake", folder=clone, root=clone).stderr

    # The version's own config, elsewhere, through the other interface.
    again = command("calfold", "run", latest / "config.yaml", "--cores", "1", folder=tmp_path, root=clone)
    assert again.returncode == 0, again.stderr
    other = tmp_path / "results/meat-fat/latest"
    idle = command("calfold", "run", latest / "config.yaml", folder=tmp_path, root=clone).stdout
    assert "RMSEP = " in idle and "Nothing to do. Report: " in idle
    for name in ("candidates.csv", "predictions.csv", "permutations.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(other / name), pd.read_csv(latest / name), rtol=1e-9)

    assert command("snakemake", "--delete-all-output", folder=clone, root=clone).returncode == 0
    assert "report" in jobs_run(command("snakemake", folder=clone, root=clone))
    assert command("snakemake", "--report", "page.html", folder=clone, root=clone).returncode == 0
    assert "summary.csv" in (clone / "page.html").read_text()


def test_each_change_makes_a_new_version_and_redoes_only_what_it_touches(
    command, write_study, clone, tmp_path
):
    study = config(split=TAIL)
    table = spectra()
    home = tmp_path / "results/study"
    path = write_study(study, {"data.csv": table}, tmp_path)
    kept = {}

    def run(*options):
        jobs = jobs_run(command("snakemake", *options, "--configfile", path, folder=tmp_path, root=clone))
        kept.setdefault((home / "latest").resolve(), tree_digests(home / "latest"))
        assert all(tree_digests(version) == digests for version, digests in kept.items())
        assert pd.read_csv(home / "index.csv", dtype=str)["version"].tolist() == [
            version.name for version in kept
        ]
        return jobs

    run()
    assert pd.read_csv(home / "latest/summary.csv")[["response", "model"]].to_numpy().tolist() == [
        ["y", "pls"]
    ]

    write_study(study | {"models": study["models"] | {"ridge": {"method": "ridge"}}}, folder=tmp_path)
    jobs = run()
    assert len(kept) == 2 and "fit, y, ridge" in jobs
    assert not [job for job in jobs if job.endswith("pls") or job in ("read", "split")]

    write_study(study, folder=tmp_path)
    assert run() == ["publish"] and (home / "latest").resolve() == next(iter(kept))

    with (clone / "scripts/calfold/figures/draw.py").open("a") as file:
        file.write("# edited\n")
    assert not FITTING & {job.split(",")[0] for job in run()} and len(kept) == 3

    with (clone / "scripts/calfold/engine/pls.py").open("a") as file:
        file.write("# edited\n")
    assert "fit, y, pls" in run() and len(kept) == 4

    table.loc[3, "y"] += 1
    table.to_csv(tmp_path / "data.csv", index=False)
    os.utime(tmp_path / "data.csv", (0, 0))
    assert "fit, y, pls" in run() and len(kept) == 5

    pretend_to_upgrade("fonttools", clone / "scripts")
    rules = {job.split(",")[0] for job in run()}
    assert {"tables", "figures", "report"} <= rules and not rules & FITTING and len(kept) == 6

    pretend_to_upgrade("statsmodels", clone / "scripts")
    assert {"read", "fit, y, pls"} <= set(run()) and len(kept) == 7

    assert "fit, y, pls" in run("--forceall") and len(kept) == 7
    shutil.rmtree(tmp_path / ".calfold")
    (home / "latest").unlink()
    assert "fit, y, pls" in run() and len(kept) == 7


def test_no_job_that_chooses_or_validates_has_the_prediction_file_upstream(tmp_path):
    plan = plan_study(load_study(WORKFLOW_ROOT / "config/config.yaml"), "config.yaml", tmp_path, tmp_path)
    reached = {job.output("prediction"): "split" for job in plan.jobs.values() if job.rule == "split"}
    for job in plan.jobs.values():
        if reached.keys() & set(input_files(job.inputs)):
            reached[job.output()] = job.rule
    assert {job.rule for job in plan.jobs.values()} >= FITTING
    assert set(reached.values()) == {
        "split",
        "review_prediction",
        "predict",
        "refit",
        "metrics",
        "tables",
        "figures",
        "report",
        "publish",
    }


@pytest.mark.parametrize("program", ["snakemake", "calfold"])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sed": 1}, r'study.yaml, line \d+.*"seed"'),
        ({"data": {"path": "absent.csv", "responses": {"y": ""}}}, "absent.csv does not exist"),
        ({"data": {"path": "text.csv", "responses": {"y": ""}}}, r'text.csv, row 5 .*column 908: "n.d."'),
        ({"folds": {"method": "venetian", "k": 99}}, "study.yaml.*folds.k is 99"),
    ],
)
def test_bad_input_gets_one_message(command, write_study, tmp_path, program, change, message):
    text = spectra().astype({"908": object})
    text.loc[3, "908"] = "n.d."
    path = write_study(config(checks={}) | change, {"data.csv": spectra(), "text.csv": text}, tmp_path)
    done = command(program, "run" if program == "calfold" else "--configfile", path, folder=tmp_path)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert len(re.findall(f"^error: .*{message}", done.stderr, re.MULTILINE)) == 1, done.stderr
    assert not (tmp_path / "results").exists()


def test_calfold_run_lets_no_config_run_code(command, tmp_path):
    (tmp_path / "study.yaml").write_text("__use_yte__: true\nname: ?open('ran', 'w').name\n")
    done = command("calfold", "run", "study.yaml", folder=tmp_path)
    assert done.returncode == 1 and "__use_yte__" in done.stderr and not (tmp_path / "ran").exists()


def test_another_snakefile_uses_it_as_a_module(command, write_study, tmp_path):
    write_study(config() | {"name": "../a {b} $(c)"}, {"data.csv": spectra()}, tmp_path)
    (tmp_path / "Snakefile").write_text(
        f"module calfold:\n    snakefile: {str(WORKFLOW_ROOT / 'Snakefile')!r}\n"
        "    config: {'study': 'study.yaml'}\n"
        "use rule * from calfold as calfold_*\n"
        "rule mine:\n    default_target: True\n"
        "    input: rules.calfold_all.input\n    output: touch('done')\n"
    )
    assert jobs_run(command("snakemake", folder=tmp_path, root=tmp_path)) and (tmp_path / "done").exists()
    (manifest,) = tmp_path.glob("results/*/latest/manifest.json")
    assert json.loads(manifest.read_text())["slugs"]["name"] == {"../a {b} $(c)": manifest.parents[1].name}


@pytest.mark.parametrize("snakefile", ["Snakefile", "workflow/Snakefile"])
def test_the_module_loads_from_a_git_url(command, clone, tmp_path, snakefile):
    """As Snakedeploy lays it out, with the example's config folder."""
    repository = clone.rename(tmp_path / "calfold")
    for words in ("init", "add .", "-c user.name=A -c user.email=a@example.org commit -m A", "tag v1"):
        subprocess.run(["git", *words.split()], cwd=repository, check=True, capture_output=True)
    shutil.copytree(repository / "config", tmp_path / "config")
    (tmp_path / "Snakefile").write_text(
        "configfile: 'config/config.yaml'\n"
        f"module calfold:\n    snakefile: 'git+file://{repository}/{snakefile}@v1'\n    config: config\n"
        "use rule * from calfold\n"
    )
    done = command("snakemake", "--dry-run", folder=tmp_path, root=tmp_path)
    assert {"snapshot", "fit, fat, pls", "publish"} <= set(jobs_run(done))


def test_a_snakefile_of_another_release_is_refused(command, clone):
    (clone / "Snakefile").write_text((clone / "Snakefile").read_text().replace('release="', 'release="9'))
    done = command("snakemake", folder=clone, root=clone)
    assert done.returncode == 1 and "Install calfold from the URL and tag" in done.stderr


def test_lint_is_clean(command, tmp_path):
    done = command("snakemake", "--lint", folder=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
